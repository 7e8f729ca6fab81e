"""The fast engine against the floor, which is NumPy drawing the same variates alone, and against SimPy."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import sim
from benchmarks.measure import SIM, Ratio, best_times, peak_megabytes
from sim.runner.workers import on_cores

RUNS = 1600
SIMPY_RUNS = 32
POLICIES = {"policy.autocompact_buffer": "5K:30K:16", "policy.restore.files": [1, 3, 5, 7]}


def draw_alone(scenario: sim.Scenario, requests: int) -> None:
    """As many variates of each family as the sessions hold, in arrays that fit the cache, and nothing else."""
    rng, pieces = np.random.default_rng(0), 100
    turns = int(scenario.turns.average() * scenario.runs) // pieces
    rounds = requests // pieces - turns
    for _ in range(pieces):
        rng.lognormal(size=5 * turns)  # its size, prompt and wait, and its last response with its time
        rng.lognormal(size=3 * rounds)  # the response, its time and the tool's
        rng.random(rounds)  # which tool
        for share, tool in scenario.workload.tools.shares():
            (rng.uniform if tool.result.dist == "uniform" else rng.lognormal)(size=int(share * rounds))


def per_core(label: str, scenario: sim.Scenario) -> Iterator[Ratio]:
    many, few, some = (sim.load(scenario, runs=runs) for runs in (RUNS, SIMPY_RUNS, 400))
    requests = int(sim.run(many, engine="fast", jobs=1).to_frame()["requests"].sum())
    floor, fast, simpy, swept = best_times(
        lambda: draw_alone(many, requests),
        lambda: sim.run(many, engine="fast", jobs=1),
        lambda: sim.run(few, engine="simpy", jobs=1),
        lambda: sim.sweep(some, POLICIES, engine="fast", jobs=1),
    )
    simpy *= RUNS / SIMPY_RUNS
    swept *= RUNS / (64 * 400)

    def a_request(*seconds: float) -> str:
        return ", ".join(f"{1e9 * time / requests:,.0f}" for time in seconds) + " ns a request"

    yield Ratio(f"time / the floor{label}", fast / floor, a_request(fast, floor), most=3)
    yield Ratio(f"speed / SimPy's{label}", simpy / fast, a_request(fast, simpy), least=15)
    yield Ratio(f"speed / SimPy's, in a sweep{label}", simpy / swept, a_request(swept, simpy), least=100)


def with_subagents() -> Ratio:
    scenarios = [sim.load("heavy_coding", runs=640, subagents=keys) for keys in ({"fan_out": 3}, "off")]
    frames = [sim.run(scenario, engine="fast", jobs=1).to_frame() for scenario in scenarios]
    times = best_times(*(partial(sim.run, scenario, engine="fast", jobs=1) for scenario in scenarios))
    helped, alone = (
        1e9 * time / (frame.requests + frame.subagent_requests).sum()
        for time, frame in zip(times, frames, strict=True)
    )
    return Ratio(
        "a request with subagents / one without",
        helped / alone,
        f"{helped:,.0f}, {alone:,.0f} ns a request",
        most=4,
    )


def between_turns(view: sim.View) -> sim.Action:
    return sim.Action.COMPACT if view.opens_turn and view.context >= 0.7 * view.window else sim.Action.NONE


def with_a_function() -> Iterator[Ratio]:
    """Time a policy function against a key. In a sweep the sessions are drawn once, so the time is the engine's."""
    keyed = sim.load("heavy_coding", {"policy.trigger.between_turns": "70%"})
    asked = sim.load("heavy_coding", policy=between_turns)
    for label, work in (
        ("", partial(sim.run, engine="fast", jobs=1)),
        (", in a sweep", partial(sim.sweep, vary=POLICIES, engine="fast", jobs=1)),
    ):
        function, key = best_times(partial(work, asked), partial(work, keyed))
        yield Ratio(
            f"a policy function / the key that it restates{label}",
            function / key,
            f"{function:.2f} s",
            most=1.5,
        )


def sweep_on(jobs: int, scenario: sim.Scenario) -> None:
    sim.sweep(scenario, POLICIES, engine="fast", jobs=jobs)


def ratios() -> Iterator[Ratio]:
    yield from per_core("", sim.load("heavy_coding"))
    yield from per_core(
        ", pressure microcompact", sim.load("heavy_coding", {"policy.microcompact.above": "100K"})
    )

    yield with_subagents()
    yield from with_a_function()

    scenario = sim.load("heavy_coding", runs=2000)
    one, two, apart = best_times(
        lambda: sweep_on(1, scenario),
        lambda: sweep_on(2, scenario),
        lambda: list(on_cores(sweep_on, [(1, scenario), (1, scenario)], 2)),
        repeats=7,
    )
    yield Ratio("speed on two cores / on one", one / two, f"{two:.1f} s, {one:.1f} s", least=1.6)
    yield Ratio("the most that this machine gives: two sweeps, one a core", 2 * one / apart, f"{apart:.1f} s")

    grid = ("--vary", "policy.autocompact_buffer=0:38K:20", "--vary", "window=200K:1M:20")
    peak = peak_megabytes(
        [SIM, "sweep", "heavy_coding", "--runs", "200", "--jobs", "1", "--engine", "fast", *grid]
    )
    yield Ratio("megabytes for 400 cells of 200 runs, in one process", peak, "", most=1000)
