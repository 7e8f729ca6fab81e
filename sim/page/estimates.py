"""Estimates as text."""

import math
from typing import TYPE_CHECKING

from sim import text

if TYPE_CHECKING:
    from sim.results.statistics import Estimate


def with_interval(estimate: "Estimate", unit: str) -> str:
    """Format a mean and its interval for one cell of a table. Only an even interval is written with ±."""
    mean, low, high = (text.amount(value, unit) for value in estimate[:3])
    if (
        estimate.low is None
        or estimate.high is None
        or estimate.mean is None
        or estimate.low == estimate.high
    ):
        return mean
    above, below = estimate.high - estimate.mean, estimate.mean - estimate.low
    if unit != "rate" and math.isclose(above, below, rel_tol=0.01):
        return f"{mean} ±{text.amount(above, unit)}"
    return f"{mean} ({low} to {high})"
