"""How far the turns to a compaction stray from their mean.

Turns are a renewal process: it takes over t turns to fill some room just when t turns add up to less than it.
Their sum is taken as the lognormal with its mean and variance, which is near both when t is 1 and when it is large.
"""

import math
from typing import NamedTuple

from sim.capacity.growth import Growth

TAIL = 0.05


class Range(NamedTuple):
    """The 5th and 95th percentiles of a number of turns. Nine cases in ten lie between them."""

    p5: float
    p95: float


def likely_turns(room: float, growth: Growth, *, room_variance: float = 0, midturn: bool = False) -> Range:
    """Return the likely range of the turns that it takes to fill some room.

    `midturn` says that the count starts inside a turn, as it does after a compaction.
    """
    # A count that starts inside a turn starts, more often than not, inside a large one.
    head_start = min(room / 2, growth.turn_variance / growth.per_turn / 2) if midturn else 0
    needed = room + growth.overshoot - head_start

    def filled_within(turns: float) -> float:
        whole, part = divmod(turns, 1)
        mean = turns * growth.per_turn
        # The room's own spread and the overshoot's count for less as the sum falls short of it.
        spread = (room_variance + growth.overshoot**2 / 2) / needed**2
        log_variance = math.log1p((whole + part**2) * growth.turn_variance / mean**2 + spread)
        distance = math.log(needed / mean) + log_variance / 2
        return math.erfc(distance / math.sqrt(2 * log_variance + 1e-18)) / 2

    def quantile(share: float) -> float:
        low, high = 0.0, 1.0
        while filled_within(high) < share:
            low, high = high, 2 * high
        for _ in range(30):
            middle = (low + high) / 2
            if filled_within(middle) < share:
                low = middle
            else:
                high = middle
        return round(high, 3)

    return Range(quantile(TAIL), quantile(1 - TAIL))
