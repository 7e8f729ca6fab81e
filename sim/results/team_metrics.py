"""The metrics of a team, for which a run is one team's whole period. They are defined in `runner/metric_table.py`."""

from collections.abc import Sequence

import numpy as np

from sim.results import statistics
from sim.results.checks.work import RARE
from sim.results.metrics import Metric
from sim.results.statistics import Estimate, Linearised, Values
from sim.runner.metric_table import PERIOD, Definition, metrics_of
from sim.runner.period import Period

_DEFINITIONS = metrics_of(PERIOD)
TEAM_METRICS = {name: Metric(metric.label, metric.unit) for name, metric in _DEFINITIONS.items()}
SHARES = {name: metric.share for name, metric in _DEFINITIONS.items() if metric.share}
"""The metrics that are one sum as a share of another."""
IF_UNSEEN = {"share": 0.01, "seconds": 60}
"""Assumed: the size, in a period that has it, of something that no period had. It sets the top of the interval."""


def _in_period(metric: Definition, period: Period) -> float:
    """Return a metric's value in one period."""
    if metric.share:
        return period.totals[metric.share.part] / max(1, period.totals[metric.share.whole])
    if metric.problems:
        return any(problem in period.problems for problem in metric.problems)
    return period.totals[metric.name]


def table(periods: Sequence[Period]) -> Values:
    """Return a record for each period, with a field for each metric."""
    fields = [(name, bool if metric.unit == "rate" else float) for name, metric in TEAM_METRICS.items()]
    records = [tuple(_in_period(metric, period) for metric in _DEFINITIONS.values()) for period in periods]
    return np.array(records, fields)


def stalling(periods: Values) -> Values:
    """Say of each period of a `table` whether it fails for a stall, of a session or a subagent.

    That takes stalls to be common in the whole table, since one in a short period may be luck.
    """
    fails: Values = np.zeros(len(periods), bool)
    for part, whole in (SHARES["stall_rate"], SHARES["subagent_stall_rate"]):
        if periods[part].sum() > RARE * periods[whole].sum():
            fails |= periods[part] > 0
    return fails


def column(periods: Values, name: str) -> Values:
    """Return a metric's value in each period of a `table`."""
    values: Values = periods[name]
    return values | stalling(periods) if name == "failure_rate" else values


def by_run(periods: Sequence[Period], name: str) -> Values:
    """Return a metric's value in each period."""
    return column(table(periods), name).astype(float)


def linearise(periods: Values, name: str) -> Linearised:
    """Estimate a metric from a `table`, with each period's pull on it. Percentiles are of single periods."""
    if name in SHARES and periods[SHARES[name].part].any():
        part, whole = SHARES[name]
        return statistics.share_of_sums(periods[part], periods[whole], if_unseen=1)
    values, unit = column(periods, name).astype(float), TEAM_METRICS[name].unit
    if np.isnan(values).any():  # the model has no price
        return Linearised(Estimate())
    pulls = (values - values.mean()) / len(values)
    if unit == "rate":
        return Linearised(statistics.share_of(values), pulls)
    # In most periods no call may wait, so any amount is treated as one that can be rare.
    estimate = statistics.count_of(values, IF_UNSEEN.get(unit, 1))
    if unit == "share" and estimate.high:
        estimate = estimate._replace(high=min(1.0, estimate.high))
    return Linearised(estimate, pulls)


def summarise(periods: Sequence[Period]) -> dict[str, Estimate]:
    """Return the estimate of each metric."""
    records = table(periods)
    return {name: linearise(records, name).estimate for name in TEAM_METRICS}
