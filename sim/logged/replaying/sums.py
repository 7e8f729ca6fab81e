"""Adding up the measures of replayed sessions."""

from typing import Any

import numpy as np

from sim.logged.replaying.player import SessionMeasures

A_REQUEST = ("verbatim_turns", "verbatim_tokens")


def summed(outcome: SessionMeasures, sessions: Any = slice(None)) -> dict[str, Any]:
    """Add up each measure over the sessions. A cost with no price is None."""
    totals = {name: float(values[sessions].sum()) for name, values in outcome.items()}
    return {
        name: None if np.isnan(total) else total / max(1, totals["requests"]) if name in A_REQUEST else total
        for name, total in totals.items()
    }
