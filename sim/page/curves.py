"""A sweep's cells, arranged for drawing."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sim.page.values import shown
from sim.results.statistics import Estimate, Values


def time_unit(longest: float) -> tuple[int, str]:
    """Return the seconds in the one unit that an axis of times is marked in, and its suffix.

    >>> time_unit(100), time_unit(500), time_unit(9000)
    ((1, 's'), (60, 'm'), (3600, 'h'))
    """
    return (3600, "h") if longest >= 7200 else (60, "m") if longest >= 120 else (1, "s")


class Scale(NamedTuple):
    """The values of a varied key, laid out along an axis of a figure.

    They stand at their size if all are numbers, and otherwise in their order.
    """

    key: str
    values: list[Any]
    numeric: bool

    @property
    def places(self) -> list[float]:
        """The position of each value on the axis."""
        return self.values if self.numeric else list(range(len(self.values)))

    @property
    def labels(self) -> list[str]:
        """The text to show for each value."""
        return [shown(self.key, value) for value in self.values]


def bands(estimates: Sequence[Estimate]) -> Values:
    """Return estimates as an array of three rows: means, lows and highs. What is unknown is NaN."""
    return np.array([estimate[:3] for estimate in estimates], np.float64).reshape(-1, 3).T


def whiskers(estimates: Sequence[Estimate]) -> Values:
    """Return the lengths of the estimates' error bars, below and above."""
    mean, low, high = bands(estimates)
    return np.nan_to_num(np.abs([mean - low, high - mean]))
