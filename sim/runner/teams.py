"""Sharing the periods of teams among cores and machines. No result depends on how that is done."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from sim.engines.runs import FunctionFailed
from sim.runner import tasks
from sim.runner.period import Period, run_period
from sim.runner.tasks import Compute
from sim.scenario.schema import Scenario
from sim.scenario.team import Team
from sim.workload.recorded import Recorded
from sim.workload.source import Source, source_of

# Rough, and used only to size tasks.
TIMES_A_LONE_REQUEST = 5
SECONDS_A_DAY = 2e-3


class TeamCell(NamedTuple):
    """A scenario with a team, what its sessions are drawn from, and which of its periods to play."""

    scenario: Scenario
    source: tuple[Team, Source]
    seed: int
    runs: range

    @property
    def sessions(self) -> float:
        """About how many sessions it has in all."""
        team, _ = self.source
        return len(self.runs) * team.days * team.people * team.sessions_per_day

    @property
    def requests(self) -> float:
        """About how many requests it makes in all."""
        return self.sessions * self.source[1].mean_requests

    @property
    def is_certain(self) -> bool:
        """Whether one run tells all. That is never assumed of a team."""
        return False


def team_cells(scenarios: Sequence[Scenario]) -> list[TeamCell]:
    """Make scenarios that have a team ready to run."""
    traces: dict[str, Recorded] = {}
    cells = []
    for each in scenarios:
        assert each.team is not None
        cells.append(TeamCell(each, (each.team, source_of(each, traces)), each.seed, range(each.runs)))
    return cells


class _Task(NamedTuple):
    """Some periods of one cell, for one worker."""

    cell: TeamCell
    runs: range
    days: int
    seconds: float


def run_teams(scenarios: Sequence[Scenario], compute: Compute) -> list[list[Period]]:
    """Return `runs` periods of each scenario's team, in order. Progress is counted in days."""
    return list(play_teams(team_cells(scenarios), compute))


def play_teams(cells: Sequence[TeamCell], compute: Compute) -> Iterator[list[Period]]:
    """Yield the periods of each cell in turn, as soon as they are finished."""
    planned = list(_plan(cells, compute.engine))
    seconds, total = [task.seconds for task in planned], sum(task.days for task in planned)
    done = 0

    def advance(days: int = 1) -> None:
        nonlocal done
        done += days
        if compute.progress:
            compute.progress(done, total)

    on_day = advance if tasks.stays_here(seconds, compute) else None
    calls = (
        (replace(task.cell.scenario, seed=task.cell.seed), task.runs, compute.engine, on_day)
        for task in planned
    )
    periods: list[Period] = []
    due = 0
    for task, result in zip(planned, tasks.share_out(_play, calls, seconds, compute), strict=True):
        due += task.days
        advance(due - done)  # the days played elsewhere, or never begun
        periods += result
        if task.runs.stop == task.cell.runs.stop:
            yield periods
            periods = []


def _plan(cells: Sequence[TeamCell], engine: str) -> Iterator[_Task]:
    a_request = tasks.SECONDS_A_DRAW + TIMES_A_LONE_REQUEST * tasks.SECONDS_A_REQUEST[engine]
    for cell in cells:
        runs, days = cell.runs, cell.source[0].days
        work = cell.sessions * tasks.SECONDS_A_SESSION + cell.requests * a_request
        a_run = days * SECONDS_A_DAY + work / len(runs)
        step = max(1, int(tasks.SECONDS_A_TASK / a_run))
        for first in range(0, len(runs), step):
            some = runs[first : first + step]
            yield _Task(cell, some, days * len(some), a_run * len(some))


def _play(scenario: Scenario, runs: range, engine: str, on_day: Callable[[], None] | None) -> list[Period]:
    try:
        return [run_period(scenario, run, engine, on_day=on_day) for run in runs]
    except FunctionFailed:
        return _play(scenario, runs, "simpy", None)
