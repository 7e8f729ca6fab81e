"""Telling when a winner is only the end of the values that were tried."""

from collections.abc import Container

from sim.errors import InputError
from sim.experiments.space import Axis, Point, Space
from sim.results.checks.failure import Failure
from sim.scenario.loading import load
from sim.scenario.values import assignments

FEWEST_VALUES = 3
"""Of two values, either is an end: that is a choice between them, and no range."""


def check_ends(space: Space, winner: Point, idle: Container[str] = ()) -> list[Failure]:
    """Check that a winner lies inside each range, or at the last value that its key can take.

    The keys in `idle` made no difference, so nothing is gained beyond their ends.
    """
    failures = []
    for index, axis in enumerate(space.axes):
        beyond = _beyond(axis, winner[index])
        if axis.key in idle or beyond is None:
            continue
        way, value = beyond
        try:
            load(space.scenario, space.layers((*winner[:index], value, *winner[index + 1 :])))
        except InputError:
            continue
        cause = f"{assignments({axis.key: winner[index]})} is the end of its range, so a {way} value may do better."
        failures.append(Failure("end_of_range", cause, withholds=False))
    return failures


def _beyond(axis: Axis, value: object) -> tuple[str, object] | None:
    """Return the way out of a range at whose end a value lies, and a value a little further that way."""
    if not axis.is_range:
        are_numbers = all(type(listed) in (int, float) for listed in axis.values)
        if len(axis.values) < FEWEST_VALUES or not are_numbers:
            return None
        is_whole = all(float(listed).is_integer() for listed in axis.values)
        axis = Axis(axis.key, (min(axis.values), max(axis.values)), is_range=True, whole=is_whole)
    low, high = axis.values
    step = 1 if axis.whole else (high - low) / 1000
    if value == axis.rounded(low):
        return "lower", axis.rounded(low - step)
    if value == axis.rounded(high):
        return "higher", axis.rounded(high + step)
    return None
