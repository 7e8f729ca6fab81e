"""A team's days: who starts which sessions, and when."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sim.errors import InputError
from sim.notation import limits
from sim.notation.distributions import Distribution
from sim.scenario.team import DAY, Team
from sim.workload.sampling import Streams
from sim.workload.source import Source
from sim.workload.table import Floats, Ints, Sessions


class Arrivals(NamedTuple):
    """The sessions of one day. Each `begins` so many milliseconds into it, and belongs to a `person`."""

    sessions: Sessions
    begins: Ints
    person: Ints


def days_of(team: Team, source: Source, seed: int, run: int) -> Iterator[Arrivals | None]:
    """Yield each day of one run as it is needed, or None for a day with no session.

    Sessions come in the order of their people, not of time. A team that has more people, or more days, begins
    with the same ones.
    """
    streams = Streams(seed, f"team/{run}")
    rates = team.sessions_per_day * _factors(streams, "people", team.between_people, team.people)
    for day, factor in enumerate(_factors(streams, "days", team.between_days, team.days)):
        today = streams.named(str(day))
        if team.is_scripted:
            whole, chance = divmod(team.sessions_per_day, 1)
            counts = int(whole) + (today.luck("sessions", team.people) < chance)
        else:
            counts = today.counts("sessions", rates * factor)
        requests = counts.sum() * source.mean_requests
        if requests > 2 * limits.REQUESTS_A_DAY:
            raise InputError(
                f"team: a busy day drew about {requests:,.0f} requests, over twice the limit of "
                f"{limits.REQUESTS_A_DAY:,} for a mean day; lower between_days, between_people or people"
            )
        person = np.arange(team.people).repeat(counts)
        if not len(person):
            yield None
            continue
        begins = today.milliseconds("start", team.start, len(person)) % (DAY * 1000)
        yield Arrivals(source.sessions(today, len(person)), begins, person)


def _factors(streams: Streams, name: str, cv: float, count: int) -> Floats:
    """Draw factors with a mean of 1. That they are lognormal is assumed."""
    return streams.sample(name, Distribution("lognormal", mean=1, cv=cv), count)
