"""Rework in the calculator, against hand arithmetic and the simulator; and the simulator against LangWatch's cycle."""

import numpy as np
import pytest
from pytest import approx

import sim

AFTER, STEP, SUMMARY, LOST_STEPS = 65_588, 1470, 4382, 28
"""LangWatch's cycle: the context after a compaction, what a step adds, a summary, and the steps that do no work."""


def langwatch(trigger, turns=1):
    """Each turn is one step, and a compaction leaves only the base and the summary."""
    workload = {"tokens_per_turn": STEP, "prompt": 0, "response": STEP, "think_time": 1, "rework": LOST_STEPS}
    summary = {"tokens": SUMMARY, "instruction": 0, "duration": 1}
    return sim.load(
        {
            "window": "1M",
            "base": AFTER - SUMMARY,
            "turns": turns,
            "runs": 1,
            "prices": {"input": 1, "cache_write": 2, "cache_read": 0.1, "output": 10},
            "workload": workload,
            "policy": {
                "preset": "none",
                "auto_compact": True,
                "trigger": {"above": trigger},
                "summary": summary,
            },
        }
    )


def by_arithmetic(trigger):
    """The tokens read for each useful step."""
    steps = (trigger - AFTER) / STEP
    return (steps * (AFTER + trigger) / 2 + trigger + SUMMARY) / (steps - LOST_STEPS)


def test_the_cycle_and_the_cost_of_a_compaction_by_hand():
    document = sim.calc(langwatch(200_000)).to_dict()
    assert document["cycle_turns"] == approx((200_000 - AFTER) / STEP - LOST_STEPS)
    without = sim.calc(sim.load(langwatch(200_000), {"workload.rework": 0})).to_dict()
    read = sum(AFTER + STEP * step for step in range(LOST_STEPS))
    # What they add is output, and is then written in place of being read.
    extra = read * 0.1 + LOST_STEPS * STEP * (10 + 2 - 0.1)
    assert document["costs"]["compaction_usd"] - without["costs"]["compaction_usd"] == approx(extra / 1e6)


def test_tokens_are_least_where_arithmetic_says(engine):
    triggers, turns = np.arange(130_000, 290_000, 10_000), 6000
    runs = (sim.run(langwatch(int(trigger), turns), engine=engine, jobs=1) for trigger in triggers)
    simulated = np.array([run.metrics["total_tokens"].mean / turns for run in runs])
    assert triggers[simulated.argmin()] == approx(193_000, rel=0.1)
    assert simulated == approx(by_arithmetic(triggers), rel=0.04)


def test_below_the_room_for_its_rework_no_work_gets_done(engine):
    # 65,588 + 28 x 1,470 = 106,748
    for trigger, outcome in ((106_000, "thrashing"), (108_000, "completed")):
        assert sim.run(langwatch(trigger, 100), engine=engine).to_dict()["outcomes"][outcome] == 1
    assert sim.calc(langwatch(106_000)).to_dict()["cycle_turns"] is None


@pytest.mark.parametrize("seed", range(10))
def test_the_calculator_agrees_with_the_simulator(seed):
    rng, turns = np.random.default_rng(seed), 600
    keys = {
        "window": int(rng.integers(200_000, 300_000)),
        "base": int(rng.integers(10_000, 40_000)),
        "turns": turns,
        "runs": 16,
        "cache.ttl": str(rng.choice(["5m", "1h", "off"])),
        "policy.preset": str(rng.choice(["claude-code", "codex", "pi"])),
        "workload.tokens_per_turn": {"mean": int(rng.integers(6000, 20_000)), "cv": 0.3},
        "workload.think_time": 10,
        "workload.reread": int(rng.integers(8000)),
        "workload.rework": [5, 15, 28, {"dist": "uniform", "min": 5, "max": 25}][seed % 4],
    }
    scenario = sim.load(None, keys)
    document, metrics = sim.calc(scenario).to_dict(), sim.run(scenario, engine="fast", jobs=1).metrics
    assert document["cycle_turns"] == approx(metrics["cycle_turns"].mean, rel=0.05)
    costs = document["costs"]
    expected = turns * costs["turn_usd"] + metrics["compactions"].mean * costs["compaction_usd"]
    assert expected == approx(metrics["cost_usd"].mean, rel=0.03)
