"""What `tune` aims for: a metric to improve, within some limits."""

from collections.abc import Iterable
from typing import NamedTuple

from sim.errors import InputError
from sim.experiments.requirements import Limit, read_limits
from sim.experiments.subject import SESSIONS, Subject
from sim.results.checks import work


class Goal(NamedTuple):
    """The metric to minimise or maximise, and the limits that the winner must meet."""

    metric: str
    maximize: bool
    limits: tuple[Limit, ...]
    subject: Subject
    allows_discards: bool = False

    @property
    def sign(self) -> int:
        """What to multiply the metric by, so that lower is better."""
        return -1 if self.maximize else 1

    @property
    def allowed(self) -> set[str]:
        """The checks that the user has lifted, or replaced with a limit of their own."""
        own = work.allowed_by({self.metric, *(limit.metric for limit in self.limits)})
        if self.allows_discards:
            return own | {work.DISCARDS}
        return own


def goal_of(
    minimize: str | None, maximize: str | None, require: Iterable[str], subject: Subject = SESSIONS
) -> Goal:
    """Read a goal from `--minimize`, `--maximize` and `--require`. The default is the least cost."""
    problems: list[str] = []
    metric = "cost_usd"
    if minimize is not None and maximize is not None:
        problems.append("give --minimize or --maximize, not both; put the other in --require")
    for flag, name in (("--minimize", minimize), ("--maximize", maximize)):
        if name is None:
            continue
        try:
            metric = subject.metric_named(name, flag)
        except InputError as error:
            problems += error.problems
    try:
        limits = read_limits(require, subject)
    except InputError as error:
        problems += error.problems
    if problems:
        raise InputError(*problems)
    return Goal(metric, maximize=maximize is not None, limits=limits, subject=subject)
