"""The commands that replay logs, where a price is assumed, missing or given."""

import gzip

import pytest
from pytest import approx

import sim
from tests.commands import cli
from tests.pages import page

SONNET = "{input: 3, cache_write: 3.75, cache_read: 0.3, output: 15}"
COMMANDS = ("logs", "fit", "replay", "advise")


@pytest.fixture
def edited(steady, tmp_path):
    def edited(old, new):
        for log in steady.iterdir():
            (tmp_path / log.stem).write_text(gzip.decompress(log.read_bytes()).decode().replace(old, new))
        return tmp_path

    return edited


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_says_that_a_price_is_assumed(edited, command):
    folder = edited("claude-sonnet-4-5", "claude-opus-4-9")
    assert cli(command, folder, "--json").json()["assumed_prices"] == {"claude-opus-4-9": "claude-opus-4-8"}
    assert "claude-opus-4-8" in page(cli(command, folder))


@pytest.mark.parametrize("command", COMMANDS)
def test_with_no_price_each_command_shows_no_dollars(edited, command):
    folder = edited("claude-sonnet-4-5", "my-llama")
    finished = cli(command, folder)
    assert (finished.status, "$" in finished.out) == (0, False)
    assert "my-llama" in cli(command, folder, "--json").json()["price_notes"][0]


def test_advice_in_tokens_adds_up_to_what_was_logged_and_the_summaries(edited):
    folder = edited("claude-sonnet-4-5", "my-llama")
    advice, totals = cli("advise", folder, "--json").json(), cli("logs", folder, "--json").json()["totals"]
    logged = sum(count for name, count in totals.items() if name.endswith("_tokens"))
    assert advice["monthly_usd"] is None
    assert advice["monthly_tokens"] * advice["days"] / 30 == approx(logged + 6 * (170_900 + 5000))


def test_given_prices_do_what_listed_ones_do(edited, steady):
    folder, given = edited("claude-sonnet-4-5", "my-llama"), ("--prices", f"my-llama={SONNET}", "--json")
    assert cli("replay", folder, *given).json()["unchanged"] == approx(
        sim.replay(steady).to_dict()["unchanged"]
    )
    assert cli("advise", folder, *given).json()["monthly_usd"] == approx(
        sim.advise(steady).to_dict()["monthly_usd"]
    )
    assert cli("fit", folder, *given).json()["scenario"]["prices"]["cache_write"] == 3.75


def test_logs_that_are_already_read_take_other_prices(steady):
    read = sim.logs(steady)
    halved, whole = (sim.replay(read, prices=each).to_dict() for each in ({"multiplier": 0.5}, None))
    for side in ("recorded", "simulated"):
        assert halved[side]["input_cost_usd"] == approx(whole[side]["input_cost_usd"] / 2)


def test_a_replay_pays_the_premium_that_was_logged(edited, steady):
    regional = sim.replay(edited('"usage": {', '"usage": {"inference_geo": "us", ')).to_dict()
    assert regional["unchanged"]["cost_usd"] == approx(
        1.1 * sim.replay(steady).to_dict()["unchanged"]["cost_usd"]
    )


@pytest.mark.parametrize(
    ("own", "other", "times"),
    [
        ("claude-opus-4-6", "claude-opus-4-7", 1.3),
        ("claude-opus-4-7", "claude-opus-4-6", 1 / 1.3),
        ("claude-opus-4-7", "claude-opus-5", 1),
    ],
)
def test_another_model_counts_its_own_tokens(edited, own, other, times):
    # All three have the same prices.
    advice = sim.advise(edited("claude-sonnet-4-5", own), models=other).to_dict()
    assert advice["models"][other]["saving_usd"]["mean"] == approx(
        advice["monthly_usd"] * (1 - times), abs=1e-6
    )
