"""What a remedy is, and the rounding of the sizes that it gives."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

from sim.capacity.changes import Changes
from sim.capacity.formula import Formula
from sim.capacity.setup import Setup
from sim.problems.cases import Stalled


class Proposal(NamedTuple):
    """A remedy as the formula sizes it: the advice, and the formula for the set-up once that is taken."""

    advice: str
    formula: Formula
    loose: Changes = ()
    """The changes that are not in the formula's scenario, as they have no value or the residual was given."""


def _nothing(*case: object) -> tuple[()]:
    return ()


class Remedy(NamedTuple):
    """One way of mending a problem. It offers nothing in a case that it does not suit."""

    for_stall: Callable[[Stalled], Iterable[Changes]] = _nothing
    """Gives the changes that might end a stall, the mildest first."""
    for_room: Callable[[Setup, Formula], Iterable[Proposal]] = _nothing
    """Gives the proposals that might leave more room between compactions."""


def rounded_up(tokens: float) -> int:
    """Round a size up to one that a person would write."""
    return _step(tokens) * math.ceil(tokens / _step(tokens))


def rounded_down(tokens: float) -> int:
    """Round a size down to one that a person would write.

    >>> [rounded_down(size) for size in (150.5, 7_890, 123_456)]
    [150, 7800, 123000]
    """
    return _step(tokens) * math.floor(tokens / _step(tokens))


def _step(tokens: float) -> int:
    if tokens >= 10_000:
        return 1000
    return 100 if tokens >= 200 else 1


def whole_thousands(tokens: float) -> int:
    """Round a size down to thousands, and to no less than zero."""
    return max(0, int(tokens) // 1000 * 1000)
