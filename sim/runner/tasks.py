"""The one way in which work is batched, whether a run is a session, a team's period or a replayed log.

Work is cut into tasks, each for one worker. A batch is the tasks whose results belong together.
No result depends on where the tasks are done.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import starmap
from typing import Any, NamedTuple, TypeVar

from sim.engines.choice import SECONDS_A_REQUEST, SECONDS_TO_START_WORKERS, EngineChoice
from sim.errors import InputError
from sim.runner.workers import on_cluster, on_cores
from sim.scenario.schema import Scenario

T = TypeVar("T")

Progress = Callable[[int, int], None]
"""Told how many steps, such as runs or days, are done, and of how many."""

# Rough seconds, used only to size tasks.
SECONDS_A_DRAW = 1.5e-7
SECONDS_A_SESSION = 5e-5
SECONDS_A_TASK = 0.25
SECONDS_WORTH_WORKERS = {"simpy": 2.0, "fast": 3.0}
MOST_JOBS = 1024


@dataclass
class Compute:
    """Where the work runs. With `jobs` unset, small work stays in this process and the rest takes all cores."""

    engine: EngineChoice
    jobs: int | None
    scheduler: str | None
    progress: Progress | None

    def __init__(
        self,
        engine: str | EngineChoice,
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.engine = EngineChoice(engine) if isinstance(engine, str) else engine
        if jobs is not None and not (1 <= jobs <= MOST_JOBS or jobs == -1):
            raise InputError(f"jobs: expected 1 to {MOST_JOBS}, or -1 for all cores, not {jobs}")
        self.jobs, self.scheduler, self.progress = jobs, scheduler, progress

    def able_to_run(self, *scenarios: Scenario) -> "Compute":
        """Return this, but keeping to SimPy if the fast engine cannot compile a scenario's policy function."""
        functions = [scenario._function for scenario in scenarios]
        return replace(self, engine=EngineChoice(self.engine.asked, functions))

    def engine_for(self, requests: float, runs: int) -> str:
        """Return the engine for the next step of the work, which has so many requests in so many runs."""
        return self.engine.for_step(requests, self._cores(requests, runs), is_here=self.scheduler is None)

    def foresee(self, requests: float, runs: int) -> None:
        """Let the engine be chosen for all the steps to come, which have so many requests, and so many runs each."""
        self.engine.foresee(requests, self._cores(requests, runs), is_here=self.scheduler is None)

    def _cores(self, requests: float, runs: int) -> int:
        """Count the cores that would share some work on SimPy."""
        if self.jobs == 1 or requests * SECONDS_A_REQUEST["simpy"] < SECONDS_TO_START_WORKERS:
            return 1
        from joblib import cpu_count

        cores: int = cpu_count()
        return max(1, min(cores, runs, cores if self.jobs in (None, -1) else self.jobs))


class Task(NamedTuple):
    """One call of a function, for one worker."""

    arguments: tuple[Any, ...]
    seconds: float
    """About how long it takes."""
    steps: int
    """How far it moves the progress."""


def cut(runs: range, seconds_a_run: float, block: int = 1) -> list[range]:
    """Cut some runs into the parts of a task each. A part is a whole number of blocks, but for the last."""
    size = block * max(1, int(SECONDS_A_TASK / seconds_a_run / block))
    return [runs[first : first + size] for first in range(0, len(runs), size)]


def run_batches(
    function: Callable[..., T], batches: Sequence[Sequence[Task]], compute: Compute, tells_steps: bool = False
) -> Iterator[list[T]]:
    """Call a function for each task, and yield the results of each batch in turn, as soon as it is finished.

    A function that `tells_steps` takes one more argument, which it calls after each step. That is None on a worker,
    where the progress moves only as tasks end.
    """
    tasks = [task for batch in batches for task in batch]
    meter = _Meter(compute.progress, total=sum(task.steps for task in tasks))
    if tells_steps:
        on_step = meter.step if _stay_here(tasks, compute) else None
        tasks = [task._replace(arguments=(*task.arguments, on_step)) for task in tasks]
    sizes = (len(batch) for batch in batches)
    results: list[T] = []
    steps_ended = size = 0
    # Reading to the very end lets the workers be kept for the next call.
    for task, result in zip(tasks, _perform(function, tasks, compute), strict=True):
        if not results:
            size = next(sizes)
        results.append(result)
        steps_ended += task.steps
        meter.move_to(steps_ended)
        if len(results) == size:
            yield results
            results = []


@dataclass
class _Meter:
    """Counts the steps that are done, and tells whoever follows the progress."""

    progress: Progress | None
    total: int
    done: int = 0

    def step(self) -> None:
        self.move_to(self.done + 1)

    def move_to(self, done: int) -> None:
        self.done = done
        if self.progress:
            self.progress(done, self.total)


def _stay_here(tasks: Sequence[Task], compute: Compute) -> bool:
    """Say whether some tasks are done in this process."""
    if compute.scheduler is not None:
        return False
    if compute.jobs == 1 or len(tasks) <= 1:
        return True
    is_small = sum(task.seconds for task in tasks) < SECONDS_WORTH_WORKERS[compute.engine.name]
    return compute.jobs is None and is_small


def _perform(function: Callable[..., T], tasks: Sequence[Task], compute: Compute) -> Iterator[T]:
    """Do some tasks where `compute` says. The results come back in order."""
    calls = (task.arguments for task in tasks)
    if compute.scheduler is not None:
        return on_cluster(function, calls, compute.scheduler)
    if compute.engine.name == "fast":
        from sim.engines import compiled

        compiled.prepare()
    if _stay_here(tasks, compute):
        return starmap(function, calls)
    # Up to a worker a core, the size stays the same from one call to the next, so that the workers are kept.
    most_jobs = max(len(tasks), os.cpu_count() or 1)
    return on_cores(function, calls, min(compute.jobs or -1, most_jobs))
