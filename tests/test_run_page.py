"""The page of `sim run`: one screen, with the table's figures in its headline and a true sketch."""

import pytest

import sim
from sim.commands.run import sawtooth
from sim.page.chart import Chart
from tests.commands import cli
from tests.experiments.cases import STEADY
from tests.pages import fits_a_screen, headline, page, shows

FEW = ("--runs", 3, "--turns", 30, "--jobs", 1)
LIMITS = [f"--require=cost_usd<={dollars}" for dollars in (1000, 900, 800, 700, 20, 0.01)]


def sketched(result):
    (chart,) = (block for block in result._page().blocks if isinstance(block, Chart))
    (line,) = chart.series
    return list(line.x), list(line.y)


@pytest.mark.parametrize(
    "flags",
    [
        ["heavy_coding_200k"],
        ["delegating", "--set", "model=claude-opus-4-9"],
        ["heavy_coding_200k", "--set", "model=claude-opus-4-9", *LIMITS],
        ["mcp_heavy", "--set", "base=170K", *LIMITS],
    ],
    ids=["plain", "assumed price", "limits", "stalls"],
)
def test_it_fits_a_screen(flags):
    assert fits_a_screen(cli("run", *flags, *FEW))


def test_the_list_of_scenarios_fits_a_screen_and_names_everything():
    catalogue = sim.scenarios()
    entries = [
        entry for kind in ("scenarios", "presets", "limit_presets") for entry in catalogue.to_dict()[kind]
    ]
    assert fits_a_screen(catalogue)
    assert {entry["name"] for entry in entries} <= set(page(catalogue).replace(",", " ").split())


def test_a_limit_that_fails_is_shown_before_those_that_hold():
    limits = [f"peak_context<={size}K" for size in (90, 80, 70, 60, 50, 1)]
    result = sim.run(STEADY, require=limits, jobs=1)
    assert "peak_context<=1K" in headline(result)
    assert "peak_context<=50K" not in page(result) and "peak_context<=50K" in result.explain()


def test_a_failed_check_leads_and_a_cost_that_stalls_cut_short_is_not_given():
    result = sim.run(sim.load("mcp_heavy", base="170K", runs=2, turns=5), jobs=1)
    assert headline(result).startswith(result.to_dict()["failed_checks"][0]["cause"])
    assert "$" not in page(result)


def test_the_sketch_climbs_by_a_turn_and_falls_at_the_trigger():
    # A base of 1,000 and a prompt of 900, then 1,000 more a turn. At 7,900 it is over the trigger of 7,000.
    _, contexts = sketched(sim.run(sim.load(STEADY, turns=8), jobs=1))
    assert contexts == [1900, 2900, 3900, 4900, 5900, 6900, 2200, 3200]


@pytest.mark.parametrize("scenario", ["workday", "delegating"])
def test_only_the_start_of_a_long_session_is_played_again(scenario, monkeypatch):
    monkeypatch.setattr(sawtooth, "MOST_REQUESTS", 60)
    result = sim.run(sim.load(scenario, {"workload.rework": 0}, runs=2, turns=40), jobs=1)
    requests = result.events().query("event == 'request' and agent == 0")
    turns, contexts = sketched(result)
    assert 2 <= len(turns) <= 60 < len(requests)
    assert contexts == requests["context"].tolist()[: len(contexts)]


def test_the_sketch_has_few_enough_teeth_to_tell_apart():
    result = sim.run(sim.load(STEADY, turns=200), jobs=1)
    _, contexts = sketched(result)
    assert contexts.count(2200) < sawtooth.MOST_TEETH < result.metrics["compactions"].mean


def test_a_headline_does_not_round_down():
    result = sim.run(sim.load("heavy_coding_200k", runs=8, turns=40), jobs=1)
    for name in ("first_compaction_turns", "cycle_turns"):
        assert f"{result.metrics[name].mean:.1f}" in headline(result)
    # 119,000 tokens of room and 99,000 after a compaction, at 20,000 a turn
    assert shows(headline(sim.calc(base="48K", residual="20K", per_turn="20K")), 5.95, 4.95)
