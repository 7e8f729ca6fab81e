"""How many days some logs stand for, so that a sum over them can be told by the month."""

from collections.abc import Iterable

import numpy as np

from sim.logs.pricing import DAY
from sim.results.statistics import Values

MONTH = 30
IDLE_DAYS = 14
"""Assumed. A longer gap is a time when the harness was not in use; a shorter one, such as a weekend, is part of use."""


def days_in_use(sessions: Iterable[Values]) -> float:
    """Count the days that the times of some sessions' requests span, less idle spells and stray times.

    Each spell of use counts as a day at least.
    """
    times = np.sort(np.concatenate([_without_strays(np.sort(ended[ended > 0])) for ended in sessions]))
    spells = np.split(times, np.flatnonzero(np.diff(times) > IDLE_DAYS * DAY) + 1)
    return max(1.0, sum(max(1.0, float(np.ptp(spell)) / DAY) for spell in spells if len(spell) > 1))


def _without_strays(times: Values) -> Values:
    """Drop the times that are over a day from the rest of a session whose other requests are closer than that."""
    near = np.diff(times) <= DAY
    return times[np.append(near, False) | np.append(False, near)] if near.any() else times
