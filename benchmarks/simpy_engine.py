"""The SimPy engine against SimPy itself, and how it grows with the work."""

from collections.abc import Generator, Iterator

import simpy

import sim
from benchmarks.measure import SIM, Ratio, best_times, command, peak_megabytes

TIMEOUTS = 300_000


def bare_simpy() -> None:
    def tick() -> Generator[simpy.Event, None, None]:
        for _ in range(TIMEOUTS):
            yield env.timeout(1)

    env = simpy.Environment()
    env.process(tick())
    env.run()


def ratios() -> Iterator[Ratio]:
    scenario = sim.load("heavy_coding", runs=30)
    requests = sim.run(scenario, engine="simpy", jobs=1).to_frame()["requests"].sum()
    bare, ours = best_times(bare_simpy, lambda: sim.run(scenario, engine="simpy", jobs=1), repeats=9)
    detail = f"{requests / ours:,.0f} requests/s, {TIMEOUTS / bare:,.0f} timeouts/s"
    yield Ratio(
        "requests a second / bare SimPy timeouts", requests / ours / (TIMEOUTS / bare), detail, least=0.1
    )

    short, long = (sim.load("heavy_coding", runs=10, turns=turns) for turns in (300, 3000))
    once, tenfold = best_times(
        lambda: sim.run(short, engine="simpy", jobs=1), lambda: sim.run(long, engine="simpy", jobs=1)
    )
    yield Ratio("time for ten times the turns", tenfold / once, f"{tenfold:.2f} s, {once:.2f} s", most=12)

    default = (SIM, "run", "heavy_coding", "--engine", "simpy")
    once, tenfold = (peak_megabytes([*default, "--jobs", "1", "--runs", runs]) for runs in ("400", "4000"))
    yield Ratio(
        "memory for ten times the default runs", tenfold / once, f"{tenfold:.0f} MB, {once:.0f} MB", most=1.5
    )

    (seconds,) = best_times(command(*default), repeats=3)
    yield Ratio("seconds for the default run, on all cores", seconds, "")
