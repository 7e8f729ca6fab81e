"""The metrics that a user names for an experiment."""

from collections.abc import Iterable, Sequence

from sim.errors import warn
from sim.experiments.space import Space
from sim.experiments.subject import subject_of
from sim.results.metrics import spent
from sim.scenario.schema import Scenario


def metrics_named(metrics: Iterable[str], scenario: Scenario) -> Sequence[str]:
    names = [metrics] if isinstance(metrics, str) else metrics
    return list(dict.fromkeys(subject_of(scenario).metric_named(name, "--metric") for name in names))


def measurable(metric: str, space: Space) -> str:
    """Put tokens in the place of a cost that has no price."""
    if metric != "cost_usd" or (instead := spent(space.billings)) == metric:
        return metric
    warn(f"a model has no price, so {instead} is used in the place of {metric}")
    return instead
