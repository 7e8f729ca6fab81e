"""The metrics: each one's value in a run, and its estimate over many."""

from collections.abc import Callable, Iterable, Mapping
from typing import Literal, NamedTuple

import numpy as np

from sim.engines.runs import Runs
from sim.mechanisms import Tally
from sim.mechanisms.registry import LAYER_METRICS, OTHER_METRICS
from sim.model.types import COMPLETED, OUTCOMES
from sim.results import statistics
from sim.results.doubt import doubted
from sim.results.statistics import Estimate, Linearised, Values
from sim.scenario.billing import Billing

Unit = Literal["turns", "tokens", "count", "share", "rate", "usd", "seconds"]


class Metric(NamedTuple):
    """A result of a run: its label, its unit, and how it follows from the run's last state."""

    label: str
    unit: Unit
    of_states: Callable[[Values], Values] | None = None  # None for a mean over compactions


def _field(group: str, name: str) -> Callable[[Values], Values]:
    return lambda states: states[group][name]


def _of_mechanisms(tallies: Mapping[str, tuple[str, Tally]]) -> dict[str, Metric]:
    """Return the metrics that some mechanisms declare."""
    return {
        name: Metric(tally.label, tally.unit, _field(group, tally.field))
        for name, (group, tally) in tallies.items()
    }


def requests_sent(states: Values) -> Values:
    """Count each run's ordinary requests: those of the workload, and those of rework."""
    sent: Values = states["row"] + states["counts"]["rework_requests"]
    return sent


def _a_request(measure: str) -> Callable[[Values], Values]:
    return lambda states: states["measures"][measure] / np.maximum(requests_sent(states), 1)


def _a_request_of_work(measure: str) -> Callable[[Values], Values]:
    return lambda states: states["measures"][measure] / np.maximum(states["row"], 1)


def total_tokens(states: Values) -> Values:
    """Add up all that each run sent and received, side calls and subagents included."""
    total: Values = (
        states["bill"]["input_tokens"]
        + states["bill"]["cache_write_tokens"]
        + states["bill"]["cache_read_tokens"]
        + states["bill"]["output_tokens"]
        + states["subagents"]["tokens"]
    )
    return total


def _stalled_subagents(states: Values) -> tuple[Values, Values]:
    return states["subagents"]["stalls"], states["subagents"]["count"]


def _discarded_tokens(states: Values) -> tuple[Values, Values]:
    own, delegated = states["tokens"], states["subagents"]
    return own["cut"] + own["cleared"] + own["lost"] + delegated["discarded"], own["added"] + delegated[
        "added"
    ]


SHARES = {"subagent_stall_rate": _stalled_subagents, "discarded_share": _discarded_tokens}
"""The metrics that are one sum over all runs as a share of another, with the part and the whole in each run."""


def _share(name: str) -> Callable[[Values], Values]:
    def of_states(states: Values) -> Values:
        part, whole = SHARES[name](states)
        shares: Values = part / np.maximum(whole, 1)
        return shares

    return of_states


METRICS = {
    "first_compaction_turns": Metric("Turns to the first compaction", "turns"),
    "cycle_turns": Metric("Turns between compactions", "turns"),
    "residual_tokens": Metric("Left by compaction, above the base", "tokens"),
    "peak_context": Metric("Peak context", "tokens", _field("measures", "peak_context")),
    "mean_context": Metric("Mean context", "tokens", _a_request("context_sum")),
    "final_context": Metric("Final context", "tokens", lambda s: s["context"]),
    "requests": Metric("Requests", "count", requests_sent),
    "rework_requests": Metric(
        "Requests to find its place again", "count", _field("counts", "rework_requests")
    ),
    **_of_mechanisms(LAYER_METRICS),
    "compactions": Metric("Compactions", "count", _field("counts", "compactions")),
    "memory_compactions": Metric("From session memory", "count", _field("counts", "memory_compactions")),
    "summary_compactions": Metric(
        "By AI summary", "count", lambda s: s["counts"]["compactions"] - s["counts"]["memory_compactions"]
    ),
    "manual_compactions": Metric("Started by hand", "count", _field("counts", "manual_compactions")),
    "reactive_compactions": Metric(
        "Started by a request too long", "count", _field("counts", "reactive_compactions")
    ),
    "idle_compactions": Metric("Started by a break", "count", _field("counts", "idle_compactions")),
    "mid_turn_compactions": Metric(
        "Compactions in mid-turn", "count", _field("counts", "mid_turn_compactions")
    ),
    "failed_compactions": Metric("Failed compactions", "count", _field("counts", "failed_compactions")),
    "breaker_trips": Metric("Times that it gave up compacting", "count", _field("counts", "breaker_trips")),
    "summary_retries": Metric("Summary retries", "count", _field("counts", "summary_retries")),
    "escalations": Metric("Long responses asked for twice", "count", _field("counts", "escalations")),
    **_of_mechanisms(OTHER_METRICS),
    "stall_rate": Metric("Sessions that stall", "rate", lambda s: s["outcome"] != COMPLETED),
    "overflow_rate": Metric(
        "Sessions with a request too long", "rate", lambda s: s["counts"]["refusals"] > 0
    ),
    "verbatim_turns": Metric("Turns held word for word", "turns", _a_request_of_work("verbatim_turns_sum")),
    "verbatim_tokens": Metric("Tokens held word for word", "tokens", _a_request_of_work("verbatim_sum")),
    "summary_depth": Metric(
        "Times the first turn is summarised", "count", _field("measures", "summary_depth")
    ),
    "lost_tokens": Metric("Tokens lost with no summary", "tokens", _field("tokens", "lost")),
    "cleared_tokens": Metric("Tokens of results cleared", "tokens", _field("tokens", "cleared")),
    "cut_tokens": Metric("Tokens cut from large results", "tokens", _field("tokens", "cut")),
    "discarded_share": Metric("Share of tokens thrown away", "share", _share("discarded_share")),
    "beyond_effective": Metric("Requests over effective_context", "share", _a_request("requests_beyond")),
    "input_tokens": Metric("Uncached input", "tokens", _field("bill", "input_tokens")),
    "cache_write_tokens": Metric("Cache writes", "tokens", _field("bill", "cache_write_tokens")),
    "cache_read_tokens": Metric("Cache reads", "tokens", _field("bill", "cache_read_tokens")),
    "output_tokens": Metric("Output", "tokens", _field("bill", "output_tokens")),
    "computed_tokens": Metric(
        "Input computed afresh",
        "tokens",
        lambda s: s["bill"]["input_tokens"] + s["bill"]["cache_write_tokens"],
    ),
    "total_tokens": Metric("Tokens in all", "tokens", total_tokens),
    "cost_usd": Metric(
        "Cost",
        "usd",
        lambda s: (s["bill"]["input_cost"] + s["bill"]["output_cost"] + s["subagents"]["cost"]) / 1e6,
    ),
    "compaction_wait_s": Metric(
        "Waiting for compaction", "seconds", lambda s: s["measures"]["compaction_wait"] / 1000
    ),
    "elapsed_s": Metric("Time from start to end", "seconds", lambda s: s["elapsed"] / 1000),
    "subagents": Metric("Subagents", "count", _field("subagents", "count")),
    "subagent_requests": Metric("Subagents' requests", "count", _field("subagents", "requests")),
    "subagent_compactions": Metric("Subagents' compactions", "count", _field("subagents", "compactions")),
    "subagent_stalls": Metric("Subagents that stall", "count", _field("subagents", "stalls")),
    "subagent_stall_rate": Metric("Share of subagents that stall", "share", _share("subagent_stall_rate")),
    "subagent_cost_usd": Metric("Subagents' part of the cost", "usd", lambda s: s["subagents"]["cost"] / 1e6),
}
DISCARDED = ("lost_tokens", "cleared_tokens", "cut_tokens")
"""Amounts that can be 0 in most sessions, and large in a few."""


def spent(billings: Iterable[Billing]) -> str:
    """Name the metric by which these can be compared for what they use: dollars, or tokens if one has no price."""
    return "cost_usd" if all(each.is_priced for each in billings) else "total_tokens"


class Waits(NamedTuple):
    """Stretches between compactions, in turns. The end of its run cuts short one that is not `complete`."""

    lengths: Values
    complete: Values
    owners: Values


def waits(runs: Runs) -> dict[str, Waits]:
    """Return the waits for a first compaction, and those for later ones."""
    counts = runs.compactions
    ends = np.insert(runs.compacted_at, counts.cumsum(), runs.states["position"])
    owners = np.arange(len(counts)).repeat(counts + 1)
    first = np.diff(owners, prepend=-1) > 0
    complete = np.diff(owners, append=len(counts)) == 0
    # Rounded, so that equal waits tie whichever positions they lie between.
    lengths = np.where(first, ends, np.diff(ends, prepend=0)).round(9)
    return {
        "first_compaction_turns": Waits(lengths[first], complete[first], owners[first]),
        "cycle_turns": Waits(lengths[~first], complete[~first], owners[~first]),
    }


def by_run(runs: Runs, name: str) -> Values:
    """Return a metric's value in each run; NaN where the run has none."""
    states = runs.states
    if name in ("first_compaction_turns", "cycle_turns"):
        lengths, complete, owners = waits(runs)[name]
        totals, counts = (
            np.bincount(owners, column, len(states)) for column in (lengths * complete, complete)
        )
    elif name == "residual_tokens":
        totals, counts = states["measures"]["residual_sum"], states["counts"]["compactions"]
    else:
        of_states = METRICS[name].of_states
        assert of_states is not None
        return of_states(states)
    return np.where(counts > 0, totals / np.maximum(counts, 1), np.nan)


def linearise(runs: Runs, name: str) -> Linearised:
    """Return a metric's estimate, with each run's pull on it. The estimate says if it needs more runs."""
    states = runs.states
    if name in ("first_compaction_turns", "cycle_turns"):
        found = waits(runs)[name]
        finished = int(np.count_nonzero(np.bincount(found.owners[found.complete])))
        return doubted(statistics.censored_mean(*found, len(states)), finished)
    if name == "residual_tokens":
        residual = statistics.ratio_of(states["measures"]["residual_sum"], runs.compactions)
        return doubted(residual, int(np.count_nonzero(runs.compactions)))
    if name in SHARES:
        if_unseen = _whole_context(runs) if name == "discarded_share" else 1
        return statistics.share_of_sums(*SHARES[name](states), if_unseen)
    values, unit = np.ascontiguousarray(by_run(runs, name)), METRICS[name].unit
    if name == "cost_usd" and np.isnan(values).any():  # the model has no price
        return Linearised(Estimate(), None)
    pulls = (values - values.mean()) / len(values)
    if unit == "rate":
        return Linearised(statistics.share_of(values), pulls)
    estimate = statistics.mean_of(values)
    size = _size_if_unseen(runs, name)
    if size and (bounded := statistics.allow_for_rare(estimate, values, size)) != estimate:
        return Linearised(bounded, pulls)  # an exact bound holds however few the events are
    # Plain input is next to nothing until a summary finds the cache cold, and then it is the whole context.
    surprise = _whole_context(runs) if name == "input_tokens" else 0
    return doubted(Linearised(estimate, pulls), len(values), surprise)


def _size_if_unseen(runs: Runs, name: str) -> float:
    """Return the assumed size of an event that no run had, or 0 if the metric does not add up rare events."""
    if name in DISCARDED:
        return _whole_context(runs)
    if name == "compaction_wait_s" and not by_run(runs, name).any():
        return 60  # about one summary; once a run has waited, `doubted` has a mean to judge
    return 1 if METRICS[name].unit == "count" else 0


def _whole_context(runs: Runs) -> float:
    return float(runs.states["measures"]["peak_context"].mean())


def summarise(runs: Runs, names: Iterable[str] = METRICS) -> dict[str, Estimate]:
    """Return the estimate of each metric."""
    return {name: linearise(runs, name).estimate for name in names}


def outcomes(runs: Runs) -> dict[str, float]:
    """Return the share of runs that ended in each way."""
    counts = np.bincount(runs.states["outcome"], minlength=len(OUTCOMES))
    return {name: int(count) / len(runs.states) for name, count in zip(OUTCOMES, counts, strict=True)}


def as_plain(estimates: Mapping[str, Estimate]) -> dict[str, dict[str, float | None]]:
    """Return estimates as JSON."""
    return {name: estimate._asdict() for name, estimate in estimates.items()}


def as_row(estimates: Mapping[str, Estimate]) -> dict[str, float | None]:
    """Return a row of a tidy table: each mean, with the ends of its interval beside it."""
    return {
        name + suffix: value
        for name, estimate in estimates.items()
        for suffix, value in zip(("", "_low", "_high"), estimate, strict=False)
    }
