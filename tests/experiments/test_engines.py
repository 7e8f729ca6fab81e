"""No result depends on the engine, on the number of processes or on the number of runs."""

from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from pandas.testing import assert_frame_equal

import sim
from sim.engines import processes
from sim.model import request
from sim.runner import tasks as runner
from sim.runner.blocks import blocks
from sim.runner.cell import cells_of
from sim.runner.sessions import run_all
from tests import strategies
from tests.experiments.cases import RANDOM, assert_same_runs
from tests.support import REPLY, rounds, row, write_trace

BUNDLED = [entry["name"] for entry in sim.scenarios().to_dict()["scenarios"]]
EXAMPLES = sorted((Path(__file__).resolve().parents[3] / "shared" / "examples").glob("*.yaml"))


def assert_engines_agree(scenario):
    simpy, fast = (sim.run(scenario, engine=engine, jobs=1) for engine in ("simpy", "fast"))
    assert_same_runs(simpy.to_frame(), fast.to_frame())
    assert_frame_equal(simpy.events(), fast.events(), check_exact=True)


@pytest.mark.parametrize("name", BUNDLED)
def test_engines_agree_on_bundled_scenarios(name):
    assert_engines_agree(sim.load(name, runs=3))


@pytest.mark.skipif(not EXAMPLES, reason="../shared/examples is absent")
@pytest.mark.parametrize("path", EXAMPLES, ids=[path.stem for path in EXAMPLES])
def test_engines_agree_on_shared_examples(path):
    assert_engines_agree(sim.load(path, runs=2))


@settings(max_examples=30)
@given(strategies.scenarios())
def test_engines_agree_on_any_scenario(scenario):
    assert_engines_agree(sim.load(scenario, runs=5))


@settings(max_examples=15)
@given(scenario=strategies.scenarios(), rows=strategies.traces())
def test_engines_agree_on_any_trace(tmp_path_factory, scenario, rows):
    trace = write_trace(tmp_path_factory.mktemp("trace") / "trace.csv", rows)
    assert_engines_agree(sim.load(scenario, {"workload.trace": trace}, runs=3))


@settings(max_examples=60)
@given(strategies.scenarios(), strategies.subagents())
def test_engines_agree_with_subagents(scenario, subagents):
    assert_engines_agree(sim.load(scenario | {"subagents": subagents}, runs=3))


def test_the_fast_engine_records_its_own_events():
    run = sim.run(sim.load(RANDOM, runs=1), engine="fast")
    with mock.patch.object(processes, "simulate", side_effect=AssertionError):
        assert run.events().event.iloc[-1] == "end"


@settings(max_examples=120)
@given(strategies.scenarios())
def test_forcing_the_gate_open_changes_nothing(mapping):
    scenario = sim.load(mapping)
    gated = sim.run(scenario).events()
    with mock.patch.object(request, "may_need_room", return_value=True):
        assert_frame_equal(sim.run(scenario).events(), gated)


def test_a_finished_collapse_opens_the_gate_below_every_line(play):
    # The third request sends the first round off. A drop then takes the context back under the line.
    collapse = {"above": 4000, "span": 1000, "tokens": 100, "duration": 3, "keep_first": 0, "keep_last": 0}
    rows = [*rounds(1000, 2100), row(100), row(100, dropped=600), REPLY]
    assert play(rows, collapse=collapse).collapses == 1


def test_a_run_with_more_attempts_than_were_drawn_gets_fresh_numbers(engine):
    # Every request but the first compacts, so there are far more attempts than the first draw allows for.
    keys = {
        "policy.trigger.rounds": 1,
        "policy.thrashing": "off",
        "policy.session_memory": "off",
        "policy.restore": "off",
    }
    run = sim.run(sim.load("heavy_coding", keys, turns=20, runs=1), engine=engine)
    summaries = run.events().summary.dropna()
    assert summaries.nunique() > 0.9 * len(summaries) > 100
    assert run.metrics["elapsed_s"].mean == run.events().time_s.max()


def test_no_two_quantities_share_a_stream():
    varying = {"mean": 1000, "cv": 1}
    keys = {
        "base": varying,
        "workload": {"reread": varying, "heeds_warning": 0.5},
        "cache.miss_rate": 0.5,
        "policy.summary": {"tokens": varying, "analysis": varying, "duration": varying, "failure_rate": 0.5},
        "policy.session_memory": {"tokens": varying, "update_output": varying, "duration": varying},
        "policy.restore.other": varying,
        "policy.collapse": {"tokens": varying, "duration": varying},
        "subagents": {"per_turn": 1, "base": varying},
    }
    (cell,) = cells_of([sim.load(RANDOM, keys, runs=64)])
    (block,) = blocks(cell.source, cell.seed, cell.runs)
    _, *both = block.script(cell.chance)
    firsts = [column[:, 0] for draws in both for column in draws if np.ptp(column[:, 0])]
    assert len(firsts) > 20
    assert len({tuple(values.argsort(kind="stable")[:8]) for values in firsts}) == len(firsts)


def test_jobs_change_nothing(engine, small_tasks):
    scenario = sim.load(RANDOM, runs=70, turns=8)
    with mock.patch.object(runner, "on_cores", wraps=runner.on_cores) as on_cores:
        alone, shared = (sim.run(scenario, engine=engine, jobs=jobs).to_frame() for jobs in (1, 2))
    assert on_cores.call_count == 1
    assert alone.equals(shared)


def test_jobs_change_no_sweep(small_tasks):
    vary = ["window=150K:300K:20", "policy.summary.tokens=2K,8K", "turns=10,12"]
    shared, alone = (sim.sweep(RANDOM, vary, engine="fast", jobs=jobs).to_dict() for jobs in (2, 1))
    assert shared == alone


# Sessions of different lengths, and every kind of luck that a policy draws.
LUCKY = {
    "turns": {"mean": 15, "cv": 0.5},
    "policy.summary.failure_rate": 0.3,
    "cache.miss_rate": 0.1,
    "workload.heeds_warning": 0.5,
    "workload.reread": {"mean": 4000, "cv": 1},
    "subagents": {"per_turn": 0.2, "fan_out": 2, "base": {"mean": 14_000, "cv": 0.2}, "window": 60_000},
}


@pytest.mark.parametrize("runs", [1, 5, 64, 65])
def test_a_run_does_not_depend_on_how_many_there_are(engine, runs):
    few, many = (sim.run(sim.load(RANDOM, LUCKY, runs=n), engine=engine).to_frame() for n in (runs, 70))
    assert many.cost_usd.nunique() == 70
    assert_same_runs(few, many[:runs])


@pytest.mark.parametrize(("start", "stop"), [(3, 9), (60, 68), (64, 70)])
def test_runs_may_begin_and_end_inside_a_block(engine, small_tasks, start, stop):
    (cell,) = cells_of([sim.load(RANDOM, LUCKY, runs=70)])
    whole, part = run_all([cell, cell._replace(runs=range(start, stop))], runner.Compute(engine, 1))
    assert part.states.tolist() == whole.states[start:stop].tolist()
    assert (
        part.compacted_at.tolist() == whole.compacted_at[np.isin(whole.owners(), range(start, stop))].tolist()
    )
