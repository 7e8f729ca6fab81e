"""Estimates as text."""

import math
from typing import TYPE_CHECKING

from sim import text

if TYPE_CHECKING:
    from sim.results.statistics import Estimate


def with_interval(estimate: "Estimate", unit: str) -> str:
    """Format a mean and its interval for one cell of a table. Only an even interval is written with ±."""
    mean, low, high = estimate.mean, estimate.low, estimate.high
    if mean is None or low is None or high is None or low == high:
        return text.amount(mean, unit)
    if unit != "rate" and math.isclose(high - mean, mean - low, rel_tol=0.01):
        return f"{text.amount(mean, unit)} ±{text.amount(high - mean, unit)}"
    return f"{text.amount(mean, unit)} ({text.span(low, high, unit)})"


def interval_in_words(estimate: "Estimate", unit: str) -> str:
    """Put an estimate's 95% interval in words, or return an empty text if it has none."""
    span = text.span(estimate.low, estimate.high, unit)
    return f"95% interval {span}" if span else ""
