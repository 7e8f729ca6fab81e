"""Sobol indices: the share of a metric's variance that each input explains, alone and with the others."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from sim.errors import InputError
from sim.experiments.space import Point, Space
from sim.experiments.subject import ALL_METRICS, SESSIONS
from sim.experiments.unmeasured import cure, how_often
from sim.results import long_form, metrics
from sim.results.checks import work
from sim.results.checks.failure import Failure, as_keys
from sim.results.stalls import Causes, causes_behind
from sim.results.statistics import RESAMPLES, Estimate, Values, bootstrap_interval
from sim.runner.tasks import Compute
from sim.scenario.billing import caveats
from sim.scenario.loading import load
from sim.scenario.schema import Scenario

MOST_POINTS = 100_000
MOST_NAMED = 4
IN_ORDER = {("policy.snip.target", 1), ("policy.snip.above", -1)}


class Index(NamedTuple):
    """The shares of a metric's variance that one input explains: alone (`first`) and with others (`total`)."""

    first: Estimate
    total: Estimate


@dataclass(frozen=True)
class Sensitivity:
    """The result of a sensitivity analysis: how much of a metric's variance each varied key explains."""

    space: Space
    metric: str
    engine: str
    samples: int
    indices: dict[str, Index]
    """By key, the largest total first."""
    points: list[Point]
    """Those of `design`, one sample after another."""
    outcomes: dict[Point, Estimate]
    """The metric at each of them."""
    shares: dict[Point, dict[str, Estimate]]
    """What the checks on the work read, at each of them that left any undone. The others have nothing."""
    same_sessions: bool

    @property
    def stalling(self) -> float:
        """The share of the points at which some session or subagent stalled, or some period failed."""
        return sum(bool(work.troubles(shares)) for shares in self.shares.values()) / len(self.shares)

    @cached_property
    def failures(self) -> list[Failure]:
        """The checks that the points fail taken together, so that a key may seem to matter for the work it stops."""
        if self.metric in work.MEASURES_OF_FAILURE:
            return []
        overall = {
            shortfall.metric: Estimate(fmean(work.share(shares, check) for shares in self.shares.values()))
            for check, shortfall in work.SHORTFALLS.items()
        }
        return work.demoted(work.check_work(overall), "Over the settings tried")

    @property
    def most_stalling(self) -> Point | None:
        """The point at which most sessions and subagents stall, if they do so often enough to fail a check."""
        if not any(failure.check in work.STALLS for failure in self.failures):
            return None
        return max(self.shares, key=lambda point: work.stalled(self.shares[point]))

    @cached_property
    def causes(self) -> Causes:
        """Why sessions and subagents stall at `most_stalling`, with the keys to change."""
        point = self.most_stalling
        assert point is not None
        return causes_behind(self.space.scenarios([point])[0], self.shares[point], self.engine)

    @property
    def values(self) -> Values:
        """The metric's mean at the points of the two independent samples."""
        return np.array([self.outcomes[point].mean for point in self.points[: 2 * self.samples]], np.float64)

    def to_dict(self) -> dict[str, Any]:
        """Return the document that `--json` prints."""
        worst = self.most_stalling
        return {
            "scenario": self.space.scenario.to_dict(),
            **caveats(self.space.billings),
            "engine": self.engine,
            "metric": self.metric,
            "samples": self.samples,
            "vary": {axis.key: list(axis.values) for axis in self.space.axes},
            **as_keys(self.failures),
            "stalling": self.stalling,
            "most_stalling": worst and {"values": self.space.named(worst), **self.causes.to_dict()},
            "same_sessions": self.same_sessions,
            "indices": {key: metrics.as_plain(index._asdict()) for key, index in self.indices.items()},
        }

    def rows(self) -> Iterator[dict[str, Any]]:
        """Return a table row for each key, with its two indices."""
        return ({"key": key, **metrics.as_row(index._asdict())} for key, index in self.indices.items())

    def long_rows(self) -> Iterator[dict[str, Any]]:
        """Yield a table row for each key and index."""
        for key, index in self.indices.items():
            for order, estimate in index._asdict().items():
                yield from long_form.of_estimates({"key": key, "order": order}, {self.metric: estimate})

    def sample_rows(self) -> Iterator[dict[str, Any]]:
        """Yield a table row for each point of the design, with the metric there."""
        matrices = ["A", "B", *(f"AB:{key}" for key in self.space.keys)]
        for (matrix, sample), point in zip(product(matrices, range(self.samples)), self.points, strict=True):
            outcome = metrics.as_row({self.metric: self.outcomes[point]})
            yield {"matrix": matrix, "sample": sample, **self.space.labels(point), **outcome}


def design(inputs: int, samples: int, rng: np.random.Generator) -> Values:
    """Return the points of the unit cube at which to evaluate a function, by Saltelli's scheme.

    They are two samples, A and B, and then for each input, A with that input's column from B.
    """
    from scipy.stats import qmc

    a, b = np.hsplit(qmc.Sobol(2 * inputs, rng=rng).random(samples), 2)
    return np.stack([a, b, *(np.where(np.arange(inputs) == swapped, b, a) for swapped in range(inputs))])


def sobol_indices(values: Values, rng: np.random.Generator) -> list[Index]:
    """Estimate each input's Sobol indices from a function's values at the points of `design`.

    The estimators are those of Saltelli (2010) and Jansen. SciPy has the same ones, but its bootstrap takes
    no seed.
    """

    def estimate(sample: Values) -> Values:
        sample = sample - sample[:2].mean()
        a, b, mixed = sample[0], sample[1], sample[2:]
        effects = np.stack([(b * (mixed - a)).mean(axis=1), ((mixed - a) ** 2).mean(axis=1) / 2])
        effects /= sample[:2].var() if np.ptp(sample[:2]) > 0 else np.inf
        return effects

    samples = values.shape[1]
    found = estimate(values)
    again = np.stack([estimate(values[:, rng.integers(samples, size=samples)]) for _ in range(RESAMPLES)])
    return [
        Index(*(bootstrap_interval(found[order, index], again[:, order, index]) for order in (0, 1)))
        for index in range(len(values) - 2)
    ]


def analyse(space: Space, metric: str, samples: int, compute: Compute) -> Sensitivity:
    """Simulate points all over a space, and estimate how much of a metric's variance each key explains.

    Unless the workload is varied, every point meets the same sessions, so an idle input gets exactly 0.
    """
    inputs = len(space.axes)
    if samples < 8 or samples & (samples - 1) or samples * (inputs + 2) > MOST_POINTS:
        raise InputError(
            f"--samples: expected a power of two from 8 up, and samples × (keys + 2) within {MOST_POINTS:,}"
        )
    rng = np.random.default_rng(space.scenario.seed)
    shares = design(inputs, samples, rng).reshape(-1, inputs)
    space.check_size(list(map(space.at, shares[:samples].tolist())), len(shares))
    points = list(map(space.at, shares.tolist()))
    distinct = list(dict.fromkeys(points))
    subject = space.subject
    cells, outcomes, undone = subject.cells_of(space.scenarios(distinct)), {}, {}
    # A mean over compactions may have a figure only by the luck of a few runs, so its cure must serve every point.
    is_over_compactions = subject is SESSIONS and ALL_METRICS[metric].of_states is None
    cadences = {}
    for index, runs in subject.run_cells(cells, compute):
        outcomes[distinct[index]] = subject.linearise(runs, metric).estimate
        undone[distinct[index]] = subject.shares(runs) if subject.undone(runs).any() else {}
        if is_over_compactions or outcomes[distinct[index]].mean is None:
            cadences[distinct[index]] = metrics.summarise(runs, ("compactions", "stall_rate"))
    if unknown := [point for point in distinct if outcomes[point].mean is None]:
        often = {point: how_often(cadences[point]) for point in distinct if point in cadences}
        named = min(unknown, key=often.__getitem__)
        worst = min([named, *often], key=often.__getitem__)
        where = ", ".join(f"{key}={value}" for key, value in space.named(named).items())
        raise InputError(
            f"--metric {metric}: cannot be measured at {where if inputs <= MOST_NAMED else 'some settings'}, "
            f"because {cure(space.scenarios([worst])[0], cadences[worst], space.keys)}. "
            "--metric compactions can always be measured"
        )
    values = np.array([outcomes[point].mean for point in points], np.float64).reshape(-1, samples)
    indices = zip(space.keys, sobol_indices(values, rng), strict=True)
    ranked = dict(sorted(indices, key=lambda pair: -(pair[1].total.mean or 0)))
    return Sensitivity(
        space,
        metric,
        compute.engine,
        samples,
        ranked,
        points,
        outcomes,
        undone,
        len({cell.source for cell in cells}) == 1,
    )


def policy_constants(scenario: Scenario) -> dict[str, str]:
    """Return a range to vary, as `LOW:HIGH`, for every number of the policy that is not 0.

    It runs from half of the number to one and a half times it, as far as is legal.
    """

    def numbers(key: str, value: Any) -> Iterator[tuple[str, float]]:
        if isinstance(value, dict):
            for name, inner in value.items():
                if "dist" not in value or name in ("mean", "median"):
                    yield from numbers(f"{key}.{name}", inner)
        elif type(value) in (int, float) and value > 0:
            yield key, value

    def is_legal(key: str, value: float) -> bool:
        try:
            return load(scenario, {key: value}) is not None
        except InputError:
            return False

    def end(key: str, value: float, way: int) -> float:
        share = key.endswith(("share", "rate", "available"))
        found = float(f"{value * (1 + way / 2):.6g}")
        found = min(1, found) if share else math.ceil(found) if isinstance(value, int) else found
        # Of two keys that must stay in order, each keeps to its own value.
        return found if is_legal(key, found) and (key, way) not in IN_ORDER else value

    ranges = {
        key: (end(key, value, -1), end(key, value, 1))
        for section in ("policy", "params")
        for key, value in numbers(section, scenario.to_dict()[section])
    }
    return {key: f"{low:.15g}:{high:.15g}" for key, (low, high) in ranges.items() if low < high}
