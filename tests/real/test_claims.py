"""What the pages about logs claim agrees with their own figures."""

import re

import pytest

import sim
from sim.page.estimates import with_interval
from sim.results.statistics import Estimate
from tests.logs.making import prompt, response, usage, write_log
from tests.pages import headline, page, shows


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
    assert shows(headline(sim.logs(with_a_subagent)), 1.75)


def test_the_parts_that_a_replay_lists_lead_from_the_cost_of_the_logs_to_its_own(with_a_subagent):
    side = {"isSidechain": True, "agentId": "a2", "sessionId": "lost"}
    orphan = response("c", 20, usage(write=40_000), text="", **side)
    write_log(with_a_subagent / "lost" / "subagents" / "agent-a2.jsonl", prompt(19, **side), orphan)
    assert shows(page(sim.replay(with_a_subagent)), 2, 0.25, 1.75)


def test_the_price_of_another_model_reads_as_a_saving_or_an_addition(steady):
    # The logs are of Sonnet 4.5. Every price of Haiku 4.5 is a third of that, and of Opus 4.6 five thirds.
    result = sim.advise(steady, models=["claude-haiku-4-5", "claude-opus-4-6"])
    change = 2 / 3 * result.to_dict()["monthly_usd"]
    for model, saving in (("claude-haiku-4-5", change), ("claude-opus-4-6", -change)):
        assert any(model in line and shows(line, saving) for line in str(result).splitlines())


def test_an_error_against_next_to_nothing_is_not_given_as_a_vast_percentage(tmp_path):
    # The log wrote one token to the cache, where the replay writes 100K.
    later = response("b", 9, usage(plain=149_999, write=1))
    write_log(tmp_path / "s.jsonl", prompt(), response("a", 5, usage(plain=50_000)), prompt(6), later)
    result = sim.replay(tmp_path)
    assert (
        result.to_dict()["simulated"]["cache_write_tokens"]
        > 10 * result.to_dict()["recorded"]["cache_write_tokens"]
    )
    assert not re.search(r"[\d,]{4}%", page(result))


@pytest.mark.parametrize(
    ("estimate", "said"),
    [(Estimate(956, 0, 5040), "956 (0 to 5.04K)"), (Estimate(956, 906, 1006), "956 ±50")],
)
def test_only_an_even_interval_is_written_with_plus_or_minus(estimate, said):
    assert with_interval(estimate, "tokens") == said
