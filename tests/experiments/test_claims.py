"""What the pages of experiments claim agrees with their own figures."""

import re

import pytest

import sim
from sim.results.metrics import METRICS
from tests.commands import cli
from tests.experiments.cases import RANDOM, STEADY, saved
from tests.pages import failed_checks, headline, page, shows

BUFFER = "policy.autocompact_buffer"


@pytest.mark.parametrize(
    ("windows", "cycles"), [("10K,1M", [5, None]), ("2K,10K,1M", [None, 5, None]), ("1M,2M", [None, None])]
)
def test_a_sweeps_headline_has_only_the_figures_that_there_are(windows, cycles):
    # At 10K a cycle is 5 turns. At 1M nothing compacts, and at 2K no request is sent.
    result = sim.sweep(STEADY, f"window={windows}", metrics="cycle_turns")
    assert [cell["metrics"]["cycle_turns"]["mean"] for cell in result.to_dict()["cells"]] == cycles
    assert shows(headline(result), 5) == ("window=10K" in headline(result)) == (5 in cycles)
    assert not shows(headline(result), 0)


def test_a_sweeps_headline_does_not_take_a_stall_for_the_lowest_cost():
    # With no cache, 3 turns are 8,700 tokens at $10 a million and 300 at $100, in any window that holds them.
    short = sim.load(STEADY, {"turns": 3, "cache.ttl": "off"})
    result = sim.sweep(short, "window=2K,10K,20K", metrics="cost_usd")
    document = result.to_dict()
    assert [failed_checks(cell) for cell in document["cells"]] == [["stalls"], [], []]
    assert document["cheapest"] == {"window": 10_000}
    assert shows(headline(result), 0.117) and not shows(headline(result), 0)
    assert "window=2K" in headline(result)


def test_the_cheapest_is_tested_against_the_runner_up():
    # Twins differ by nothing, though each is clearly cheaper than the first scenario.
    dear = sim.load(RANDOM, {"prices.multiplier": 2})
    said = headline(sim.compare({"Dear": dear, "One": RANDOM, "Twin": RANDOM}))
    assert "One" in said and "Twin" in said and "Dear" not in said


def test_the_lead_of_the_cheapest_is_over_the_runner_up():
    # 3 turns with no cache cost $0.117, and so $11.70 at a hundred times the prices.
    short = sim.load(STEADY, {"turns": 3, "cache.ttl": "off", "runs": 2})
    sides = {f"x{times}": sim.load(short, {"prices.multiplier": times}) for times in (100, 10, 30)}
    result = sim.compare(sides)
    assert result.to_dict()["cheapest"] == "x10"
    assert shows(headline(result), 1.17, 3.51 - 1.17) and "x30" in headline(result)


def test_compare_shows_the_metric_that_was_asked_for(tmp_path):
    # Compactions come before requests 7, 12, ... 27, and before 6, 10, ... 30.
    done = cli("compare", saved(tmp_path, STEADY), "--vary", f"{BUFFER}=2K,3K", "--metric", "compactions")
    assert shows(page(done), 5, 7)
    assert METRICS["compactions"].label in done.out and METRICS["cost_usd"].label not in done.out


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


def test_tune_checks_its_winner_on_sessions_that_the_search_never_saw():
    document = sim.tune(RANDOM, "window=120K,150K,200K,300K", minimize="compactions").to_dict()
    assert [(document[side]["runs"], document[side]["seed"]) for side in ("best", "baseline")] == [
        (20, 1)
    ] * 2
    assert {(point["runs"], point["seed"]) for point in document["front"]} == {(20, 0)}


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
    (value,) = re.findall(rf"{cure} (\d+)", " ".join(refused.err.split()))
    assert attempt(*lacking, cure, value).status == 0


def test_sensitivity_says_which_way_the_first_key_moves_the_metric():
    # With no pause of an hour, a cache only saves. The page gives the value for the lowest figure first.
    vary = ["cache.ttl=off,1h", "policy.warning_buffer=1K:2K"]
    printed = page(sim.sensitivity(STEADY, vary, metric="cost_usd", samples=8))
    assert re.findall(r"cache\.ttl=(\w+)", printed) == ["1h", "off"]


@pytest.mark.parametrize(("vary", "more"), [("policy.preset=codex,pi", 1), ("window=150K,200K", 0)])
def test_a_comparison_of_presets_names_the_model_that_they_share(vary, more):
    scenario = sim.load("light_chat", runs=2, model="my-model", prices=STEADY["prices"])
    assert page(sim.compare([scenario], vary)).count("my-model") == more
