"""The keys under `team` and `limits`: who starts sessions when, and the rate limits that they share."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sim.notation import limits, units
from sim.notation.distributions import Distribution, quantity
from sim.notation.fields import key, keys_of, plain, scalar

DAY = 86_400
"""Seconds from the start of one working day to the start of the next."""
RUNS = 20
"""How many runs a team has unless it is told. Each is a whole period."""
OFF = math.inf
"""A limit that was written `off`. Unlike one that was left out, it overrules the preset's."""


@dataclass(frozen=True)
class Team:
    """How many people work for how long, and how they differ. Each of their sessions is one of the scenario's."""

    people: int = scalar(units.count(1, limits.PEOPLE))
    days: int = scalar(units.count(1, limits.DAYS))
    sessions_per_day: float = scalar(units.positive(units.number(limits.SESSIONS_A_DAY)))
    start: Distribution = key(quantity(units.seconds))
    between_people: float = scalar(units.number(limits.TEAM_CV))
    between_days: float = scalar(units.number(limits.TEAM_CV))

    @property
    def is_scripted(self) -> bool:
        """Whether there is no spread, so that everyone starts `sessions_per_day` sessions on every day."""
        return not (self.between_people or self.between_days)

    def conflicts(self) -> Iterator[tuple[str, str]]:
        """Yield each key that cannot go with the others, and why."""
        if self.start.average() >= DAY:
            yield "start", "is the time from the start of the day, so it must be under 24h"

    def excess(self, requests_a_session: float, runs: int) -> Iterator[tuple[str, str]]:
        """Yield the first stated limit of size that the team is past, as a key and a message."""
        sessions = self.people * self.sessions_per_day
        a_day = sessions * requests_a_session
        sizes = (
            ("team", sessions, "sessions a day", limits.SESSIONS_A_DAY, "people or sessions_per_day"),
            ("team", a_day, "requests a day", limits.REQUESTS_A_DAY, "people, sessions_per_day or turns"),
            ("runs", runs, "runs of a whole period", limits.TEAM_RUNS, "runs"),
            (
                "team",
                self.people * self.days * runs,
                "person-days in all",
                limits.PERSON_DAYS,
                "days or runs",
            ),
            ("team", a_day * self.days * runs, "requests in all", limits.REQUESTS_A_SCENARIO, "days or runs"),
        )
        for name, size, what, limit, lower in sizes:
            if size > limit:
                yield name, f"asks for {size:,.0f} {what}, over a team's limit of {limit:,}; lower {lower}"
                return


def _limit(read: units.Parser[float]) -> Any:
    """Declare a key that holds a limit: a positive amount, or `OFF`."""
    checked = units.or_off(units.positive(read))
    return scalar(lambda value: checked(value) or OFF, optional=True)


@dataclass(frozen=True)
class LimitKeys:
    """The keys under `limits`, as they were written. One that is None follows the preset; see `limits_of`."""

    preset: str | None = scalar(units.or_off(lambda value: units.text(value).lower()), optional=True)
    requests: float | None = _limit(units.number(limits.TOKENS))
    input: float | None = _limit(units.size)
    output: float | None = _limit(units.size)
    monthly_cap: float | None = _limit(units.budget)
    burst: float | None = scalar(units.positive(units.seconds), optional=True)
    counts_reads: bool | None = scalar(units.switch, optional=True)
    output_weight: float | None = scalar(units.number(1000), optional=True)
    reserves: str | None = scalar(units.one_of("none", "until_done", "at_least"), optional=True)

    def given(self) -> dict[str, Any]:
        """Return the keys that were written. A limit that is off is None."""
        written = {item.name: getattr(self, item.name) for item in keys_of(LimitKeys)}
        return {name: None if value == OFF else value for name, value in written.items() if value is not None}

    def as_plain(self) -> dict[str, Any]:
        """Return the keys as a scenario file would give them."""
        return {name: plain(value) for name, value in self.given().items()}


@dataclass(frozen=True)
class Limits(LimitKeys):
    """The limits in force, with the preset's filled in. Rates are for a minute, and one that is None is off."""

    preset: str | None = None
    requests: float | None = None
    input: float | None = None
    output: float | None = None
    monthly_cap: float | None = None
    burst: float = 60
    counts_reads: bool = False
    output_weight: float = 0
    reserves: str = "none"

    def given(self) -> dict[str, Any]:
        """Return every key, since none is left to the preset."""
        return dict(vars(self))
