"""The metrics of a team, for which a run is one team's whole period."""

from collections.abc import Sequence

import numpy as np

from sim.results import statistics
from sim.results.checks.work import RARE
from sim.results.metrics import METRICS, Metric
from sim.results.statistics import Estimate, Linearised, Values
from sim.runner.period import PERIOD_OUTCOMES, Period

_SUMS = ("cost_usd", "requests", "input_tokens", "cache_write_tokens", "cache_read_tokens", "output_tokens")
_TOKENS = _SUMS[2:]
PROBLEMS = {f"{outcome}_rate": outcome for outcome in PERIOD_OUTCOMES[1:]}
"""Each outcome but `holds`, by the metric that gives the share of periods to which it applies."""
TEAM_METRICS = {
    **{name: METRICS[name] for name in _SUMS},
    "total_tokens": METRICS["total_tokens"],
    "peak_requests_per_minute": Metric("Peak requests a minute", "count"),
    "peak_input_per_minute": Metric("Peak input a minute", "tokens"),
    "peak_output_per_minute": Metric("Peak output a minute", "tokens"),
    "throttled_share": Metric("Calls that wait", "share"),
    "limit_wait_s": Metric("Waiting for the limits", "seconds"),
    "longest_wait_s": Metric("Longest wait", "seconds"),
    "elapsed_s": METRICS["elapsed_s"],
    "sessions": Metric("Sessions", "count"),
    "calls": Metric("Calls", "count"),
    "throttled_calls": Metric("Calls that waited", "count"),
    "never_fit_calls": Metric("Calls that can never fit", "count"),
    "compactions": METRICS["compactions"],
    "stalls": Metric("Stalled sessions", "count"),
    "days_played": Metric("Days played", "count"),
    "stall_rate": Metric("Sessions that stall", "share"),
    **{name: METRICS[name] for name in ("subagents", "subagent_stalls", "subagent_stall_rate")},
    "added_tokens": Metric("Tokens added", "tokens"),
    "discarded_tokens": Metric("Tokens thrown away", "tokens"),
    "discarded_share": METRICS["discarded_share"],
    "never_fits_rate": Metric("Periods with a call that never fits", "rate"),
    "queue_grows_rate": Metric("Periods whose queue only grows", "rate"),
    "spend_cap_rate": Metric("Periods that reach the spend cap", "rate"),
    "failure_rate": Metric("Periods that fail", "rate"),
}
SHARES = {
    "stall_rate": ("stalls", "sessions"),
    "subagent_stall_rate": ("subagent_stalls", "subagents"),
    "discarded_share": ("discarded_tokens", "added_tokens"),
}
"""The metrics that are one sum as a share of another."""
IF_UNSEEN = {"share": 0.01, "seconds": 60}
"""Assumed: the size, in a period that has it, of something that no period had. It sets the top of the interval."""


def _values(period: Period) -> dict[str, float]:
    totals = period.totals
    return {
        **totals,
        "total_tokens": sum(totals[name] for name in _TOKENS),
        **{name: totals[part] / max(1, totals[whole]) for name, (part, whole) in SHARES.items()},
        **{name: outcome in period.problems for name, outcome in PROBLEMS.items()},
        "failure_rate": bool(period.problems),
    }


def table(periods: Sequence[Period]) -> Values:
    """Return a record for each period, with a field for each metric."""
    fields = [(name, bool if metric.unit == "rate" else float) for name, metric in TEAM_METRICS.items()]
    return np.array([tuple(each[name] for name in TEAM_METRICS) for each in map(_values, periods)], fields)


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
    if name in SHARES and periods[SHARES[name][0]].any():
        part, whole = SHARES[name]
        return statistics.share_of_sums(periods[part], periods[whole], if_unseen=1)
    values, unit = column(periods, name).astype(float), TEAM_METRICS[name].unit
    if np.isnan(values).any():  # the model has no price
        return Linearised(Estimate())
    # In most periods no call may wait, so any amount is treated as one that can be rare.
    estimate = (
        statistics.share_of(values) if unit == "rate" else statistics.count_of(values, IF_UNSEEN.get(unit, 1))
    )
    if unit == "share" and estimate.high:
        estimate = estimate._replace(high=min(1.0, estimate.high))
    return Linearised(estimate, (values - values.mean()) / len(values))


def summarise(periods: Sequence[Period]) -> dict[str, Estimate]:
    """Return the estimate of each metric."""
    records = table(periods)
    return {name: linearise(records, name).estimate for name in TEAM_METRICS}
