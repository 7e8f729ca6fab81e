"""Sobol's method: where to evaluate a function, and what share of its variance each input explains."""

from typing import NamedTuple

import numpy as np

from sim.results.statistics import RESAMPLES, Estimate, Values, bootstrap_interval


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


def sobol_indices(values: Values, rng: np.random.Generator) -> list[Index]:
    """Estimate each input's Sobol indices from a function's values at the points of `design`.

    The estimators are those of Saltelli (2010) and Jansen. SciPy has the same ones, but its bootstrap takes
    no seed.
    """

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
