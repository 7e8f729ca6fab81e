"""A subscriber's five-hour allowance in list-price dollars, as given or as their logs show it."""

from statistics import median
from typing import Any, NamedTuple

import numpy as np

from sim.logged.ledger import SAME_RESET, Ledger, is_of_block
from sim.results.statistics import Values

GIVEN, FROM_HITS, FROM_READINGS = "given", "limit_hits", "used_percent"

LONGEST_PAUSE = 600
"""Assumed: over a longer time between two readings, the rise may well be from use that the logs do not hold."""
FEWEST_POINTS = 10
"""Assumed: readings are whole percents, so a smaller rise says too little."""


class Allowance(NamedTuple):
    """What a subscriber can use in a block, and how that is known."""

    usd: float
    source: str
    blocks: int = 0
    """How many blocks it was learnt from."""
    least_usd: float | None = None
    most_usd: float | None = None
    """The least and the most that a single block showed, if several showed enough."""

    def to_dict(self) -> dict[str, Any]:
        """Return it as part of a JSON document."""
        return self._asdict()


def allowance_of(ledger: Ledger, given: float | None = None) -> Allowance | None:
    """Return the allowance that was `given`, or else that which the readings or the hits show, or else None.

    Readings come before hits, as they can leave out most of the use that the logs do not hold.
    """
    if given is not None:
        return Allowance(given, GIVEN)
    return _from_readings(ledger) or _from_hits(ledger)


def hit_times(ledger: Ledger) -> dict[int, float]:
    """Return when the five-hour limit was first hit, for each block in which it was."""
    times = [hit.time for hit in reversed(ledger.hits) if is_of_block(hit)]
    return dict(zip(ledger.block_of(times).tolist(), times, strict=True))


def spent_in(ledger: Ledger, block: int, until: float) -> float:
    """Return the dollars that a block had used by some time."""
    before, by_then = ledger.spent_by([np.nextafter(ledger.blocks.starts[block], -np.inf), until])
    return float(by_then - before)


def _from_hits(ledger: Ledger) -> Allowance | None:
    """Learn the allowance from what had been spent whenever the limit was hit."""
    by_hit = [spent_in(ledger, block, time) for block, time in hit_times(ledger).items()]
    spent = [dollars for dollars in by_hit if dollars]
    if not spent:
        return None
    return Allowance(median(spent), FROM_HITS, len(spent), *_ends(spent))


class Steps(NamedTuple):
    """From each reading to the next of the same block, while the logs were at work and the limit was not reached."""

    times: Values
    dollars: Values
    points: Values
    """The rise of `used_percent`."""


def steps_of(ledger: Ledger) -> Steps:
    """Set the cost of the calls between consecutive readings beside the rise that they show."""
    readings = [(reading.time, reading.used_percent, reading.resets_at) for reading in ledger.readings]
    times, used, resets = np.array(readings).reshape(-1, 3).T
    unpriced = np.append(0, np.isnan(ledger.calls["input_price"]).cumsum())
    # Where no time of reset is logged, only a fall shows one.
    same_block = np.where(resets[1:] > 0, abs(np.diff(resets)) <= SAME_RESET, np.diff(used) >= 0)
    kept = same_block & (np.diff(times) <= LONGEST_PAUSE) & (used[:-1] < 100)
    kept &= np.diff(unpriced[ledger.times.searchsorted(times, "right")]) == 0
    return Steps(times[1:][kept], np.diff(ledger.spent_by(times))[kept], np.diff(used)[kept])


def _from_readings(ledger: Ledger) -> Allowance | None:
    """Learn the allowance from how fast the readings rose with what was spent."""
    steps = steps_of(ledger)
    if steps.points.sum() < FEWEST_POINTS or not steps.dollars.any():
        return None
    blocks = ledger.block_of(steps.times)
    dollars, points = np.bincount(blocks, steps.dollars), np.bincount(blocks, steps.points)
    telling = points >= FEWEST_POINTS
    by_block = (100 * dollars[telling] / points[telling]).tolist()
    usd = float(100 * dollars.sum() / points.sum())
    return Allowance(usd, FROM_READINGS, int(np.count_nonzero(dollars)), *_ends(by_block))


def _ends(sample: list[float]) -> tuple[float | None, float | None]:
    """Return the least and the most of a sample, if it has several values."""
    return (min(sample), max(sample)) if len(sample) > 1 else (None, None)
