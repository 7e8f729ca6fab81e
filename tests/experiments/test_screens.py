"""An experiment's answer fits one screen, and its headline holds the facts to act on."""

import pytest

import sim
from sim.commands.tune.page import OUTSIDE, UNSURE, groups
from sim.page.chart import Chart
from tests.experiments.cases import RANDOM, STEADY
from tests.pages import failed_checks, fits_a_screen, headline, shows

# Its three turns cost 8,700 × input + 300 × output, which is $0.117.
SHORT = sim.load(STEADY, {"turns": 3, "cache.ttl": "off", "runs": 2})
FEW = sim.load(RANDOM, runs=8)
TEAM = sim.load("team", {"team.people": 2, "team.days": 1, "runs": 2})
PRESETS = "policy.preset=claude-code,codex,gemini-cli,pi"


@pytest.mark.parametrize(
    "experiment",
    [
        lambda: sim.compare(FEW, "window=60K,200K"),
        lambda: sim.compare(FEW, ["window=60K,200K,400K", PRESETS]),
        lambda: sim.compare(TEAM, "window=200K,1M", engine="simpy"),
        lambda: sim.sweep(FEW, ["window=60K:1M:12", "cache.ttl=5m,1h"]),
        lambda: sim.sweep(FEW, "window=40K:60K:8"),
        lambda: sim.sweep(TEAM, "limits.input=1K,500K,2M", engine="simpy"),
        lambda: sim.sensitivity(sim.load(STEADY, turns=8), samples=8, runs=1),
        lambda: sim.sensitivity(FEW, ["window=60K:300K", "base=10K:30K"], samples=8, runs=2),
        lambda: sim.tune(FEW, "window=60K,200K,400K", require="verbatim_turns>=6"),
        lambda: sim.tune(FEW, "window=40K,60K"),
    ],
)
def test_the_answer_fits_a_screen(experiment):
    result = experiment()
    assert fits_a_screen(result), str(result)


def test_compare_gives_the_interval_of_the_difference_that_it_names():
    # Neither the cheapest nor the runner-up is the first, from which the JSON's differences are taken.
    result = sim.compare(FEW, "prices.multiplier=9,1,2")
    cost = result.to_dict()["scenarios"][1]["metrics"]["cost_usd"]  # twice the price differs by the price
    assert shows(headline(result), cost["low"], cost["high"])


def test_compare_names_the_one_model_before_any_preset():
    said = headline(sim.compare(FEW, "policy.preset=codex,pi"))
    assert said.index(FEW.model) < said.index("codex")


@pytest.mark.parametrize(
    ("vary", "checks"),
    [
        (["prices.multiplier=1,1.5,2"], ["end_of_range"]),
        (["prices.multiplier=1,2"], []),
        (["prices.multiplier=1,2", "window=20K,30K,40K"], []),  # it never compacts, so the window is idle
    ],
)
def test_sweep_names_the_cheapest_and_says_if_the_range_ends_there(vary, checks):
    result = sim.sweep(SHORT, vary)
    assert failed_checks(result.to_dict()) == checks
    assert headline(result).startswith("prices.multiplier=1") and shows(headline(result), 0.117)
    assert all(failure["cause"] in headline(result) for failure in result.to_dict()["failed_checks"])


@pytest.mark.parametrize(
    ("vary", "is_tied"), [("window=200K,201K", True), ("prices.multiplier=1,1.01", False)]
)
def test_sweep_and_compare_agree_on_what_is_only_chance(vary, is_tied):
    # A price that is 1% higher is well within the cost's own interval, but is dearer in every session.
    gap = sim.compare(FEW, vary).to_dict()["differences"][0]["metrics"]["cost_usd"]
    assert (gap["low"] <= 0 <= gap["high"]) == bool(sim.sweep(FEW, vary).to_dict()["as_cheap"]) == is_tied


def test_sweep_sketches_only_the_costs_that_pass_the_checks_along_the_cheapest_line():
    result = sim.sweep(SHORT, ["prices.multiplier=2,1", "window=2K,20K,30K,40K"])
    (chart,) = (block for block in result._page().blocks if isinstance(block, Chart))
    line = chart.series[0]
    assert (line.x, line.y) == ([20_000, 30_000, 40_000], pytest.approx([0.117] * 3))


def test_tune_says_by_how_much_the_current_setting_breaks_the_limit():
    result = sim.tune(SHORT, "prices.multiplier=0.25,0.5,1", maximize="cost_usd", require="cost_usd<=0.07")
    assert result.best == {"prices.multiplier": 0.5}
    assert shows(headline(result), 0.117 / 2, 0.117, 0.07)
    over = sim.tune(sim.load(SHORT, turns=10), "turns=3,4,8", maximize="requests", require="requests<=7")
    assert shows(headline(over), 4, 7, 10, 10 - 7)


def test_a_report_of_tune_says_that_the_interval_decides_and_on_how_many_runs():
    # No stall in 40 sessions still allows for 8.8%.
    result = sim.tune(sim.load(FEW, turns=2), "window=300K,400K", require="stall_rate<=5%", max_runs=40)
    assert UNSURE in groups(result._analysis) and OUTSIDE not in groups(result._analysis)
    for reading in result._report().readings.values():
        assert shows(reading.warning, 1 - 0.025 ** (1 / 40), 0.05)
        assert shows(reading.paste.caption, 16, 40)
    assert not shows(result._page().title, 16)
