"""What the pages of experiments claim agrees with their own figures."""

import re

import pytest

import sim
from tests.commands import cli
from tests.experiments.cases import RANDOM, STEADY, saved

BUFFER = "policy.autocompact_buffer"


def headline(result):
    return str(result).splitlines()[1]


@pytest.mark.parametrize(
    ("windows", "said"),
    [
        # At 10K a cycle is 5 turns. At 1M nothing compacts, and at 2K no request is sent.
        ("10K,1M", '"Turns between compactions" is 5.0 at window=10K. It has no figure at window=1M.'),
        (
            "2K,10K,1M",
            '"Turns between compactions" is 5.0 at window=10K. It has no figure at 2 of the 3 settings.',
        ),
        ("1M,2M", 'There is no figure for "Turns between compactions" at any setting.'),
    ],
)
def test_a_sweeps_headline_names_the_settings_with_no_figure(windows, said):
    assert headline(sim.sweep(STEADY, f"window={windows}", metrics="cycle_turns")).startswith(said)


def test_a_sweeps_headline_does_not_take_a_stall_for_the_lowest_cost():
    # With no cache, 3 turns are 8,700 tokens at $10 a million and 300 at $100, in any window that holds them.
    short = sim.load(STEADY, {"turns": 3, "cache.ttl": "off"})
    assert headline(sim.sweep(short, "window=2K,10K,20K", metrics="cost_usd")).startswith(
        "The cost of a session is $0.12 at 2 of the 3 settings. window=2K is left out"
    )


def test_the_cheapest_is_tested_against_the_runner_up():
    # Twins differ by nothing, though each is clearly cheaper than the first scenario.
    dear = sim.load(RANDOM, {"prices.multiplier": 2})
    said = headline(sim.compare({"Dear": dear, "One": RANDOM, "Twin": RANDOM}))
    assert said.startswith("No scenario is clearly the cheapest: One and Twin are the same")


def test_the_lead_of_the_cheapest_is_over_the_runner_up():
    # 3 turns with no cache cost $0.117, and so $11.70 at a hundred times the prices.
    short = sim.load(STEADY, {"turns": 3, "cache.ttl": "off", "runs": 2})
    sides = {f"x{times}": sim.load(short, {"prices.multiplier": times}) for times in (100, 10, 30)}
    assert (
        headline(sim.compare(sides))
        == "x10 is the cheapest, at $1.17 a session. That is $2.34 less than x30."
    )


def test_compare_shows_the_metric_that_was_asked_for(tmp_path):
    # Compactions come before requests 7, 12, ... 27, and before 6, 10, ... 30.
    out = cli("compare", saved(tmp_path, STEADY), "--vary", f"{BUFFER}=2K,3K", "--metric", "compactions").out
    said = " ".join(out.split())
    assert f'"Compactions" is lowest with {BUFFER}=2K, at 5, and highest with {BUFFER}=3K, at 7.' in said
    assert "Cost" not in out


@pytest.mark.parametrize("seed", range(3))
def test_what_tune_calls_as_good_meets_the_limits_and_may_be_no_worse(seed):
    scenario = sim.load(RANDOM, turns=40, runs=40, seed=seed)
    result = sim.tune(
        scenario,
        {BUFFER: [2000, 10_000, 20_000, *range(27_000, 28_001, 100)]},
        require="overflow_rate<=40%",
        max_runs=40,
    )
    table, as_good = result.to_frame().set_index(BUFFER), result.to_dict()["as_good"][BUFFER]
    assert 1 < len(as_good) < len(table)
    assert table.qualifies[as_good].all()
    sides = [sim.load(scenario, {BUFFER: each}) for each in (result.best[BUFFER], *as_good)]
    for each in sim.compare(sides).to_dict()["differences"]:
        assert each["metrics"]["cost_usd"]["low"] <= 0 <= each["metrics"]["cost_usd"]["high"]


def test_tune_says_which_figures_are_from_the_search_and_names_a_metric_once():
    page = str(sim.tune(RANDOM, "window=120K,150K,200K,300K", minimize="compactions"))
    assert "The table is a check on 20 new sessions (seed 1) that the search never saw" in page
    assert "Their figures are from the search's 20 sessions" in page
    assert "overflow_rate" not in str(sim.tune(RANDOM, f"{BUFFER}=2K,30K", minimize="overflow_rate"))


@pytest.mark.parametrize(("most", "wins"), [(7540, True), (7900, False)])
def test_a_setting_may_win_tune_only_if_at_most_one_session_in_a_hundred_stalls(most, wins):
    # At 10K a prompt over 7,500 stalls: 40 in 7,440 (0.5%) or 400 in 7,800 (5%). 1M costs more, by its prices.
    prompt = {"dist": "uniform", "min": 100, "max": most}
    changes = {
        "turns": 1,
        "runs": 2000,
        "workload.tokens_per_turn": (100 + most) / 2 + 100,
        "workload.prompt": prompt,
    }
    result = sim.tune(sim.load(STEADY, changes), {"window": ["10K"]})
    assert result.to_frame().stall_rate[0] > 0
    assert (result.best is not None) is wins


@pytest.mark.parametrize(
    ("windows", "lacking", "cure"),
    [
        ("250K,300K", ["--runs", 8], "--runs"),
        ("250K,300K", ["--turns", 3], "--turns"),
        # These 8 runs give a figure at 400K by luck, and 400 runs would not.
        ("300K,400K", ["--runs", 8], "--turns"),
    ],
)
def test_the_cure_for_a_missing_figure_gives_a_figure(windows, lacking, cure):
    def attempt(*flags):
        return cli(
            "sensitivity",
            "workday",
            "--vary",
            f"window={windows}",
            "--metric",
            "cycle_turns",
            "--samples",
            8,
            *flags,
        )

    refused = attempt(*lacking)
    assert refused.status == 2
    (value,) = re.findall(rf"Try {cure} (\d+)", " ".join(refused.err.split()))
    assert attempt(*lacking, cure, value).status == 0


def test_sensitivity_says_which_way_the_first_key_moves_the_metric():
    # With no pause of an hour, a cache only saves.
    page = str(
        sim.sensitivity(
            STEADY, ["cache.ttl=off,1h", "policy.warning_buffer=1K:2K"], metric="cost_usd", samples=8
        )
    )
    assert "The lowest figure came with cache.ttl=1h, and the highest with cache.ttl=off." in page


@pytest.mark.parametrize(("vary", "is_said"), [("policy.preset=codex,pi", True), ("window=150K,200K", False)])
def test_a_comparison_of_presets_says_that_they_share_a_model(vary, is_said):
    assert (
        "not the products or their prices" in cli("compare", "light_chat", "--runs", 2, "--vary", vary).out
    ) is is_said
