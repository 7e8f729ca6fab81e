"""What the pages about logs claim agrees with their own figures."""

import re

import pytest

import sim
from sim.page.estimates import with_interval
from sim.results.statistics import Estimate
from tests.logs.making import prompt, response, usage, write_log


def dollars(words):
    return [float(each.replace(",", "")) for each in re.findall(r"\$([\d,]+(?:\.\d+)?)", words)]


@pytest.fixture
def with_a_subagent(tmp_path):
    """A main thread that writes 200K tokens at $6.25 a million, and a subagent that writes 80K."""
    write_log(
        tmp_path / "s.jsonl",
        prompt(sessionId="s"),
        response("a", 5, usage(write=200_000), text="", sessionId="s"),
    )
    side = {"isSidechain": True, "agentId": "a1", "sessionId": "s"}
    write_log(
        tmp_path / "s" / "subagents" / "agent-a1.jsonl",
        prompt(6, **side),
        response("b", 9, usage(write=80_000), text="", **side),
    )
    return tmp_path


def test_the_headline_of_logs_has_the_subagents_cost(with_a_subagent):
    assert "This session cost $1.75 in all, subagents included." in str(sim.logs(with_a_subagent))


def test_the_parts_that_a_replay_lists_lead_from_the_cost_of_the_logs_to_its_own(with_a_subagent):
    side = {"isSidechain": True, "agentId": "a2", "sessionId": "lost"}
    orphan = response("c", 20, usage(write=40_000), text="", **side)
    write_log(with_a_subagent / "lost" / "subagents" / "agent-a2.jsonl", prompt(19, **side), orphan)
    page = str(sim.replay(with_a_subagent))
    assert "these sessions cost $1.75 in all" in page
    assert (
        "`sim logs` gives $2.00 in all; this page takes off $0.25 for subagents whose session is not in"
        in page
    )


def test_the_price_of_another_model_reads_as_a_saving_or_an_addition(steady):
    # The logs are of Sonnet 4.5. Every price of Haiku 4.5 is a third of that, and of Opus 4.6 five thirds.
    result = sim.advise(steady, models=["claude-haiku-4-5", "claude-opus-4-6"])
    change = 2 / 3 * result.to_dict()["monthly_usd"]
    for model, sign in (("claude-haiku-4-5", ""), ("claude-opus-4-6", "-")):
        (row,) = re.findall(rf"all on {model} +{sign}\$\S+", str(result))
        assert dollars(row) == [pytest.approx(change, abs=0.51)]


def test_an_error_against_next_to_nothing_is_not_given_as_a_vast_percentage(tmp_path):
    # The log wrote one token to the cache, where the replay writes 100K.
    later = response("b", 9, usage(plain=149_999, write=1))
    write_log(tmp_path / "s.jsonl", prompt(), response("a", 5, usage(plain=50_000)), prompt(6), later)
    page = str(sim.replay(tmp_path))
    assert "over 10 times" in page
    assert not re.search(r"[\d,]{4}%", page)


@pytest.mark.parametrize(
    ("estimate", "said"),
    [(Estimate(956, 0, 5040), "956 (0 to 5.04K)"), (Estimate(956, 906, 1006), "956 ±50")],
)
def test_only_an_even_interval_is_written_with_plus_or_minus(estimate, said):
    assert with_interval(estimate, "tokens") == said
