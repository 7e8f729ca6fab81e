"""Playing one team for a whole period, a day at a time."""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from sim.engines.chance import Chance
from sim.engines.choice import team_named
from sim.engines.days import NO_PARENT, Ended, day_of
from sim.model.events import Note
from sim.model.limits import BUCKETS, MINUTE, MINUTES_A_DAY, RESERVES, Bucket, Queue
from sim.model.types import NEVER, milliseconds
from sim.runner.cell import policies_of
from sim.runner.metric_table import PERIOD, Served, metrics_of
from sim.scenario.limit_presets import limits_of
from sim.scenario.schema import Scenario
from sim.workload.sampling import Streams
from sim.workload.source import source_of
from sim.workload.table import Floats, Ints
from sim.workload.team import Arrivals, days_of

DAY = MINUTES_A_DAY * MINUTE
PERIOD_OUTCOMES = ("holds", "never_fits", "queue_grows", "spend_cap")
DAYS_A_MONTH = 21
"""Assumed. They are working days."""
MOST_DAYS_OF_QUEUE = 7
"""A queue that has not emptied for so long will not, and no more days are begun."""

_METRICS = metrics_of(PERIOD)
_OF_AGENTS = [metric for metric in _METRICS.values() if metric.of_states]
_FIRST_TOTALS = (
    *(
        "requests",
        "input_tokens",
        "cache_write_tokens",
        "cache_read_tokens",
        "output_tokens",
        "sessions",
        "stalls",
    ),
    *(
        "subagents",
        "subagent_stalls",
        "added_tokens",
        "discarded_tokens",
        "compactions",
        "elapsed_s",
        "cost_usd",
    ),
    *(
        "peak_requests_per_minute",
        "peak_input_per_minute",
        "peak_output_per_minute",
        "calls",
        "throttled_calls",
    ),
    *("never_fit_calls", "throttled_share", "limit_wait_s", "longest_wait_s", "days_played"),
)
"""The order of a period's totals, which are the columns of its row. Any others follow."""


class Period(NamedTuple):
    """What one team did in one run. Each array of three is for the requests, the input and the output."""

    totals: dict[str, float]
    """Each metric that is read from the agents or from the server."""
    outcome: str
    problems: tuple[str, ...]
    """All of `PERIOD_OUTCOMES` but the first that apply."""
    cap_day: int
    """The day, from 1, on which a month's cap is first reached, or 0."""
    largest_call: Ints
    mean_demand: Floats
    """By minute of the day, over the days."""
    most_demand: Ints
    waited_for: Ints
    """How many calls each bucket held up."""
    costs: Floats
    """By person and day, the dollars of the sessions that began then."""


def run_period(
    scenario: Scenario,
    run: int,
    engine: str,
    days: Iterable[Arrivals | None] | None = None,
    on_day: Callable[[], object] | None = None,
    notes: list[Note] | None = None,
) -> Period:
    """Play a scenario's team. Any `days` stand in for those that would be drawn, and `notes` is given the events."""
    keys, chance = scenario.team, Chance.of(scenario)
    assert keys is not None
    if days is None:
        days = days_of(keys, source_of(scenario), scenario.seed, run)
    team = team_named(engine)(policies_of(scenario), *_queue_and_buckets(scenario), notes)
    tally = _Tally(keys.people, keys.days)
    played = 0
    for arrivals in days:
        if arrivals:
            begins = arrivals.begins + played * DAY
            owners = arrivals.person * keys.days + played  # their places in the costs by person and day
            streams = Streams(scenario.seed, f"{run}/day/{played}")
            team.add(day_of(arrivals.sessions, begins, owners, chance, streams))
        played += 1
        tally.add(team.play(played * DAY))
        if on_day:
            on_day()
        queue, _, _ = team.tallies()
        if queue["longest_queue"] >= MOST_DAYS_OF_QUEUE * DAY:
            break
    tally.add(team.play(NEVER))

    queue, buckets, limiter = team.tallies()
    demand = np.reshape(limiter.demand, (len(BUCKETS), MINUTES_A_DAY))
    most_demand = np.reshape(limiter.most_demand, demand.shape)
    cap_day = _cap_day(scenario, daily_costs=tally.costs.sum(axis=0))
    problems = _problems(queue, cap_day)
    return Period(
        totals=tally.totals(Served(queue, peaks=most_demand.max(axis=1), days_played=played)),
        outcome=problems[0] if problems else "holds",
        problems=problems,
        cap_day=cap_day,
        largest_call=buckets["largest_call"].copy(),
        mean_demand=demand / max(1, played),
        most_demand=most_demand,
        waited_for=buckets["waited_for"].copy(),
        costs=tally.costs,
    )


class _Tally:
    """Adds up the agents of a period as they end, so that their states need not be kept."""

    def __init__(self, people: int, days: int) -> None:
        self.costs = np.zeros((people, days))
        self._amounts = {metric.name: 0.0 for metric in _OF_AGENTS}

    def add(self, ended: Ended) -> None:
        """Count the agents of some sessions that have ended."""
        np.add.at(self.costs.ravel(), ended.agents["owner"], _METRICS["cost_usd"].amounts(ended.states))
        is_main = ended.agents["parent"] == NO_PARENT
        for metric in _OF_AGENTS:
            amounts = metric.amounts(ended.states)
            if metric.agents != "all":
                amounts = amounts[is_main if metric.agents == "main" else ~is_main]
            if metric.is_largest:
                self._amounts[metric.name] = max(self._amounts[metric.name], amounts.max(initial=0))
            else:
                self._amounts[metric.name] += amounts.sum()

    def totals(self, served: Served) -> dict[str, float]:
        """Return the amounts of the agents, with the metrics that are read from the server."""
        of_server = {name: metric.of_server(served) for name, metric in _METRICS.items() if metric.of_server}
        in_order = dict.fromkeys(_FIRST_TOTALS, 0.0) | self._amounts | of_server
        return {name: float(total) for name, total in in_order.items()}


def _queue_and_buckets(scenario: Scenario) -> tuple[Queue, list[Bucket]]:
    """Return a scenario's limits as the server keeps them. Every bucket starts full."""
    keys = limits_of(scenario)
    if not keys:
        return Queue(), [Bucket() for _ in BUCKETS]
    buckets = []
    for name in BUCKETS:
        rate = math.ceil(getattr(keys, name) or 0)
        size = min(NEVER, rate * max(1, milliseconds(keys.burst)))
        buckets.append(Bucket(rate=rate, size=size, level=size))
    queue = Queue(
        counts_reads=keys.counts_reads,
        output_weight=float(keys.output_weight),
        reserves=RESERVES.index(keys.reserves),
    )
    return queue, buckets


def _problems(queue: Any, cap_day: int) -> tuple[str, ...]:
    """Name the outcomes that apply to a period, but for `holds`."""
    applies = {
        "never_fits": queue["never_fit_calls"] > 0,
        "queue_grows": queue["longest_queue"] >= DAY,
        "spend_cap": cap_day > 0,
    }
    return tuple(name for name in applies if applies[name])


def _cap_day(scenario: Scenario, daily_costs: Floats) -> int:
    """Return the day, from 1, on which a month's cap is first reached, or 0."""
    limits = limits_of(scenario)
    if limits is None or limits.monthly_cap is None:
        return 0
    for first in range(0, len(daily_costs), DAYS_A_MONTH):
        is_over = daily_costs[first : first + DAYS_A_MONTH].cumsum() >= limits.monthly_cap
        if is_over.any():
            return first + int(is_over.argmax()) + 1
    return 0
