"""Cutting cells into tasks, and sharing the tasks among cores. No result depends on how that is done."""

import os
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar
from uuid import uuid4

from sim.engines.choice import engine_for
from sim.engines.runs import Runs, join
from sim.errors import InputError, suggest
from sim.runner.blocks import run_together
from sim.runner.cell import Cell
from sim.runner.workers import on_cluster, on_cores
from sim.scenario.schema import Scenario
from sim.workload.source import runs_a_block

T = TypeVar("T")

Progress = Callable[[int, int], None]
"""Told how many runs are done, and of how many."""

# Rough seconds, used only to size tasks.
SECONDS_A_REQUEST = {"simpy": 8e-6, "fast": 3e-8}
SECONDS_A_DRAW = 1.5e-7
SECONDS_A_SESSION = 5e-5
SECONDS_A_TASK = 0.25
SECONDS_WORTH_WORKERS = {"simpy": 2.0, "fast": 3.0}
CELLS_A_TASK = {"simpy": 1, "fast": 32}  # enough to spread the cost of drawing, since they finish together
MOST_JOBS = 1024


@dataclass(frozen=True)
class Compute:
    """Where the work runs. With `jobs` unset, small work stays in this process and the rest takes all cores."""

    engine: str
    jobs: int | None = None
    scheduler: str | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.engine not in SECONDS_A_REQUEST:
            raise InputError(
                f"engine: unknown engine {self.engine!r}; {suggest(self.engine, SECONDS_A_REQUEST)}"
            )
        if self.jobs is not None and not (1 <= self.jobs <= MOST_JOBS or self.jobs == -1):
            raise InputError(f"jobs: expected 1 to {MOST_JOBS}, or -1 for all cores, not {self.jobs}")

    def able_to_run(self, *scenarios: Scenario) -> "Compute":
        """Return this, but with SimPy if the fast engine cannot compile a scenario's policy function."""
        return replace(self, engine=engine_for((each._function for each in scenarios), self.engine))


class Task(NamedTuple):
    """Some runs of some cells, for one worker."""

    indices: list[int]
    runs: range
    seconds: float
    work: str | None


def run_cells(cells: Sequence[Cell], compute: Compute) -> Iterator[tuple[int, Runs]]:
    """Yield each cell's index and runs, as soon as it is finished."""
    tasks = list(_plan(cells, compute.engine))
    done, total = 0, sum(len(cell.runs) for cell in cells)
    parts: list[list[Runs]] = []
    for task, result in zip(tasks, _perform(cells, tasks, compute), strict=True):
        parts.append(result)
        done += len(task.runs) * len(task.indices)
        if compute.progress:
            compute.progress(done, total)
        if task.runs.stop == cells[task.indices[0]].runs.stop:
            yield from zip(task.indices, map(join, zip(*parts, strict=True)), strict=True)
            parts = []


def run_all(cells: Sequence[Cell], compute: Compute) -> list[Runs]:
    """Return the runs of every cell, in order."""
    finished = dict(run_cells(cells, compute))
    return [finished[index] for index in range(len(cells))]


def _plan(cells: Sequence[Cell], engine: str) -> Iterator[Task]:
    """A batch of cells is finished before the next is begun, so that an interruption loses little."""
    sharing: dict[Hashable, list[int]] = {}
    for index, cell in enumerate(cells):
        sharing.setdefault((cell.source, cell.seed, cell.runs), []).append(index)
    for indices in sharing.values():
        source, runs = cells[indices[0]].source, cells[indices[0]].runs
        block = runs_a_block(source)
        work = uuid4().hex if len(indices) > CELLS_A_TASK[engine] else None
        for start in range(0, len(indices), CELLS_A_TASK[engine]):
            batch = indices[start : start + CELLS_A_TASK[engine]]
            a_request = SECONDS_A_DRAW + SECONDS_A_REQUEST[engine] * len(batch)
            a_run = SECONDS_A_SESSION + source.mean_requests * a_request
            step = block * max(1, int(SECONDS_A_TASK / a_run / block))
            for first in range(0, len(runs), step):
                some = runs[first : first + step]
                yield Task(batch, some, a_run * len(some), work)


def _perform(cells: Sequence[Cell], tasks: list[Task], compute: Compute) -> Iterator[list[Runs]]:
    calls = (
        ([cells[index] for index in task.indices], task.runs, compute.engine, task.work) for task in tasks
    )
    return share_out(run_together, calls, [task.seconds for task in tasks], compute)


def stays_here(seconds: Sequence[float], compute: Compute) -> bool:
    """Say whether tasks that take about so long are done in this process."""
    small = compute.jobs is None and sum(seconds) < SECONDS_WORTH_WORKERS[compute.engine]
    return compute.scheduler is None and (small or compute.jobs == 1 or len(seconds) <= 1)


def share_out(
    function: Callable[..., T], calls: Iterable[tuple[Any, ...]], seconds: Sequence[float], compute: Compute
) -> Iterator[T]:
    """Make calls, each of about so many seconds, where `compute` says. The results come back in order."""
    if compute.scheduler is not None:
        return on_cluster(function, calls, compute.scheduler)
    if compute.engine == "fast":
        from sim.engines import compiled

        compiled.prepare()
    if stays_here(seconds, compute):
        return (function(*call) for call in calls)
    # Up to a worker a core, the size stays the same from one call to the next, so that the workers are kept.
    return on_cores(function, calls, min(compute.jobs or -1, max(len(seconds), os.cpu_count() or 1)))
