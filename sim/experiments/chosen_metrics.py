"""The metrics that a user names for an experiment."""

from collections.abc import Iterable, Sequence

from sim.errors import warn
from sim.experiments.space import Space
from sim.experiments.subject import subject_of
from sim.results.metrics import spent
from sim.scenario.schema import Scenario


def metrics_named(metrics: Iterable[str], scenario: Scenario) -> Sequence[str]:
    """Return the metrics of `--metric` as we write them, each once, or refuse one that the scenario lacks."""
    names = [metrics] if isinstance(metrics, str) else metrics
    return list(dict.fromkeys(subject_of(scenario).metric_named(name, "--metric") for name in names))


def measurable(metric: str, space: Space) -> str:
    """Return a metric, or tokens in the place of a cost that has no price."""
    if metric != "cost_usd":
        return metric
    instead = spent(space.billings)
    if instead != metric:
        warn(f"a model has no price, so {instead} is used in the place of {metric}")
    return instead
