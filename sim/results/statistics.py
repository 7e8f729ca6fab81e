"""Estimates with their 95% intervals."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy  # which imports each of its parts only when that is used
from numpy.typing import NDArray

Values = NDArray[Any]

TAIL = 0.025
RESAMPLES = 1000
FEWEST_SESSIONS = 150
"""With fewer logged sessions, no interval that we tried covers 90% of the time. docs/validation.md has the table."""
FEWEST_AFFECTED = 20
"""So many of them must add something to a sum, or one that is seldom drawn may be most of it."""
MOST_UNSEEN = 0.05
"""A survival curve that ends above this has too much of its tail unseen to give a mean."""
FEWEST_AT_RISK, LEAST_FOLLOWED = 10, 0.1
"""It is taken to end where fewer waits are left than this, and less than this share was followed so far."""


class Estimate(NamedTuple):
    """A mean with its 95% interval, and percentiles of the values themselves. None where it cannot be told."""

    mean: float | None = None
    low: float | None = None
    high: float | None = None
    p5: float | None = None
    p50: float | None = None
    p95: float | None = None

    @property
    def needs_more_runs(self) -> bool:
        """Whether a few rare sessions could decide the mean, so that the interval may be too narrow."""
        return False

    def widened(self) -> "Estimate":
        """Return the estimate by which to judge a limit. If it needs more runs, its interval is wider."""
        return self


def around(mean: float, influence: Values, least: float = -math.inf) -> tuple[float | None, float | None]:
    """Return Student's 95% interval around a mean, from how far each independent run moves the estimate."""
    runs = len(influence)
    if runs < 2:
        return None, None
    standard_error = math.sqrt((influence**2).sum() * runs / (runs - 1))
    half = float(scipy.special.stdtrit(runs - 1, 1 - TAIL)) * standard_error
    return max(least, mean - half), mean + half


def percentiles(values: Values) -> list[float]:
    """Return the 5th, 50th and 95th percentiles of some values."""
    ordered = np.sort(values)  # np.percentile's overhead was most of the cost of summarising a sweep
    places = np.array([0.05, 0.5, 0.95]) * (len(values) - 1)
    return [float(value) for value in np.interp(places, np.arange(len(values)), ordered)]


def mean_of(values: Values, least: float = 0) -> Estimate:
    """Estimate the mean of independent values. The interval goes no lower than `least`."""
    if values.min() == values.max():  # exactly, with no rounding error from a sum
        same = float(values[0])
        bound = same if len(values) > 1 else None
        return Estimate(mean=same, low=bound, high=bound, p5=same, p50=same, p95=same)
    mean = float(values.mean())
    return Estimate(mean, *around(mean, (values - mean) / len(values), least), *percentiles(values))


def share_interval(hits: int, runs: int) -> tuple[float, float]:
    """Return Clopper and Pearson's exact 95% interval for a share.

    With no hit in n runs, the share is under about 3.7 / n.
    """
    low = float(scipy.special.betaincinv(hits, runs - hits + 1, TAIL)) if hits else 0.0
    high = float(scipy.special.betaincinv(hits + 1, runs - hits, 1 - TAIL)) if hits < runs else 1.0
    return low, high


def share_of(happened: Values) -> Estimate:
    """Estimate the share of runs in which something happened."""
    hits, runs = int(happened.sum()), len(happened)
    return Estimate(hits / runs, *share_interval(hits, runs), *percentiles(happened.astype(float)))


def count_of(counts: Values, if_unseen: float = 1) -> Estimate:
    """Estimate the mean of an amount that may be 0 in most runs."""
    return allow_for_rare(mean_of(counts), counts, if_unseen)


def allow_for_rare(estimate: Estimate, counts: Values, if_unseen: float) -> Estimate:
    """Widen Student's interval, which is too short for a rare event, to the exact bound.

    An event that was never seen is taken to be of the size `if_unseen`.
    """
    hits = int(np.count_nonzero(counts))
    if hits >= 30 or hits > len(counts) / 2:
        return estimate
    size = counts.sum() / hits if hits else if_unseen
    _, most_often = share_interval(hits, len(counts))
    return estimate._replace(high=max(estimate.high or 0, float(size * most_often)))


class Linearised(NamedTuple):
    """An estimate that is no plain mean, and each run's pull on it, from which differences can be paired."""

    estimate: Estimate
    influence: Values | None = None


def ratio_of(totals: Values, counts: Values) -> Linearised:
    """Estimate the mean of events that come several to a run, given each run's total and count."""
    if not counts.any():
        return Linearised(Estimate())
    mean = float(totals.sum() / counts.sum())
    influence = (totals - mean * counts) / counts.sum()
    has_any = counts > 0
    interval = around(mean, influence[has_any], least=0)
    return Linearised(Estimate(mean, *interval, *percentiles(totals[has_any] / counts[has_any])), influence)


def share_of_sums(parts: Values, wholes: Values, if_unseen: float) -> Linearised:
    """Estimate the share that some parts are of their wholes over all runs, where few runs may have any part."""
    if not wholes.any():
        return Linearised(mean_of(np.zeros(len(parts))), np.zeros(len(parts)))
    estimate, influence = ratio_of(parts, wholes)
    if estimate.high is not None:
        if_rare = (allow_for_rare(Estimate(), parts, if_unseen).high or 0) / float(wholes.mean())
        estimate = estimate._replace(high=min(1.0, max(estimate.high, if_rare)))
    return Linearised(estimate, influence)


class Survival(NamedTuple):
    """Kaplan and Meier's curve: the share still waiting after each time at which some wait ended."""

    times: Values
    waiting: Values
    at_risk: Values
    ended: Values

    def quantile(self, share: float) -> float | None:
        """Return the time by which this share of the waits has ended, or None if the curve stops short of it."""
        reached = np.flatnonzero(self.waiting <= 1 - share + 1e-9)
        return float(self.times[reached[0]]) if len(reached) else None


def survival(lengths: Values, complete: Values) -> Survival:
    """Build the Kaplan-Meier curve of some waits, of which those not `complete` were cut short."""
    times, ended = np.unique(lengths[complete], return_counts=True)
    at_risk = len(lengths) - np.sort(lengths).searchsorted(times)
    return Survival(times, np.cumprod(1 - ended / at_risk), at_risk, ended)


def censored_mean(lengths: Values, complete: Values, owners: Values, runs: int) -> Linearised:
    """Estimate the Kaplan-Meier mean of waits, of which those not `complete` were cut short.

    The waits of one run are alike (it has session memory or it has not), so the interval comes from the
    infinitesimal jackknife summed by run, and not from Greenwood's formula.
    """
    curve = survival(lengths, complete)
    # Where nearly all were cut short, one or two waits that happen to end would take the curve to 0.
    before = np.append(1, curve.waiting)
    thin = curve.at_risk < np.minimum(FEWEST_AT_RISK, LEAST_FOLLOWED * len(lengths) * before[:-1])
    if before[np.append(thin, True)].max() > MOST_UNSEEN:
        return Linearised(Estimate())
    areas = curve.waiting * np.diff(curve.times, append=lengths.max())
    mean = float(curve.times[0] + areas.sum())
    weight = areas[::-1].cumsum()[::-1] / np.maximum(curve.at_risk - curve.ended, 1)
    passed = curve.times.searchsorted(lengths, side="right")
    exposure = np.append(0, (weight * curve.ended / curve.at_risk).cumsum())[passed]
    influence = np.bincount(owners, exposure - complete * np.append(0, weight)[passed], runs)
    interval = around(mean, influence[np.bincount(owners, minlength=runs) > 0], 0)
    return Linearised(Estimate(mean, *interval, *map(curve.quantile, (0.05, 0.5, 0.95))), influence)


def paired(ours: Linearised, theirs: Linearised) -> Estimate:
    """Estimate the difference between two estimates made on the same sessions, whose luck cancels."""
    if ours.estimate.mean is None or theirs.estimate.mean is None:
        return Estimate()
    assert ours.influence is not None and theirs.influence is not None
    mean = ours.estimate.mean - theirs.estimate.mean
    return Estimate(mean, *around(mean, ours.influence - theirs.influence))


def paired_shares(ours: Values, theirs: Values) -> Estimate:
    """Estimate the difference between two shares of the same sessions.

    Only the sessions that differ tell; if none does, the interval still allows for some.
    """
    runs = len(ours)
    gained, lost = int((ours & ~theirs).sum()), int((~ours & theirs).sum())
    least_gained, most_gained = share_interval(gained, runs)
    least_lost, most_lost = share_interval(lost, runs)
    return Estimate((gained - lost) / runs, least_gained - most_lost, most_gained - least_lost)


def is_clear(difference: Estimate) -> bool:
    """Return whether a difference stands out from the noise: its interval leaves out 0."""
    if difference.low is None or difference.high is None:
        return False
    return difference.low > 1e-9 or difference.high < -1e-9


def bootstrap_interval(value: float, resampled: Values) -> Estimate:
    """Give a value the interval that holds the middle 95% of its resampled values, and the value itself."""
    low, high = np.quantile(resampled, [TAIL, 1 - TAIL])
    return Estimate(float(value), float(min(low, value)), float(max(high, value)))


def resampled_sums(count: int, seed: int) -> Callable[[Values], Values]:
    """Return a function that sums a value over each of many resamples of `count` things."""
    rng = np.random.default_rng(seed)
    times = rng.multinomial(count, np.full(count, 1 / count), RESAMPLES).astype(np.float64)
    return lambda values: times @ values


class OverSessions:
    """Sums over logged sessions. A sum is exact; its interval is a claim about as many other sessions like them.

    A few long sessions carry most of a sum, and a small sample seldom holds one, so there is no interval for fewer
    than `fewest`, or where few are affected. It is the symmetric bootstrap-t, and every sum uses the same draws.
    """

    def __init__(self, sessions: int, seed: int, fewest: int = FEWEST_SESSIONS) -> None:
        self._sum = resampled_sums(sessions, seed) if sessions >= fewest else None
        self._fewest_affected = min(fewest, FEWEST_AFFECTED)

    def total(self, values: Values) -> Estimate:
        """Estimate the sum of a value that each session has."""
        return self._around(float(values.sum()), values - values.mean(), values)

    def ratio(self, above: Values, below: Values) -> Estimate:
        """Estimate the ratio of two sums over the sessions."""
        if not below.any():
            return Estimate()
        ratio = float(above.sum() / below.sum())
        return self._around(ratio, (above - ratio * below) / below.sum(), above)

    def _around(self, value: float, influence: Values, added: Values) -> Estimate:
        """Give a value its interval, from each session's pull on it and what each session added."""
        if math.isnan(value):  # a cost with no price
            return Estimate()
        if self._sum is None or np.count_nonzero(np.abs(added) > 1e-9) < self._fewest_affected:
            return Estimate(value)
        spread = math.sqrt((influence**2).sum())
        if spread <= 1e-12 * abs(value):
            return Estimate(value, value, value)
        moved = self._sum(influence / spread)
        squares = self._sum((influence / spread) ** 2) - moved**2 / len(influence)
        # Where only two or three sessions differ from the rest, many draws hold none of them and so have no spread.
        distances = np.where(squares > 1e-12, np.abs(moved) / np.sqrt(squares.clip(1e-12)), np.inf)
        half = spread * float(np.quantile(distances, 1 - 2 * TAIL, method="higher"))
        return Estimate(value, value - half, value + half) if math.isfinite(half) else Estimate(value)
