"""A chart's numbers as arrays, for the painters that use NumPy."""

import numpy as np
from numpy.typing import NDArray

from sim.page.chart import Intervals, Numbers


def floats(numbers: Numbers) -> NDArray[np.float64]:
    """Return numbers as an array, with NaN for None."""
    return np.array(numbers, np.float64)


def whiskers(centres: Numbers, intervals: Intervals) -> NDArray[np.float64]:
    """Return how far intervals reach below their centres, and how far above, as two rows."""
    below = floats(centres) - floats(intervals.low)
    above = floats(intervals.high) - floats(centres)
    return np.nan_to_num(np.abs([below, above]))
