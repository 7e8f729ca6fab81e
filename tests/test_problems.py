"""The calculator and the simulator find the same problem of the catalogue, and accept each other's remedy."""

from pathlib import Path
from random import Random

import pytest

import sim
from sim.problems import catalogue

PROBLEMS = catalogue.Problem.__subclasses__()
NO_RESCUE = {"policy.manual_compact": False, "policy.reactive_compact": False}


def sound(random):
    """Return a set-up with room to spare, whose sessions add twice their window in small steps."""
    window = 1000 * random.randint(120, 200)
    return {
        "runs": 2,
        "seed": random.randrange(10**6),
        "turns": window // 10_000,
        "window": window,
        "base": 1000 * random.randint(5, 25),
        "max_output": 1000 * random.randint(8, 12),
        "workload.tokens_per_turn": {"mean": 20_000, "cv": 0.1},
        "policy.result_cap": 4000,
        "policy.session_memory": "off",
    }


# Each spoils a sound set-up, given its window, its base and a number from 0 to 1.
SPOILERS = {
    catalogue.BaseOverTrigger: lambda window, base, luck: {
        "policy.trigger.above": round(base * (1 + luck) / 2)
    },
    catalogue.Thrashing: lambda window, base, luck: {
        "policy.trigger.above": base + 40_000,
        "policy.restore.other": round(40_000 + 10_000 * luck),
    },
    catalogue.NeverCompacts: lambda window, base, luck: NO_RESCUE | {"policy.auto_compact": False},
    catalogue.ServerRefuses: lambda window, base, luck: (
        NO_RESCUE | {"server.window": round(window * (0.7 + luck / 10))}
    ),
    catalogue.SummaryFails: lambda window, base, luck: {
        "policy.summary.instruction": round(30_000 + 10_000 * luck),
        "policy.summary.max_retries": 0,
    },
}


def findings(scenario):
    """Return the changes that the calculator advises, by the code of each problem, the gravest first."""
    return {finding["code"]: finding["keys"] for finding in sim.calc(scenario).to_dict()["findings"]}


def free_after_compaction(scenario):
    return sim.calc(scenario).to_dict()["free_after_compaction"]


def stalls(scenario):
    """Return the changes that the simulator advises, by the code of each problem, the commonest first."""
    simulated = sim.run(scenario, engine="simpy", jobs=1).to_dict()
    return {stall["cause"]: stall["keys"] for stall in simulated["stalls"]}


def changed(scenario, keys):
    """Make the advised changes. A key that is to be lowered by no stated amount goes to nothing."""
    assert keys
    values = {change["key"]: change["value"] for change in keys}
    return sim.load(scenario, {key: 0 if value is None else value for key, value in values.items()})


@pytest.mark.parametrize("seed", range(3))
def test_neither_finds_a_problem_in_a_sound_setup(seed):
    scenario = sim.load(None, sound(Random(seed)))
    assert findings(scenario) == stalls(scenario) == {}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("problem", [problem for problem in PROBLEMS if problem.finding and problem.cause])
def test_both_find_a_problem_and_each_ones_remedy_satisfies_the_other(problem, seed):
    random = Random(seed)
    keys = sound(random)
    scenario = sim.load(None, keys | SPOILERS[problem](keys["window"], keys["base"], random.random()))
    foreseen, seen = findings(scenario), stalls(scenario)
    assert problem.finding in foreseen
    assert list(seen) == [problem.cause]
    assert stalls(changed(scenario, foreseen[problem.finding])) == {}
    cured = changed(scenario, seen[problem.cause])
    if problem is catalogue.Thrashing:
        # The calculator warns of a cycle under a turn, but a stall takes one of only a few requests.
        assert free_after_compaction(scenario) <= 0 < free_after_compaction(cured)
    else:
        assert problem.finding not in findings(cured)


@pytest.mark.parametrize(("kind", "page"), [("finding", "calculator.md"), ("cause", "json.md")])
def test_each_code_names_one_problem_and_is_in_the_manual(kind, page):
    codes = [getattr(problem, kind) for problem in PROBLEMS if getattr(problem, kind)]
    manual = (Path(__file__).parents[1] / "docs" / page).read_text(encoding="utf-8")
    assert len(set(codes)) == len(codes)
    assert [code for code in codes if f"`{code}`" not in manual] == []
