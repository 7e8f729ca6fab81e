"""A sweep's cells, arranged for drawing."""

from typing import Any

import numpy as np

from sim.commands.sweep.sweep import Sweep
from sim.experiments.space import Point
from sim.page.curves import Scale, bands
from sim.results.statistics import Estimate, Values


def scales(found: Sweep) -> list[Scale]:
    """Return a scale for each key that a sweep varies."""
    made = []
    for axis in found.space.axes:
        values = list(axis.steps())
        numeric = all(type(value) in (int, float) for value in values)
        made.append(Scale(axis.key, sorted(values) if numeric else values, numeric))
    return made


def along(found: Sweep, name: str, scale: Scale, others: dict[str, Any]) -> Values:
    """Return a metric's mean, low and high along one key, with the others fixed; NaN where there is none."""
    points = _points(found, scale, others)
    return bands([found.finished.get(point, {}).get(name, Estimate()) for point in points])


def failing(found: Sweep, scale: Scale, others: dict[str, Any]) -> Values:
    """Say of each value of one key, with the others fixed, whether that setting fails a check."""
    return np.array([bool(found.failures_at.get(point)) for point in _points(found, scale, others)])


def _points(found: Sweep, scale: Scale, others: dict[str, Any]) -> list[Point]:
    return [tuple({**others, scale.key: value}[key] for key in found.space.keys) for value in scale.values]
