"""Finding the round number at which a costly test first passes."""

import math
from bisect import bisect_left
from collections.abc import Callable

ROUND: list[int] = [
    *range(1, 100),
    *(digits * 10**power for power in range(1, 11) for digits in range(10, 100)),
]
"""The whole numbers that have at most two significant digits."""


def rounded_up(value: float) -> int:
    """Return the smallest round number that is at least this value.

    >>> rounded_up(0.2), rounded_up(1234)
    (1, 1300)
    """
    return ROUND[min(bisect_left(ROUND, value), len(ROUND) - 1)]


def first_passing(passes: Callable[[int], bool], guess: float, most: float = math.inf) -> int | None:
    """Return the first round number that passes a test which larger ones pass too, or None if `most` does not.

    It steps away from the guess in ever longer strides, and then bisects.

    >>> first_passing(lambda n: n >= 1234, guess=50), first_passing(lambda n: n >= 1234, 50, most=1000)
    (1300, None)
    """
    numbers = [number for number in ROUND if number < most]
    if most < math.inf:
        numbers.append(int(most))
    failed, passed = -1, len(numbers)
    value, stride = max(1.0, guess), 1.25
    while passed - failed > 1:
        index = min(max(bisect_left(numbers, value), failed + 1), passed - 1)
        if passes(numbers[index]):
            passed, value = index, numbers[index] / stride
        else:
            failed, value = index, numbers[index] * stride
        if failed >= 0 and passed < len(numbers):
            value = math.sqrt(numbers[failed] * numbers[passed])
        stride = min(stride**2, 10)
    return numbers[passed] if passed < len(numbers) else None
