"""Phrases that the pages on replayed logs share."""

from sim import text
from sim.logged.replaying.reconciling import Reconciled

MOST_ERROR = 9
"""An error beyond this share says only that the logs hold next to nothing to divide by."""
HALF_A_CENT = 0.005
LARGE_SHARE = 0.1
"""A page that leaves out more of the logged cost says so on its first screen."""
DIFFERENCES = {
    "orphans": "subagents whose session is not in these logs",
    "other_sessions": "sessions that are left out",
    "output": "output that the logs undercount",
    "summaries": "simulated summary calls",
    "error": "the simulation's error",
}


def describe_memory(after: float, before: float) -> str:
    """Say how a change moves the turns held word for word, or nothing if it does not show."""
    if f"{after:.1f}" == f"{before:.1f}":
        return ""
    return f"The agent would keep its last {after:.1f} turns word for word, instead of {before:.1f}."


def describe_error(error: float) -> str:
    """Say how a simulated amount stands to the logged one.

    >>> [describe_error(error) for error in (-0.02, 0, 2e12)]
    ['2% below', 'the same as', 'over 10 times']
    """
    if error > MOST_ERROR:
        return f"over {MOST_ERROR + 1} times"
    if abs(error) < 5e-5:
        return "the same as"
    side = "above" if error > 0 else "below"
    return f"{text.percent(abs(error))} {side}"


def describe_difference(reconciled: Reconciled) -> str:
    """Say why a total is not that of `sim logs`, or nothing if they agree to the cent."""
    added, taken_off = [], []
    for name, why in DIFFERENCES.items():
        amount = getattr(reconciled, name)
        if amount >= HALF_A_CENT:
            added.append(f"{text.dollars(amount)} for {why}")
        elif amount <= -HALF_A_CENT:
            taken_off.append(f"{text.dollars(-amount)} for {why}")
    sides = []
    if added:
        sides.append(f"adds {text.listed(added)}")
    if taken_off:
        sides.append(f"takes off {text.listed(taken_off)}")
    if not sides:
        return ""
    return f"`sim logs` gives {text.dollars(reconciled.logged)} in all; this page {'. It '.join(sides)}."
