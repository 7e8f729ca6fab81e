"""How many runs would settle a limit that is too close to call."""

import math

from sim.experiments.requirements import Limit
from sim.experiments.subject import ALL_METRICS
from sim.notation import limits
from sim.results.doubt import MOST_MISSED, NEGLIGIBLE, Tentative
from sim.results.statistics import TAIL, Estimate

MARGIN = 2
"""Twice the runs that would just reach the bound settle it about four times in five: ((1.96 + 0.84) / 1.96)²."""


def runs_to_tell(limit: Limit, estimate: Estimate, runs: int) -> int | None:
    """Return about how many runs would bring the interval clear of the bound, if the mean stays where it is."""
    mean, low, high = estimate.mean or 0.0, estimate.low or 0.0, estimate.high or 0.0
    gap = abs(limit.bound - mean)
    reach = high - mean if limit.bound > mean else mean - low
    if gap == 0:
        needed = 0 if low == high else math.inf
    elif ALL_METRICS[limit.metric].unit == "rate" and mean in (0, 1):
        # Clopper and Pearson's bound, solved for the runs.
        needed = math.log(TAIL) / math.log1p(-gap) if gap < 1 else 0
    elif mean == 0:
        needed = runs * reach / gap  # the bound on what was never seen falls as 1 / runs
    else:
        needed = runs * MARGIN * (reach / gap) ** 2
    if isinstance(estimate, Tentative):
        needed = _allowing_for_rare_sessions(estimate, gap, runs, needed)
    needed = round(needed, 6)
    if needed > limits.RUNS:
        return None
    return _up_to_two_digits(max(runs + 1, math.ceil(needed)))


def _allowing_for_rare_sessions(estimate: Tentative, gap: float, runs: int, needed: float) -> float:
    """Raise the runs `needed` for an interval, so that the room left for rare sessions fits in the gap too.

    That room falls as 1 / runs, and is dropped once rare sessions could change the mean only a little.
    """
    mean, high = estimate.mean or 0.0, estimate.high or 0.0
    little = NEGLIGIBLE * mean
    dropped_at = max(
        (runs + 1) * estimate.margin / MOST_MISSED / little, runs * ((high - mean) / little) ** 2
    )
    spread = math.sqrt(needed / runs)
    room = estimate.margin / gap if gap else math.inf
    root = (spread + math.sqrt(spread * spread + 4 * room)) / 2  # of a quadratic in sqrt(runs)
    return min(runs * root * root, max(needed, dropped_at))


def _up_to_two_digits(count: int) -> int:
    """Round a count up to two significant digits."""
    step = int(10 ** max(0, len(str(count)) - 2))
    return math.ceil(count / step) * step
