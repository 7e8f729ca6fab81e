"""Taking the rework of logged compactions out of a workload, since a fitted scenario adds it after each of its own."""

from collections.abc import Sequence

import numpy as np

from sim.logs.rebuild import Rebuilt
from sim.scenario.workload import USUAL_REWORK
from sim.workload.table import RequestTable, make_table


def rework_in(threads: Sequence[Rebuilt]) -> int:
    """Return the requests that each compaction is taken to have cost.

    Logs do not mark them, so it is the usual figure, unless these threads have too few rounds to hold that many.
    """
    compactions = np.array([np.count_nonzero(thread.session.requests["compaction"]) for thread in threads])
    if not compactions.any():
        return USUAL_REWORK
    rounds = [np.count_nonzero(thread.table.is_round()) for thread in threads]
    return round(float(np.minimum(USUAL_REWORK * compactions, rounds).sum() / compactions.sum()))


def without_rework(thread: Rebuilt, rework: int) -> RequestTable:
    """Return a thread's workload less so many rounds for each compaction: the next ones, or else the last before it."""
    table = thread.table
    is_kept = np.ones(table.requests, np.bool_)
    for compacted in np.flatnonzero(thread.session.requests["compaction"]):
        rounds = np.flatnonzero(table.is_round() & is_kept)
        nearest = np.append(rounds[rounds >= compacted], rounds[rounds < compacted][::-1])
        is_kept[nearest[:rework]] = False
    if is_kept.all():
        return table
    kept = RequestTable._make(column[is_kept] for column in table)
    # A turn's prompt, and the wait for it, pass to the first of its requests that is left.
    starts, old_starts = kept.turn_starts(), table.turn_starts()
    kept.prompt[starts], kept.wait[starts] = table.prompt[old_starts], table.wait[old_starts]
    return make_table(
        starts,
        wait=kept.wait,
        prompt=kept.prompt,
        duration=kept.duration,
        response=kept.response,
        tool=kept.tool,
        result=kept.result,
    )
