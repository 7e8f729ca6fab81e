"""Random quantities: how they are written, and their moments. Drawing them is `sim.workload.sampling`."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from functools import cache
from typing import Any

from sim.notation import limits, units
from sim.notation.fields import Kind, complain, dotted, gather, last, list_of, plain, report_unknown
from sim.notation.nodes import Node

# The keys that each family takes, beside `dist` and the bounds `min` and `max`.
FAMILIES = {
    "lognormal": ("mean", "median", "cv"),
    "gamma": ("mean", "cv"),
    "uniform": (),
    "exponential": ("mean",),
    "empirical": ("values", "weights"),
    "mixture": ("components",),
    "constant": ("mean",),
}
_GRID = 400


@dataclass(frozen=True)
class Distribution:
    """A random quantity, given by its family (`dist`) and that family's parameters.

    `min` and `max` move a draw that falls outside them to the bound.
    """

    dist: str = "constant"
    mean: float | None = None
    median: float | None = None
    cv: float | None = None
    min: float | None = None
    max: float | None = None
    values: tuple[float, ...] | None = None
    weights: tuple[float, ...] | None = None
    components: "tuple[Distribution, ...] | None" = None

    @property
    def is_constant(self) -> bool:
        """Whether this is a constant, or a lognormal or gamma with no spread."""
        return self.dist == "constant" or (self.dist in ("lognormal", "gamma") and not self.cv)

    @property
    def sigma(self) -> float:
        """The standard deviation of a lognormal's logarithm."""
        return math.sqrt(math.log1p((self.cv or 0) ** 2))

    @property
    def unbounded_mean(self) -> float:
        """The mean that the key `mean` or `median` gives, before the bounds apply; 0 with neither key."""
        if self.median is not None:
            return self.median * math.exp(self.sigma**2 / 2)
        return self.mean or 0.0

    @property
    def shares(self) -> list[float]:
        """The probability of each listed value or component. They are equal unless weights were given."""
        choices = self.values or self.components or ()
        weights = self.weights or [1.0 for _ in choices]
        total = sum(weights)
        return [weight / total for weight in weights]

    def bounded(self, value: float) -> float:
        """Return a value moved to the nearer bound, if it lies outside `min` and `max`."""
        return min(max(value, self.min or 0.0), math.inf if self.max is None else self.max)

    @cache  # noqa: B019 - a sweep asks again for each cell, and distributions are few and small
    def average(self) -> float:
        """Return the mean of the draws, bounds included.

        >>> Distribution("uniform", min=3000, max=5000).average()
        4000.0
        """
        if self.mean is not None and self.min is None and self.max is None:
            return float(self.mean)
        return self.expect(lambda value: value)

    def variance(self) -> float:
        """Return the variance of the draws, bounds included."""
        mean = self.average()
        return self.expect(lambda value: (value - mean) ** 2)

    def expect(self, function: Callable[[float], float]) -> float:
        """Return the mean of `function` over the draws.

        It sums over `points`, so that `sim calc` needs no NumPy.
        """
        return float(f"{math.fsum(share * function(value) for value, share in self.points()):.12g}")

    def points(self) -> list[tuple[float, float]]:
        """Return values with their probabilities: exact for a discrete family, a fine grid for the others."""
        points = list(self._weighted_values())
        total = math.fsum(weight for _, weight in points)
        return [(self.bounded(value), weight / total) for value, weight in points]

    def _weighted_values(self) -> Iterator[tuple[float, float]]:
        """Yield values before the bounds apply, each with a weight in proportion to its probability."""
        mean = self.unbounded_mean
        if self.is_constant:
            yield mean, 1.0
        elif self.dist == "uniform":
            yield from ((value, 1.0) for value in _midpoints(self.min or 0, self.max or 0))
        elif self.dist == "lognormal":
            sigma = self.sigma
            for z in _midpoints(-8, 8 + 2 * sigma):
                yield mean * math.exp(sigma * z - sigma**2 / 2), math.exp(-z * z / 2)
        elif self.dist in ("gamma", "exponential"):
            # Over u = log(x / mean) the density is proportional to exp(shape * (u - e^u)).
            shape = (self.cv or 1.0) ** -2
            reach = 9 / math.sqrt(shape)
            for u in _midpoints(-reach - 30 / shape, math.log1p(reach + 30 / shape), 5 * _GRID):
                yield mean * math.exp(u), math.exp(shape * (u - math.expm1(u)))
        elif self.values:
            yield from zip(self.values, self.shares, strict=True)
        else:
            for component, share in zip(self.components or (), self.shares, strict=True):
                yield from ((value, share * weight) for value, weight in component.points())

    def as_plain(self) -> Any:
        """Return the distribution as a scenario file would give it: a number or a mapping."""
        if self == constant(self.unbounded_mean):
            return plain(self.mean)
        given = {item.name: getattr(self, item.name) for item in fields(self)}
        written = {name: plain(value) for name, value in given.items() if value is not None}
        if self.components:
            components = []
            for weight, part in zip(written.pop("weights"), written["components"], strict=True):
                keys = part if isinstance(part, dict) else {"mean": part}
                components.append({"weight": weight, **keys})
            written["components"] = components
        return written


def constant(value: float) -> Distribution:
    """Return the distribution that always gives this value."""
    return Distribution(mean=value)


def _midpoints(low: float, high: float, steps: int = _GRID) -> Iterator[float]:
    """Yield the middle of each of so many equal steps from `low` to `high`."""
    return (low + (high - low) * (step + 0.5) / steps for step in range(steps))


def quantity(unit: units.Parser[float]) -> Kind:
    """Return a reader for a key that holds a constant or a distribution, in the given unit."""

    def kind(layers: list[Node], name: str, problems: list[str]) -> Distribution | None:
        before = len(problems)
        if isinstance(layers[-1].value, dict):
            distribution = _read(_merge(layers), layers[-1], unit, name, problems)
        else:
            distribution = constant(last(unit)(layers, name, problems))
        return distribution if len(problems) == before else None

    return kind


SIZE = quantity(units.size)
TIME = quantity(units.seconds)


def _merge(layers: list[Node]) -> dict[str, Node]:
    """Merge the layers of a distribution into one set of keys.

    A distribution written whole replaces the one below it; a part of one, such as its mean, changes it.
    """
    entries: dict[str, Node] = {}
    for layer in layers:
        if not isinstance(layer.value, dict):
            entries = {"mean": layer}
            continue
        keys = layer.value.keys()
        whole = "dist" in keys or ("cv" in keys and keys & {"mean", "median"})
        if whole and not layer.patch:
            entries = {}
        elif keys & {"mean", "median"}:
            entries = {key: node for key, node in entries.items() if key not in ("mean", "median")}
        entries |= layer.value
    return entries


def _read(
    entries: dict[str, Node], top: Node, unit: units.Parser[float], name: str, problems: list[str]
) -> Distribution | None:
    """Read a distribution from its merged keys, adding any mistakes to `problems`."""
    before = len(problems)
    kinds: dict[str, Kind] = {
        "dist": last(units.one_of(*FAMILIES)),
        **dict.fromkeys(("mean", "median", "min", "max"), last(unit)),
        "cv": last(units.number(limits.CV)),
        "values": list_of(last(unit)),
        "weights": list_of(last(units.weight)),
        "components": list_of(_component(unit)),
    }
    report_unknown(gather([top.holding(entries)]), kinds, name, problems)
    given = {
        key: kinds[key]([node], dotted(name, key), problems) for key, node in entries.items() if key in kinds
    }
    if len(problems) > before:
        return None
    if given.keys() == {"mean"}:
        given["dist"] = "constant"
    elif "dist" not in given:
        given = {"dist": "lognormal", "cv": 0.0, **given}
    family = given["dist"]
    takes = (*FAMILIES[family], "min", "max")
    for key in [key for key in given if key not in ("dist", *takes)]:
        complain(problems, entries[key], dotted(name, key), f"dist: {family} takes only {', '.join(takes)}")
    if "components" in given:
        given["weights"], given["components"] = zip(*given["components"], strict=True)
    distribution = Distribution(**given)
    if message := _what_is_missing(distribution):
        complain(problems, top, name, message)
    return distribution


def _component(unit: units.Parser[float]) -> Kind:
    """Return a reader for one component of a mixture, which gives its weight and its distribution."""

    def kind(layers: list[Node], name: str, problems: list[str]) -> tuple[float, Distribution | None]:
        weight = 1.0
        if written := layers[-1].get("weight"):
            weight = last(units.weight)([written], dotted(name, "weight"), problems)
        return weight, quantity(unit)([layers[-1].without("weight")], name, problems)

    return kind


def _what_is_missing(distribution: Distribution) -> str | None:
    """Say what a distribution lacks or has wrong, or return None if it can be drawn from."""
    if "mean" in FAMILIES[distribution.dist] and (distribution.mean is None) == (distribution.median is None):
        return "needs a mean (or, if lognormal, a median), such as {mean: 20K, cv: 0.5}"
    if "cv" in FAMILIES[distribution.dist] and distribution.cv is None:
        return f"dist: {distribution.dist} needs a cv, such as cv: 0.5"
    if distribution.dist == "uniform" and (distribution.min is None or distribution.max is None):
        return "dist: uniform needs min and max"
    if distribution.dist == "empirical" and not distribution.values:
        return "dist: empirical needs values, such as values: [1K, 2K, 8K]"
    if distribution.dist == "mixture" and not distribution.components:
        return "dist: mixture needs components, such as components: [{weight: 9, mean: 1K, cv: 1}, ...]"
    if distribution.values and distribution.weights and len(distribution.values) != len(distribution.weights):
        return "needs as many weights as values"
    if distribution.weights and not any(distribution.weights):
        return "needs a weight above 0"
    if distribution.min is not None and distribution.max is not None and distribution.min > distribution.max:
        return "min is above max"
    if distribution.cv and distribution.cv < 1e-6:
        return "cv is too small to draw; write 0 for a constant"
    return None
