"""Adding up the measures of replayed sessions."""

from typing import Any

import numpy as np

from sim.logged.replaying.batch import REPLAY_METRICS
from sim.logged.replaying.player import SessionMeasures

A_REQUEST = tuple(name for name, metric in REPLAY_METRICS.items() if metric.is_a_request)


def summed(outcome: SessionMeasures, sessions: Any = slice(None)) -> dict[str, Any]:
    """Add up each measure over the sessions. A cost with no price is None."""
    totals = {name: float(values[sessions].sum()) for name, values in outcome.items()}
    for name in totals.keys() & A_REQUEST:
        totals[name] /= max(1, totals["requests"])
    return {name: None if np.isnan(total) else total for name, total in totals.items()}
