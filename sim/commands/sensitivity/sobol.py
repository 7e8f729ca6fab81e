"""Sobol's method: where to evaluate a function, and what share of its variance each input explains."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.results.statistics import RESAMPLES, Estimate, Values, bootstrap_interval

FEWEST_SAMPLES = 8
MOST_LEFT_OUT = 0.1
"""Assumed: the share of samples that may be left out. They are lost where the function is extreme, not at random.

If they cut an end off the range of one of two equal inputs of a sum, its share falls from 50% to 47%.
"""


class Index(NamedTuple):
    """The shares of a metric's variance that one input explains: alone (`first`) and with others (`total`)."""

    first: Estimate
    total: Estimate


def design(inputs: int, samples: int, rng: np.random.Generator) -> Values:
    """Return the points of the unit cube at which to evaluate a function, by Saltelli's scheme.

    They are two samples, A and B, and then for each input, A with that input's column from B.
    """
    from scipy.stats import qmc

    a, b = np.hsplit(qmc.Sobol(2 * inputs, rng=rng).random(samples), 2)
    mixed = [np.where(np.arange(inputs) == swapped, b, a) for swapped in range(inputs)]
    return np.stack([a, b, *mixed])


def whole_samples(values: Values) -> NDArray[np.bool_]:
    """Say of each sample of `design` whether the function has a value, not NaN, at all of its points."""
    return np.asarray(~np.isnan(values).any(axis=0))


def are_enough(is_whole: NDArray[np.bool_]) -> bool:
    """Say whether the whole samples can stand for all of them."""
    return bool(is_whole.sum() >= FEWEST_SAMPLES and (~is_whole).mean() <= MOST_LEFT_OUT)


def decides_gaps(values: Values) -> list[bool]:
    """Say of each input whether changing it alone ever gives the function a value, or takes it away."""
    is_missing = np.isnan(values)
    return [bool((mixed != is_missing[0]).any()) for mixed in is_missing[2:]]


def sobol_indices(values: Values, rng: np.random.Generator) -> list[Index]:
    """Estimate each input's Sobol indices from a function's values at the points of `design`.

    The estimators are those of Saltelli (2010) and Jansen. SciPy has the same ones, but its bootstrap takes
    no seed. They pair the points of a sample, so one that lacks a value is left out whole, for every input.
    The indices are then those of the region in which the function has values.
    """
    values = values[:, whole_samples(values)]
    samples = values.shape[1]
    first, total = _effects(values)
    resampled = [_effects(values[:, rng.integers(samples, size=samples)]) for _ in range(RESAMPLES)]
    first_again, total_again = np.stack(resampled, axis=1)
    return [
        Index(
            first=bootstrap_interval(first[index], first_again[:, index]),
            total=bootstrap_interval(total[index], total_again[:, index]),
        )
        for index in range(len(first))
    ]


def _effects(values: Values) -> Values:
    """Return a row of the inputs' first-order indices, and a row of their total ones."""
    values = values - values[:2].mean()
    independent, mixed = values[:2], values[2:]
    a, b = independent
    first = (b * (mixed - a)).mean(axis=1)
    total = ((mixed - a) ** 2).mean(axis=1) / 2
    variance = independent.var() if np.ptp(independent) > 0 else np.inf
    effects: Values = np.stack([first, total]) / variance
    return effects
