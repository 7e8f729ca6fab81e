"""Holding a simulated bill to the one in the logs."""

from sim.results.checks.failure import Failure

FAR_OFF = 0.15
"""Assumed. A model that misses the logged bill by more than this share does not describe those sessions."""


def check_replay(error: float | None) -> Failure | None:
    """Check a replay with no change, whose cost is off the logged one by this share.

    >>> check_replay(-0.15) is None, check_replay(0.2).withholds
    (True, True)
    """
    if error is None or abs(error) <= FAR_OFF:
        return None
    cause = (
        f"Replayed with no change, these sessions come out {_how_far(error)} their logged bill, "
        "so the model does not describe them."
    )
    return Failure("replay", cause, withholds=True)


def check_fit(logged: float | None, simulated: float | None) -> Failure | None:
    """Check that as many sessions of a fitted scenario cost what the logged ones did."""
    if not logged or simulated is None or abs(simulated / logged - 1) <= FAR_OFF:
        return None
    cause = f"The fitted scenario comes out {_how_far(simulated / logged - 1)} the logged bill, so do not budget by it."
    return Failure("fit", cause, withholds=False)


def check_measured(saved: float | None, before: float, after: float, *, forgets_more: bool) -> Failure | None:
    """Check the saving that a replay finds in a change, against the logged cost of a turn before and after it."""
    if saved is None or saved <= 0 or after < before:
        return None
    why = "the agent may be redoing what it forgot" if forgets_more else "the work may have changed"
    return Failure("measured", f"The logs show no such saving: {why}.", withholds=False)


def _how_far(error: float) -> str:
    side = "above" if error > 0 else "below"
    return f"{abs(error):.0%} {side}"
