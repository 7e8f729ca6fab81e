"""What a new user waits for, with nothing compiled, against what they wait for later."""

import os
import tempfile
from collections.abc import Iterator

import sim
from benchmarks.measure import SIM, Ratio, best_times, command

SESSIONS = {"runs": 48, "turns": 14}
"""About 5,700 requests, as in the 48 sessions of one public project."""


def ratios() -> Iterator[Ratio]:
    with tempfile.TemporaryDirectory() as logs, tempfile.TemporaryDirectory() as cache:
        sim.run(sim.load("heavy_coding", SESSIONS), engine="simpy").save_logs(logs)
        env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
        env["NUMBA_CACHE_DIR"] = cache
        advise = command(SIM, "advise", logs, env=env)
        run = command(SIM, "run", "heavy_coding", env=env)
        run_on_simpy = command(SIM, "run", "heavy_coding", "--engine", "simpy", env=env)
        compile_ = command(SIM, "run", "heavy_coding", "--runs", "1", "--engine", "fast", env=env)

        first, second = best_times(advise, advise, repeats=1)
        default, on_simpy = best_times(run, run_on_simpy, repeats=3)
        (compiling,) = best_times(compile_, repeats=1)
        (compiled,) = best_times(advise, repeats=3)

    def ratio(name: str, ours: float, other: float, most: float) -> Ratio:
        return Ratio(name, ours / other, f"{ours:.1f} s, {other:.1f} s", most=most)

    yield ratio("a first advise, with nothing compiled / the second", first, second, most=5)
    yield ratio("the same / one after the fast engine is compiled", first, compiled, most=5)
    yield ratio("the default run, with nothing compiled / on SimPy", default, on_simpy, most=1.1)
    yield Ratio("seconds for a run that compiles the fast engine", compiling, "")
