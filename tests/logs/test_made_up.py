"""What is read from made-up logs is what was written, in every format and for every model that it offers."""

import gc
import subprocess
import sys

import pytest

import sim
from sim.harnesses.facts import has_facts
from sim.harnesses.known import harnesses
from sim.logged.cache_use import cache_use
from sim.logs.gathering import read_corpus
from sim.logs.records import PING, SUMMARY, WORK
from tests.logs.made_up import FORMATS, OFFERS, write_logs
from tests.logs.making import START
from tests.pages import shows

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


@pytest.mark.parametrize("harness", FORMATS)
def test_reading_leaves_no_cycles_of_garbage(tmp_path, harness):
    """The command reads with the collector off, so they would pile up."""
    write_logs(tmp_path, harness, 0, sessions=2, growth=0.2)
    read_corpus(tmp_path)  # which fills the caches
    gc.collect()
    gc.disable()
    try:
        read_corpus(tmp_path)
        assert gc.collect() == 0
    finally:
        gc.enable()


def test_a_harness_is_known_alike_with_and_without_loading_it():
    assert {name for name in [*FORMATS, *harnesses()] if has_facts(name)} == set(harnesses())


def test_the_default_page_loads_no_mechanism_and_no_yaml(tmp_path):
    write_logs(tmp_path, "claude-code", 0, sessions=1, growth=1.2)
    code = "import sys, sim.cli.program; repr(sim.logs(sys.argv[1])); print(*sys.modules)"
    imported = set(subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True).split())
    assert "sim.commands.logs.page" in imported
    assert imported.isdisjoint({"sim.mechanisms.registry", "ruamel.yaml"})


def test_sessions_use_the_cache_together_as_each_does_alone(tmp_path):
    for harness in FORMATS:
        write_logs(tmp_path / harness, harness, 3, sessions=2, growth=0.5)
    sessions = read_corpus(tmp_path).sessions
    alone = zip(*map(cache_use, sessions), strict=True)
    for together, parts in zip(cache_use(*sessions), alone, strict=True):
        assert together.tolist() == [value for part in parts for value in part.tolist()]


def test_the_sizes_are_in_the_explanation(tmp_path):
    write_logs(tmp_path, "claude-code", 0, sessions=2, growth=0.5)
    result = sim.logs(tmp_path)
    turn = result.to_dict()["sizes"]["turn"].values()
    assert (shows(str(result), *turn), shows(result.explain(), *turn)) == (False, True)
