"""The random parts against probability theory. Seeds are fixed; tolerances are about four standard errors."""

import math

import numpy as np
import pytest
from scipy import stats

import sim
from sim.commands.fit.simulated import simulated_sessions
from sim.results.statistics import censored_mean, mean_of, survival
from sim.workload.sampling import Streams
from sim.workload.source import source_of
from tests.support import MEMORY, REPLY, rounds, row


def binomial(share, trials):
    return pytest.approx(share, abs=4 * math.sqrt(share * (1 - share) / trials))


def session(overrides):
    return source_of(sim.load(None, overrides)).sessions(Streams(0, 0), 1).table


@pytest.mark.parametrize("rate", [0.3, 0.7])
def test_a_crossing_trips_the_breaker_with_the_cube_of_the_failure_rate(play, rate):
    run = play([row(6000), *[REPLY] * 4], {"runs": 3000}, summary={"failure_rate": rate})
    assert run.breaker_trips == binomial(rate**3, 3000)


def test_session_memory_is_drawn_once_a_session(play):
    rows = [row(1000), *[row(1000, compact=1)] * 2]
    runs = play(rows, {"runs": 1000}, session_memory=MEMORY | {"available": 0.3}).result.to_frame()
    assert set(runs.memory_compactions) == {0, 2}
    assert runs.memory_compactions.mean() / 2 == binomial(0.3, 1000)


def test_the_warning_is_heeded_at_its_rate(play):
    run = play([row(5000), row(turn=2)], {"runs": 1000, "workload.heeds_warning": 0.2})
    assert run.manual_compactions == binomial(0.2, 1000)


def test_the_cache_is_missed_at_its_rate(play):
    # Empty rounds: each of 2,000 later requests reads the base or nothing.
    run = play([row(response=0)] * 2001, {"cache.miss_rate": 0.1})
    assert run.cache_read_tokens / (2000 * 1000) == binomial(0.9, 2000)


def test_intervals_cover_a_known_mean(play):
    # With five runs, an interval from the normal distribution would cover only 88% of the time.
    changes = {"runs": 5, "base": {"dist": "gamma", "mean": 2000, "cv": 0.1}}
    estimates = [
        play([REPLY], changes | {"seed": seed}).result.metrics["final_context"] for seed in range(400)
    ]
    assert np.mean([each.low <= 2100 <= each.high for each in estimates]) == binomial(0.95, 400)


def test_an_unseen_event_gets_an_upper_bound(play):
    metrics = play(rounds(500), {"runs": 200}).result.metrics
    # The rate at which 200 runs would all miss it one time in 40
    bound = 1 - 0.025 ** (1 / 200)
    for name in ("stall_rate", "overflow_rate", "breaker_trips"):
        assert metrics[name][:3] == pytest.approx((0, 0, bound))


def cycles(rng, runs, horizon, means):
    """Gamma waits laid end to end in each run until the horizon cuts one short."""
    waits = rng.gamma(9, 1 / 9, (runs, 20)) * means
    starts = waits.cumsum(axis=1) - waits
    seen = starts < horizon
    return np.minimum(waits, horizon - starts)[seen], (starts + waits <= horizon)[seen], seen.nonzero()[0]


def test_the_survival_curve_is_scipys():
    lengths, complete, _ = cycles(np.random.default_rng(0), 50, 25, 10)
    lengths = lengths.round()  # so that ended and censored waits tie
    expected = stats.ecdf(stats.CensoredData.right_censored(lengths, ~complete)).sf
    curve = survival(lengths, complete)
    assert curve.waiting == pytest.approx(expected.evaluate(curve.times))


def test_the_censored_mean_is_unbiased_and_its_interval_covers():
    # A third of the waits are cut short, and the complete ones average only about 9.4.
    rng = np.random.default_rng(0)
    estimates = [censored_mean(*cycles(rng, 150, 25, 10), 150).estimate for _ in range(1500)]
    assert np.mean([each.mean for each in estimates]) == pytest.approx(10, abs=0.04)
    assert np.mean([each.low <= 10 <= each.high for each in estimates]) == binomial(0.95, 1500)


def test_a_curve_that_stays_high_gives_no_figure():
    # About half of the first waits outlast the horizon.
    assert censored_mean(*cycles(np.random.default_rng(0), 60, 10, 10), 60).estimate.mean is None


RANDOM = {"turns": 20, "policy.summary.failure_rate": 0.3, "cache.miss_rate": 0.1}


def test_a_run_does_not_depend_on_how_many_there_are(engine):
    few, many = (sim.run(sim.load(None, RANDOM, runs=runs), engine=engine).to_frame() for runs in (3, 10))
    assert few.equals(many.head(3))
    assert many.cost_usd.nunique() == 10


def test_results_do_not_depend_on_the_number_of_workers(engine, monkeypatch):
    monkeypatch.setattr("sim.runner.tasks.SECONDS_A_TASK", 0)  # or work this small would not be shared
    scenario = sim.load(None, RANDOM, runs=6)
    alone, shared = (sim.run(scenario, engine=engine, jobs=jobs).to_frame() for jobs in (1, 2))
    assert alone.equals(shared)


def test_another_seed_gives_other_sessions(engine):
    one, other = (sim.run(sim.load(runs=3, turns=5, seed=seed), engine=engine).to_frame() for seed in (0, 1))
    assert set(one.final_context).isdisjoint(other.final_context)


def test_a_change_of_policy_does_not_change_the_workload():
    changes = {"policy.autocompact_buffer": "60K", "policy.result_cap": "2K", "policy.session_memory": "off"}
    one, other = (sim.run(sim.load(None, RANDOM | each, runs=1)).events() for each in ({}, changes))
    assert one.context.tolist() != other.context.tolist()
    # A position depends on every size in its turn.
    positions = [events.position[events.event == "request"].tolist() for events in (one, other)]
    assert positions[0] == positions[1]


@pytest.mark.parametrize("result", [700, 4000, 30_000])
def test_the_mean_turn_is_exact_and_no_result_is_clipped(result):
    workload = {
        "tokens_per_turn": 5000,
        "prompt": 200,
        "response": 100,
        "tools": {"read": {"result": result}},
    }
    table = session({"turns": 300, "workload": workload})
    assert set(table.result) == {0, result}
    # After every turn, the total is within half a round of its aim.
    misses = table.turn_sizes().cumsum() - 5000 * np.arange(1, 301)
    assert abs(misses).max() <= (result + 100) / 2


def test_random_turns_keep_their_mean_and_the_mix_its_shares():
    tools = {"read": {"share": 1, "result": 4000}, "bash": {"share": 3, "result": {"mean": 2000, "cv": 2}}}
    table = session({"turns": 10_000, "workload.tools": tools})
    assert table.turn_sizes().mean() == pytest.approx(20_000, abs=4 * 10_000 / 100)
    results = table.result[table.tool > 0]
    assert (results == 4000).mean() == binomial(0.25, len(results))
    assert results.mean() == pytest.approx(2500, abs=4 * 3600 / math.sqrt(len(results)))


def test_a_turn_is_a_prompt_then_rounds_then_a_response_with_no_tool():
    table = session({"turns": 50, "workload": {"prompt": 200, "think_time": 60, "tool_time": 2}})
    first = np.diff(table.turn, prepend=-1) > 0
    last = np.diff(table.turn, append=50) > 0
    assert first.sum() == 50
    assert (table.prompt == np.where(first, 200, 0)).all()
    assert (table.wait == np.where(first, 60_000, 2000)).all()
    assert ((table.tool == 0) == last).all()


@pytest.mark.parametrize(
    ("written", "mean", "variance"),
    [
        (700, 700, 0),
        ({"mean": 1000, "cv": 0.5}, 1000, 500**2),
        ({"median": 1000, "cv": 0.75}, 1250, (1250 * 0.75) ** 2),  # mean = median x sqrt(1 + cv²)
        ({"dist": "gamma", "mean": 1000, "cv": 1.5}, 1000, 1500**2),
        ({"dist": "exponential", "mean": 1000}, 1000, 1000**2),
        ({"dist": "uniform", "min": 3000, "max": 5000}, 4000, 2000**2 / 12),
        ({"dist": "empirical", "values": [100, 500], "weights": [3, 1]}, 200, 400**2 * 3 / 16),
        (
            # E[X²] = 0.75 x 100² + 0.25 x 2 x 900²
            {
                "dist": "mixture",
                "components": [{"weight": 3, "mean": 100}, {"weight": 1, "dist": "exponential", "mean": 900}],
            },
            300,
            412_500 - 300**2,
        ),
        # For a unit exponential, min(X, 1) has the moments 1 - 1/e and 2 - 4/e; max(X, 1) 1 + 1/e and 1 + 4/e.
        (
            {"dist": "exponential", "mean": 1000, "max": 1000},
            1000 * (1 - 1 / math.e),
            1e6 * (2 - 4 / math.e - (1 - 1 / math.e) ** 2),
        ),
        (
            {"dist": "exponential", "mean": 1000, "min": 1000},
            1000 * (1 + 1 / math.e),
            1e6 * (1 + 4 / math.e - (1 + 1 / math.e) ** 2),
        ),
    ],
)
def test_sample_moments(written, mean, variance):
    quantity = sim.load(None, {"workload.prompt": written}).workload.prompt
    draws = Streams(0, 0).tokens("prompt", quantity, 400_000)
    assert draws.mean() == pytest.approx(mean, abs=4 * math.sqrt(variance / 400_000))
    assert draws.var() == pytest.approx(variance, rel=0.035)
    assert (quantity.average(), quantity.variance()) == pytest.approx((mean, variance), rel=1e-3)


def test_a_session_does_not_begin_with_the_large_round_that_the_last_one_stopped_at():
    tools = {"read": {"share": 1, "result": {"dist": "empirical", "values": [100, 9900]}}}
    workload = {"tools": tools, "prompt": 0, "response": 0, "tokens_per_turn": 50_000}
    tables = simulated_sessions(sim.load({"workload": workload, "turns": 1}))
    firsts = [table.result[0] for table in tables]
    assert sum(firsts) / len(firsts) == pytest.approx(5000, abs=3 * 4900 / len(firsts) ** 0.5)


def test_the_interval_of_a_mean_is_students():
    # The standard error of 10, 12 and 14 is 2 / sqrt(3), and the tables give 4.303 for two degrees of freedom.
    estimate = mean_of(np.array([10.0, 12, 14]))
    assert (estimate.low, estimate.high) == pytest.approx((12 - 4.969, 12 + 4.969), abs=0.001)
