"""Taking the rework of logged compactions out of a workload, since a fitted scenario adds it after each of its own."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sim.logs.rebuild import Rebuilt
from sim.scenario.workload import USUAL_REWORK


class Work(NamedTuple):
    """The share of the tokens that was not rework: in first turns, in later ones, and in all."""

    first: float = 1
    later: float = 1
    whole: float = 1


ALL_WORK = Work()


def rework_in(threads: Sequence[Rebuilt]) -> int:
    """Return the requests that each compaction is taken to have cost.

    Logs do not mark them, so it is the usual figure, unless these threads have too few rounds to hold that many.
    """
    compactions = np.array([np.count_nonzero(thread.session.requests["compaction"]) for thread in threads])
    if not compactions.any():
        return USUAL_REWORK
    rounds = [np.count_nonzero(thread.table.is_round()) for thread in threads]
    return round(float(np.minimum(USUAL_REWORK * compactions, rounds).sum() / compactions.sum()))


def work_in(threads: Sequence[Rebuilt], rework: int) -> Work:
    """Return what is left of some threads' turns if each compaction cost so many requests of their usual size."""
    added, reworked = np.zeros((2, 2))
    for thread in threads:
        table, compacted = thread.table, thread.session.requests["compaction"] > 0
        answers = table.response + table.result
        for place, rows in enumerate((table.turn == 0, table.turn > 0)):
            assumed = rework * np.count_nonzero(compacted[rows]) * answers.mean()
            reworked[place] += min(assumed, answers[rows & table.is_round()].sum())
            added[place] += table.sizes[rows].sum()
    first, later = (1 - reworked / added.clip(1)).tolist()
    return Work(first, later, float(1 - reworked.sum() / max(1, added.sum())))
