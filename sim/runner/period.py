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
from sim.model.types import COMPLETED, NEVER, milliseconds
from sim.runner.cell import policies_of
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

TOKENS = ("input_tokens", "cache_write_tokens", "cache_read_tokens", "output_tokens")
WORK = ("sessions", "stalls", "subagents", "subagent_stalls", "added_tokens", "discarded_tokens")


class Period(NamedTuple):
    """What one team did in one run. Each array of three is for the requests, the input and the output."""

    totals: dict[str, float]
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
    keys, chance, limits = scenario.team, Chance.of(scenario), limits_of(scenario)
    assert keys is not None
    team = team_named(engine)(policies_of(scenario), *_queue_and_buckets(scenario), notes)
    costs, played = np.zeros((keys.people, keys.days)), 0
    totals = dict.fromkeys(("requests", *TOKENS, *WORK, "compactions", "elapsed_s"), 0.0)
    for arrivals in days_of(keys, source_of(scenario), scenario.seed, run) if days is None else days:
        if arrivals:
            begins, owners = arrivals.begins + played * DAY, arrivals.person * keys.days + played
            team.add(
                day_of(
                    arrivals.sessions, begins, owners, chance, Streams(scenario.seed, f"{run}/day/{played}")
                )
            )
        played += 1
        _add(team.play(played * DAY), totals, costs)
        if on_day:
            on_day()
        if team.tallies()[0]["longest_queue"] >= MOST_DAYS_OF_QUEUE * DAY:
            break
    _add(team.play(NEVER), totals, costs)

    queue, buckets, limiter = team.tallies()
    demand, most = np.reshape([limiter.demand, limiter.most_demand], (2, len(BUCKETS), MINUTES_A_DAY))
    cap_day = _cap_day(costs.sum(axis=0), limits.monthly_cap if limits else None)
    found = (queue["never_fit_calls"], queue["longest_queue"] >= DAY, cap_day)
    problems = tuple(name for name, is_found in zip(PERIOD_OUTCOMES[1:], found, strict=True) if is_found)
    totals |= {
        "cost_usd": costs.sum(),
        **{f"peak_{name}_per_minute": peak for name, peak in zip(BUCKETS, most.max(axis=1), strict=True)},
        **{name: queue[name] for name in ("calls", "throttled_calls", "never_fit_calls")},
        "throttled_share": queue["throttled_calls"] / max(1, queue["calls"]),
        "limit_wait_s": queue["wait"] / 1000,
        "longest_wait_s": queue["longest_wait"] / 1000,
        "days_played": played,
    }
    return Period(
        {name: float(total) for name, total in totals.items()},
        problems[0] if problems else PERIOD_OUTCOMES[0],
        problems,
        cap_day,
        buckets["largest_call"].copy(),
        demand / max(1, played),
        most,
        buckets["waited_for"].copy(),
        costs,
    )


def _queue_and_buckets(scenario: Scenario) -> tuple[Queue, list[Bucket]]:
    """Every bucket starts full."""
    if not (keys := limits_of(scenario)):
        return Queue(), [Bucket() for _ in BUCKETS]
    rates = [math.ceil(getattr(keys, name) or 0) for name in BUCKETS]
    sizes = [min(NEVER, rate * max(1, milliseconds(keys.burst))) for rate in rates]
    queue = Queue(keys.counts_reads, float(keys.output_weight), RESERVES.index(keys.reserves))
    return queue, [Bucket(rate, size, level=size) for rate, size in zip(rates, sizes, strict=True)]


def _add(ended: Ended, totals: dict[str, float], costs: Any) -> None:
    states, is_main = ended.states, ended.agents["parent"] == NO_PARENT
    bill = states["bill"]
    np.add.at(costs.ravel(), ended.agents["owner"], (bill["input_cost"] + bill["output_cost"]) / 1e6)
    for name in TOKENS:
        totals[name] += bill[name].sum()
    totals["requests"] += states["row"].sum() + states["counts"]["rework_requests"].sum()
    totals["compactions"] += states["counts"]["compactions"].sum()
    totals["sessions"] += is_main.sum()
    totals["stalls"] += (states["outcome"][is_main] != COMPLETED).sum()
    totals["subagents"] += (~is_main).sum()
    totals["subagent_stalls"] += (states["outcome"][~is_main] != COMPLETED).sum()
    totals["added_tokens"] += states["tokens"]["added"].sum()
    totals["discarded_tokens"] += sum(states["tokens"][way].sum() for way in ("cut", "cleared", "lost"))
    totals["elapsed_s"] = max(totals["elapsed_s"], states["elapsed"].max(initial=0) / 1000)


def _cap_day(daily: Floats, cap: float | None) -> int:
    for first in range(0, len(daily), DAYS_A_MONTH) if cap is not None else ():
        if (is_over := daily[first : first + DAYS_A_MONTH].cumsum() >= (cap or 0)).any():
            return first + int(is_over.argmax()) + 1
    return 0
