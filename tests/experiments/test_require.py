"""`sim run --require`. Three turns of `STEADY` always peak at 3,900 tokens."""

import json

import pytest

import sim
from sim.experiments.close_calls import runs_to_tell
from sim.experiments.requirements import read_limits
from sim.results.statistics import Estimate
from tests.commands import cli
from tests.experiments.cases import STEADY, saved
from tests.pages import page, shows

SHORT = sim.load("heavy_coding", turns=1, runs=20)


def verdict(scenario, limit):
    (found,) = sim.run(scenario, require=limit, jobs=1).to_dict()["verdicts"]
    return found["verdict"], found["runs_needed"]


@pytest.mark.parametrize(
    ("limit", "holds"),
    [
        ("<=3900", True),
        ("<3900", False),
        ("<3901", True),
        (">=3900", True),
        (">3900", False),
        (">3899", True),
    ],
)
def test_run_and_tune_agree_on_the_bound_itself(limit, holds):
    scenario, require = sim.load(STEADY, turns=3), f"peak_context{limit}"
    assert verdict(scenario, require) == ("holds" if holds else "fails", None)
    tuned = sim.tune(scenario, "cache.ttl=5m,1h", require=require, engine="simpy", jobs=1)
    assert (tuned.best is not None, tuned.to_dict()["require"]) == (holds, [require])


def test_one_failing_limit_fails_the_command_and_files_are_still_written(tmp_path):
    command = ("run", saved(tmp_path, STEADY, {"turns": 3}), "--require", "stall_rate<=0")
    assert cli(*command).status == 0
    done = cli(*command, "--require", "peak_context<3K", "--out", tmp_path / "runs.csv")
    assert (done.status, (tmp_path / "runs.csv").exists()) == (1, True)
    assert "peak_context<3K" in done.out and shows(done.out, 3900)
    done = cli(*command, "--require", "peak_context<3K", "--json")
    document = json.loads(done.out)
    assert (done.status, document["meets_limits"]) == (1, False)
    assert [limit["verdict"] for limit in document["verdicts"]] == ["holds", "fails"]


def test_a_rate_that_was_never_seen_needs_the_runs_that_it_names():
    # 0.95 ** 72 is the first power under 2.5%.
    assert verdict(SHORT, "stall_rate<=5%") == ("unsure", 72)
    assert verdict(sim.load(SHORT, runs=71), "stall_rate<=5%") == ("unsure", 72)
    assert verdict(sim.load(SHORT, runs=72), "stall_rate<=5%") == ("holds", None)
    assert verdict(SHORT, "stall_rate<=0") == ("unsure", None)
    result = sim.run(SHORT, require=["stall_rate<=5%"], jobs=1)
    assert not result.meets_limits and "--runs 72" in page(result)


@pytest.mark.parametrize(
    ("limit", "runs"), [("cost_usd<=11", 800), ("cost_usd<=9.5", 800), ("cost_usd<=10.00001", None)]
)
def test_halving_an_interval_takes_four_times_the_runs_and_a_margin_doubles_that(limit, runs):
    assert runs_to_tell(*read_limits(limit), Estimate(10, 9, 12), 100) == runs


def test_what_cannot_be_measured_does_not_pass():
    assert verdict(SHORT, "cycle_turns>=0") == ("unmeasured", None)
    assert verdict(sim.load(SHORT, runs=1), "cost_usd<=1000") == ("unmeasured", None)


@pytest.mark.parametrize(
    ("limit", "said"),
    [
        ("cost<=1", "unknown metric"),
        ("requests=1", "expected METRIC<=X"),
        ("requests<=5%", "no share"),
        ("cost_usd<=1", "no price"),
        ("subagent_cost_usd<=1", "no price"),
    ],
)
def test_a_bad_limit_is_refused_before_any_run(limit, said):
    unpriced = ("--set", "model=our-own", "--set", "prices=off")
    done = cli("run", "heavy_coding", "--runs", 1_000_000, "--jobs", 1, *unpriced, "--require", limit)
    assert (done.status, done.out, said in done.err) == (2, "", True)
