import gc
import tracemalloc

import sim


def test_finished_runs_leave_little_for_the_garbage_collector():
    scenario = sim.load("heavy_coding", runs=20)
    sim.run(scenario, engine="simpy", jobs=1)
    gc.collect()
    gc.disable()
    tracemalloc.start()
    try:
        sim.run(scenario, engine="simpy", jobs=1)
        before, _ = tracemalloc.get_traced_memory()
        gc.collect()
        after, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
        gc.enable()
    # A run's clock and state take a few thousand bytes, and its columns some hundred thousand.
    assert before - after < 20 * 20_000
