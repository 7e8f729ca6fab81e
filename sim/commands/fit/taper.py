"""How the size of a session's turns goes with their number.

The form was chosen on the public logs, where a turn's place in its session explains little more.
"""

from collections.abc import Sequence

import numpy as np
from scipy import optimize

from sim.commands.fit.shapes import rounded
from sim.results.statistics import Values
from sim.scenario.workload import LEAST_TAPER, MOST_TAPER
from sim.workload.generator import pace
from sim.workload.table import RequestTable

FEWEST_SESSIONS = 20


def taper_of(tables: Sequence[RequestTable]) -> float | None:
    """Fit `workload.taper` to the turns after the first, or return None if the sessions show none.

    It is a Poisson regression on the logarithm of the number of turns. That fits mean sizes, which set the cost,
    where least squares on their logarithms would fit the typical small turn.
    """
    longer = [table for table in tables if table.turns > 1]
    lengths = np.array([table.turns for table in longer])
    added = np.array([table.turn_sizes()[1:].sum() for table in longer], np.float64)
    if len(longer) < FEWEST_SESSIONS or not lengths.std() or not added.any():
        return None
    doublings = np.log2(lengths)

    def scores(taper: float) -> Values:
        """How hard each session pulls the taper up. They cancel at the best fit."""
        expected = (lengths - 1) * pace(lengths, taper)
        expected *= added.sum() / expected.sum()
        pulls: Values = (added - expected) * (doublings - np.average(doublings, weights=expected))
        return pulls

    best = optimize.minimize_scalar(
        lambda taper: abs(scores(taper).sum()), bounds=(LEAST_TAPER, MOST_TAPER)
    ).x
    # A session's turns are alike, so the standard error is judged by session. A term lowers a forecast's
    # squared error once it is larger than one of those.
    helps = abs(scores(1).sum()) > np.linalg.norm(scores(best))
    return rounded(best) if helps and rounded(best) != 1 else None


def untapered(tables: Sequence[RequestTable], taper: float) -> Values:
    """Return the turns after the first with the taper taken out of their spread, and their mean as it was."""
    sizes = np.concatenate([table.turn_sizes()[1:] for table in tables])
    lengths = np.array([table.turns for table in tables])
    usual = sizes / pace(lengths, taper).repeat(lengths - 1)
    rescaled: Values = usual * sizes.sum() / usual.sum()
    return rescaled
