"""What is read from made-up logs is what was written, in every format and for every model that it offers."""

import pytest

import sim
from sim.logs.gathering import read_corpus
from sim.logs.records import PING, SUMMARY, WORK
from tests.logs.made_up import FORMATS, OFFERS, write_logs
from tests.logs.making import START

PURPOSES = {"request": WORK, "summary": SUMMARY, "ping": PING}
COLUMNS = ["purpose", "input_tokens", "cache_write_tokens", "cache_read_tokens", "output_tokens", "turns"]
CASES = [(harness, seed, offer) for harness in FORMATS for seed, offer in enumerate(OFFERS[harness])]


@pytest.mark.parametrize(("harness", "seed", "offer"), CASES)
def test_what_was_written_is_read(tmp_path, harness, seed, offer):
    truth = write_logs(tmp_path, harness, seed, sessions=2, offer=offer, growth=1.2)
    corpus = read_corpus(tmp_path)
    assert (corpus.models, corpus.providers, +corpus.skipped) == ([offer.model], [offer.provider], {})
    for session, calls in zip(corpus.sessions, truth.sessions, strict=True):
        assert session.harness == harness
        assert [bool(cause) for cause in session.requests["compaction"]] == [
            bool(call.compacted) for call in calls if call.kind == "request"
        ]
        assert bool(session.compactions) == (harness != "atif")
        assert session.peak_context < offer.window
    rows = corpus.billed()
    rows = rows[rows["ended"].argsort()]
    assert rows[COLUMNS].tolist() == [
        (PURPOSES[call.kind], call.plain, call.write, call.read, call.output, bool(call.prompt))
        for call in truth.calls
    ]
    assert (rows["ended"] - START.timestamp()).tolist() == [call.ended for call in truth.calls]
    assert sim.logs(tmp_path).to_dict()["cost_usd"] == pytest.approx(truth.cost_usd)


def test_a_seed_fixes_the_logs_and_some_seeds_have_pings(tmp_path):
    truths = [write_logs(tmp_path, "pi", seed % 20, sessions=1, growth=0.2) for seed in range(21)]
    assert truths[0] == truths[20] != truths[1]
    assert any(call.kind == "ping" for truth in truths for call in truth.calls)
