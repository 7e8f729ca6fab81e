"""How often a subscriber would have used up the five-hour allowance, had their calls cost more or less."""

from typing import NamedTuple

import numpy as np

from sim.logged.allowance import GIVEN, Allowance, hit_times, spent_in
from sim.logged.ledger import Ledger
from sim.results.statistics import Values


class LockOuts(NamedTuple):
    """The blocks whose allowance ran out, and the hours for which that stopped the work."""

    blocks: int
    hours: float


def block_ratios(ledger: Ledger, by_call: Values) -> Values:
    """Return what each block's cost is multiplied by, if each call's is multiplied by its own ratio."""
    blocks, count = ledger.block_of(ledger.times), len(ledger.blocks.starts)
    before, after = (
        np.bincount(blocks, dollars, count) for dollars in (ledger.costs, ledger.costs * by_call)
    )
    ratios: Values = np.divide(after, before, out=np.ones(len(before)), where=before > 0)
    return ratios


def lock_outs(ledger: Ledger, allowance: Allowance, ratios: Values | None = None) -> LockOuts:
    """Count the lock-outs if the cost of each block were multiplied by its ratio.

    A log stops where its user was locked out, so the least saving would seem to avoid that. The work is therefore
    assumed to have gone on at the same pace until the reset. An allowance that was learnt gives way to what each
    block shows of its own, so that with no change the lock-outs are those that were logged.

    Nobody waits while credits pay for the work, or once a new turn has been answered.
    """
    hits, credited = hit_times(ledger), _credited_until(ledger)
    waits = []
    for block, (start, end) in enumerate(zip(*ledger.blocks, strict=True)):
        hit = hits.get(block)
        ran_out = _ran_out_at(ledger, block, allowance, hit, 1 if ratios is None else ratios[block])
        if ran_out < end:
            paid_until = credited.get(block, start)
            resumed = end if hit is None else min(end, _next_turn(ledger, max(hit, paid_until)))
            waits.append(max(0, resumed - max(ran_out, paid_until)))
    return LockOuts(len(waits), float(sum(waits)) / 3600)


def _ran_out_at(ledger: Ledger, block: int, allowance: Allowance, hit: float | None, ratio: float) -> float:
    """Return when a block's allowance would run out at `ratio` times its cost, or infinity if it would last.

    `hit` is when it did run out, if it did.
    """
    start, end = ledger.blocks.starts[block], ledger.blocks.ends[block]
    inside = slice(*ledger.times.searchsorted([start, end]))
    times, spent = ledger.times[inside], ledger.costs[inside].cumsum()
    total = spent[-1] if len(spent) else 0
    is_learnt, limit = allowance.source != GIVEN, allowance.usd
    if is_learnt:
        limit = max(limit, total) if hit is None else spent_in(ledger, block, hit)
    if hit is not None and not (total and limit):  # it was used up outside these logs
        return hit
    over = np.flatnonzero(spent * ratio > limit * (1 + 1e-9))
    if over.size:
        if hit is not None and is_learnt and ratio == 1:
            return hit
        return float(times[over[0]])
    if hit is not None and ratio:
        worked = max(hit, times[-1]) - start
        return float(start + worked * limit / (total * ratio))
    return np.inf


def _credited_until(ledger: Ledger) -> dict[int, float]:
    """Return until when credits would pay for more work in each block that had any. That is its end, if they lasted."""
    readings, ends = ledger.readings, ledger.blocks.ends
    until: dict[int, float] = {}
    for reading, block in zip(
        readings, ledger.block_of([reading.time for reading in readings]).tolist(), strict=True
    ):
        if reading.has_credits:
            until[block] = ends[block]
        elif block in until:
            until[block] = min(until[block], reading.time)
    return until


def _next_turn(ledger: Ledger, time: float) -> float:
    return float(ledger.turn_times[ledger.turn_times.searchsorted(time, "right")])
