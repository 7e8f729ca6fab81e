"""The reference figures come out of the mechanisms.

first = (trigger - base) / turn, and cycle = (trigger - base - 40K) / turn.
"""

import pytest

import sim
from tests.pages import headline


@pytest.fixture(scope="module")
def heavy_coding(engine):
    return sim.run("heavy_coding", engine=engine, jobs=1)


def at_200k(engine, changes=None, *, turns=30, runs=150):
    scenario = sim.load("heavy_coding", changes or {}, window="200K", turns=turns, runs=runs)
    return sim.run(scenario, engine=engine, jobs=1)


def cadence(result):
    return result.metrics["first_compaction_turns"].mean, result.metrics["cycle_turns"].mean


def test_at_1m(heavy_coding):
    assert cadence(heavy_coding) == pytest.approx((47.4, 45.4), abs=0.5)


def test_at_200k(engine):
    assert cadence(at_200k(engine)) == pytest.approx((7.4, 5.4), abs=0.5)


def test_the_residual_is_40k_from_both_methods_with_no_clearing(heavy_coding):
    means = {name: estimate.mean for name, estimate in heavy_coding.metrics.items()}
    assert means["residual_tokens"] == pytest.approx(40_000, abs=2000)
    assert means["memory_compactions"] / means["compactions"] == pytest.approx(0.5, abs=0.1)
    assert heavy_coding.scenario.policy.microcompact.idle == 3600
    assert means["microcompactions"] == means["stall_rate"] == 0


def test_the_headline_has_the_first_compaction_and_the_cycle(heavy_coding):
    for name in ("first_compaction_turns", "cycle_turns"):
        turns = heavy_coding.metrics[name].mean
        assert f"{turns:.1f}" in headline(heavy_coding)


def test_cadence_does_not_drift_with_the_length_of_a_session(engine):
    # In 14 turns hardly any run finishes a second cycle, and a mean of the finished ones would be short.
    short = cadence(at_200k(engine, turns=14, runs=600))
    long = cadence(at_200k(engine, turns=60, runs=200))
    assert short == pytest.approx(long, abs=0.15)


@pytest.mark.parametrize(
    ("changes", "turns", "expected"),
    [
        ({"base": "49K"}, 20, (118 / 20, 78 / 20)),
        ({"workload.tokens_per_turn.mean": "10K"}, 45, (148 / 10, 108 / 10)),
        ({"workload.tokens_per_turn.mean": "40K"}, 15, (148 / 40, 108 / 40)),
        ({"policy.autocompact_buffer": "43K"}, 20, (118 / 20, 78 / 20)),
    ],
)
def test_cadence_moves_as_the_formula_says(engine, changes, turns, expected):
    assert cadence(at_200k(engine, changes, turns=turns)) == pytest.approx(expected, abs=0.5)


@pytest.mark.parametrize(("window", "turns"), [("1M", 86), ("200K", 10)])
def test_a_few_short_cycles_that_happened_to_end_give_no_figure(window, turns):
    scenario = sim.load("heavy_coding", window=window, turns=turns)
    cells = sim.sweep(scenario, {"seed": range(12)}).to_dict()["cells"]
    assert [cell["metrics"]["cycle_turns"]["mean"] for cell in cells] == [None] * 12
