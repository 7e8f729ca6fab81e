"""Working backwards from a wanted number of turns between compactions to the base or window that gives it."""

from bisect import bisect_left
from dataclasses import replace
from typing import NamedTuple

from sim.capacity.formula import Formula
from sim.notation import limits
from sim.notation.distributions import constant
from sim.scenario.base import Base


class Target(NamedTuple):
    """The largest base and the smallest window that give a wanted number of turns a cycle.

    Each is found with all else unchanged, except that the server's window follows the harness's. It is None
    where no size would do.
    """

    cycle_turns: float
    largest_base: int | None
    smallest_window: int | None


def target(formula: Formula, turns: float) -> Target:
    """Return the largest base and the smallest window that give this many turns a cycle."""
    scenario, sizes = formula.scenario, range(limits.TOKENS + 1)

    def is_enough(**changes: object) -> bool:
        changed = formula.of(replace(scenario, **changes))  # type: ignore[arg-type]
        return (changed.cadence.cycle_turns or 0) >= turns - 1e-9

    server = replace(scenario.server, window=None)
    base = bisect_left(sizes, True, key=lambda size: not is_enough(base=Base(constant(size)))) - 1
    window = bisect_left(sizes, True, key=lambda size: is_enough(window=size, server=server))
    return Target(
        cycle_turns=turns,
        largest_base=base if base in sizes else None,
        smallest_window=window if window in sizes else None,
    )
