"""The calendar of a pilot group: when its day begins, which days it works, and which each person's logs cover."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from sim.errors import InputError
from sim.logs.pricing import DAY, day_of
from sim.results.statistics import Values

HOUR = 3600
LONGEST_SPAN = 3660
"""Days from the first session to the last."""

# These four are assumed.
QUIET_HOURS = 4
"""A session makes the hours this near to it less quiet."""
RESTING = 0.5
"""A day of the week with less than this share of the mean day's sessions is a weekend."""
MISSED_SESSIONS = 5
"""A lull is chance, and no day off, unless so many sessions were to be expected."""
UNLIKELY = 0.05

Flags = NDArray[np.bool_]


class Calendar(NamedTuple):
    """Who started how many sessions on each working day. The arrays are by person, and then by day."""

    counts: Values
    covered: Flags
    """Whether the person's logs cover the day."""
    totals: Values
    """All their sessions, with those on days off."""
    days_off: int


def quietest_hour(starts: Values) -> int:
    """Return the hour, in UTC, that is best for one day to end and the next to begin. Midnight wins a tie."""
    apart = np.abs((starts[:, None] / HOUR - np.arange(24) + 12) % 24 - 12)
    return int(np.maximum(QUIET_HOURS - apart, 0).sum(axis=0).argmin())


def calendar_of(starts: Sequence[Values]) -> Calendar:
    """Lay out the times at which each person started sessions, where days begin at whole multiples of 24 hours."""
    first, last = min(map(np.min, starts)) // DAY, max(map(np.max, starts)) // DAY
    if last - first >= LONGEST_SPAN:
        raise InputError(
            f"--team: these logs run from {day_of(first * DAY)} to {day_of(last * DAY)}, which is over ten "
            "years; choose a period with --since and --until"
        )
    days = int(last - first) + 1
    counts = np.array([np.bincount((times // DAY - first).astype(int), minlength=days) for times in starts])
    seen = _first_to_last(counts > 0)
    working = seen.any(axis=0) & ~_days_off(counts, seen)
    # Somebody who only ever worked on days off is given the next working day.
    active = counts[:, working] > 0
    for person in np.flatnonzero(~active.any(axis=1)):
        active[person, min(working[: seen[person].argmax()].sum(), working.sum() - 1)] = True
    return Calendar(
        counts=counts[:, working].astype(float),
        covered=_covered(active),
        totals=counts.sum(axis=1).astype(float),
        days_off=int((seen.any(axis=0) & ~working).sum()),
    )


def _first_to_last(active: Flags) -> Flags:
    """Mark each person's days from the first active one to the last."""
    between: Flags = (active.cumsum(axis=1) > 0) & (active[:, ::-1].cumsum(axis=1)[:, ::-1] > 0)
    return between


def _days_off(counts: NDArray[np.int64], seen: Flags) -> Flags:
    """Mark up to two quiet days of the week, and the dates on which several people all did nothing."""
    started, expected = counts.sum(axis=0), counts.sum(axis=1) / seen.sum(axis=1) @ seen
    weekday = np.arange(len(started)) % 7
    usual = np.bincount(weekday, expected, 7)
    load = np.where(usual >= MISSED_SESSIONS, np.bincount(weekday, started, 7) / np.maximum(usual, 1), 1)
    weekend = [day for day in np.argsort(load, kind="stable")[:2] if load[day] < RESTING]
    holidays = (started == 0) & (expected >= MISSED_SESSIONS) & (seen.sum(axis=0) > 1)
    off: Flags = np.isin(weekday, weekend) | holidays
    return off


def _covered(active: Flags) -> Flags:
    """Mark the days that each person's logs cover.

    From each person's first active day to their last, and on to either end if chance explains the gap.

    Otherwise a light user, whose first session is seldom on the first day, would seem heavier than they are.
    """
    covered = _first_to_last(active)
    for row, days in zip(covered, active.sum(axis=1), strict=True):
        span, before = int(row.sum()), int(row.argmax())
        for gap in (row[:before], row[before + span :]):
            # The chance that so many active days would all miss the gap
            ways = special.betaln(span + len(gap) - days + 1, days) - special.betaln(span - days + 1, days)
            gap[:] = np.exp(ways) > UNLIKELY
    return covered
