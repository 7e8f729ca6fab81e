"""Why sessions and subagents stalled, and which keys to change."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim import text
from sim.capacity.changes import Change, as_json, clause, sentence
from sim.capacity.formula import refused_above, stalls_at
from sim.engines.records import Records, as_records
from sim.engines.runs import Runs
from sim.harnesses.known import harness_of
from sim.model.rework import MOST_CUT_SHORT
from sim.model.state import State
from sim.model.types import BLOCKED, COMPLETED, OUTCOMES, THRASHING, TOO_LONG
from sim.results.checks import work
from sim.results.checks.failure import Failure
from sim.results.checks.work import Estimates
from sim.results.cures import LONGEST_SESSION, MOST_SESSIONS, Cure, Retrial, cure
from sim.results.remedies import Stalled
from sim.runner.cell import Cell, cells_of
from sim.runner.tasks import Compute, run_all
from sim.scenario import derived
from sim.scenario.schema import Scenario

REQUESTS_TO_FIND = {"fast": 20_000_000, "simpy": 600_000}
"""The most that are simulated to find the stalls of a result that kept only their share."""

Mask = NDArray[np.bool_]


class Stall(NamedTuple):
    """One way in which some sessions or subagents stalled: how many did so, when, why, and what to change."""

    outcome: str
    cause: str
    share: float
    median_turn: float
    message: str
    """The cause and then the change, without the last full stop."""
    keys: tuple[Change, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """Return the stall as JSON."""
        return self._asdict() | {"keys": as_json(self.keys)}


def stalls(scenario: Scenario, cell: Cell, runs: Runs) -> list[Stall]:
    """Return the causes for which sessions stalled."""
    found, states = list[Stall](), runs.states
    for cause, why, these in _by_cause(scenario, states, is_fork=False):
        numbers = _first(cell, these, then=states["outcome"] == COMPLETED)
        retrial = Retrial(scenario, cell, numbers, of_subagents=False)
        found.append(
            _stall(retrial, Stalled(scenario, cause, states[these]), why, float(these.mean()), found)
        )
    return found


def subagent_stalls(scenario: Scenario, cell: Cell, runs: Runs) -> list[Stall]:
    """Return the causes for which subagents stalled. Their share is divided among those as in the first sessions."""
    counts = runs.states["subagents"]
    if not (scenario.subagents and counts["stalls"].any()) or cell.source.mean_requests > LONGEST_SESSION:
        return []
    numbers = _first(cell, counts["stalls"] > 0, then=counts["stalls"] == 0)
    retrial = Retrial(scenario, cell, numbers, of_subagents=True)
    if not (seen := retrial.play(())):
        return []
    own, states = derived.of_subagent(scenario), as_records(State, seen.states)
    share = counts["stalls"].sum() / counts["count"].sum()
    found = list[Stall]()
    given = {"subagents.window": scenario.subagents.window, "subagents.base": not scenario.subagents.fork}
    keys = [key for key, is_given in given.items() if is_given]
    for cause, why, these in _by_cause(own, states, is_fork=scenario.subagents.fork):
        if keys:
            why = f"with this {text.listed(keys)}, {why}"
        found.append(
            _stall(retrial, Stalled(own, cause, states[these]), why, float(share * these.mean()), found)
        )
    return found


class Causes(NamedTuple):
    """Why sessions and subagents stalled in an experiment or a team."""

    sessions: list[Stall]
    subagents: list[Stall]

    def to_dict(self) -> dict[str, Any]:
        """Return the causes as the keys that `sim run` has for them."""
        return {
            "stalls": [stall.to_dict() for stall in self.sessions],
            "subagent_stalls": [stall.to_dict() for stall in self.subagents],
        }

    def with_cures(self, failures: Iterable[Failure]) -> list[Failure]:
        """Add to each failure for stalls the change that ends the commonest of them."""
        by_check = {"stalls": self.sessions, "subagent_stalls": self.subagents}
        cures = {check: f" To mend that, {clause(ways[0].keys)}." for check, ways in by_check.items() if ways}
        return [failure._replace(cause=failure.cause + cures.get(failure.check, "")) for failure in failures]


def causes_behind(scenario: Scenario, metrics: Estimates, engine: str) -> Causes:
    """Return the causes of the stalls that an experiment or a team had, by simulating single sessions.

    Their shares are divided among the causes as in those sessions. If none of them stalls, there are no causes.
    """

    def behind(check: str, explain: Callable[[Scenario, Cell, Runs], list[Stall]]) -> list[Stall]:
        if not (share := work.share(metrics, check)):
            return []
        causes = explain(*_alone(scenario, math.ceil(MOST_SESSIONS / share), engine))
        whole = sum(stall.share for stall in causes)
        return [stall._replace(share=share * stall.share / whole) for stall in causes]

    return Causes(behind("stalls", stalls), behind("subagent_stalls", subagent_stalls))


def _alone(scenario: Scenario, sessions: int, engine: str) -> tuple[Scenario, Cell, Runs]:
    """Simulate so many sessions with no team, or as many as can be afforded."""
    alone = replace(scenario, team=None, limits=None, runs=1)
    (cell,) = cells_of([alone])
    afforded = max(1, int(REQUESTS_TO_FIND[engine] / max(1, cell.source.mean_requests)))
    cell = cell._replace(runs=range(min(afforded, sessions)))
    return alone, cell, run_all([cell], Compute(engine, jobs=1))[0]


def _first(cell: Cell, these: Mask, then: Mask) -> list[int]:
    """The runs that stalled, and then sound ones, which a change must not make stall in their place."""
    return [cell.runs[index] for mask in (these, then) for index in np.flatnonzero(mask)[:MOST_SESSIONS]]


def _stall(retrial: Retrial, stalled: Stalled, why: str, share: float, commoner: list[Stall]) -> Stall:
    diagnose = partial(_commonest, of_subagents=retrial.of_subagents)
    found = cure(retrial, stalled, diagnose, commoner[0].keys if commoner else ())
    said = [f"{why}.", sentence(found.changes), *_in_the_harness(retrial.scenario, found), _evidence(found)]
    outcome, turn = OUTCOMES[stalled.states["outcome"][0]], float(np.median(stalled.states["position"]))
    return Stall(outcome, stalled.cause, share, turn, " ".join(said), found.changes)


def _evidence(found: Cure) -> str:
    if not found.tried_on:
        return "That is a guess, which may not be enough"
    that = "that" if len(found.changes) == 1 else "those changes"
    if found.tried_on == 1:
        return f"Played again with {that}, the session {'stalls later' if found.left else 'has no stall'}"
    left = f"{found.left} still had" if found.left else "none had"
    return f"Of {found.tried_on} sessions played again with {that}, the stalled ones first, {left} a stall"


def _in_the_harness(scenario: Scenario, found: Cure) -> Iterator[str]:
    if not (harness := harness_of(scenario.policy.preset)) or scenario.policy.preset not in harness.presets:
        return
    for key, direction, value, _ in found.changes:
        if key == "max_output":
            advice = harness.how_to_limit_output(value)
        elif (key, direction) == ("window", "lower"):
            advice, _ = harness.how_to_set_window(value, scenario.window, scenario.model, ())
        else:
            continue
        which = f" That covers only {key}." * (len(found.changes) > 1)
        yield f"In {harness.title}, {advice[0].lower()}{advice[1:]}.{which}"


def _commonest(scenario: Scenario, states: Records, *, of_subagents: bool) -> Stalled:
    is_fork = bool(of_subagents and scenario.subagents and scenario.subagents.fork)
    own = derived.of_subagent(scenario) if of_subagents else scenario
    cause, _, these = _by_cause(own, states, is_fork=is_fork)[0]
    return Stalled(own, cause, states[these])


def _by_cause(scenario: Scenario, states: Records, *, is_fork: bool) -> list[tuple[str, str, Mask]]:
    """Split the agents that stalled by outcome and by the first cause that fits each, the largest group first."""
    outcomes, groups = states["outcome"], []
    unexplained = outcomes != COMPLETED
    for cause, fits, why in _causes(scenario, states, is_fork=is_fork):
        for outcome in np.unique(outcomes[unexplained & fits]):
            groups.append((cause, why, unexplained & fits & (outcomes == outcome)))
        unexplained &= ~fits
    return sorted(groups, key=lambda group: -group[2].sum())


def _causes(scenario: Scenario, s: Records, *, is_fork: bool) -> list[tuple[str, Mask, str]]:
    trigger, outcome = derived.lines(scenario).auto_compact, s["outcome"]
    acts = derived.compacts_automatically(scenario)
    large = s["base"] >= (trigger if acts else max(trigger, stalls_at(scenario)))
    base = np.median(s["base"][those]) if (those := large & (outcome != COMPLETED)).any() else 0
    failed = (s["counts"]["failed_compactions"] > 0) & ~s["attempt"]["has_succeeded"]
    by_chance = failed & (scenario.policy.summary.failure_rate > 0)
    reserved = (
        f", which keeps {text.tokens(derived.summary_reserve(scenario))} free for the summary"
        * scenario.server.reserves_output
    )
    refuses = f"the server refuses a context over {refused_above(scenario):,} tokens"
    if refused_above(scenario) < derived.input_limit(scenario):
        room, window = derived.room_for_output(scenario), derived.server_window(scenario)
        refuses += f" (its window of {text.tokens(window)}, less {text.tokens(room)} for the response)"
    if not acts:
        no_room = "and auto-compact is off"
    elif refused_above(scenario) < trigger:
        no_room = f"which comes before the trigger at {text.tokens(trigger)}"
    else:
        no_room = "and nothing made room in time"
    return [
        (
            "base_over_trigger",
            large,
            f"the base ({text.tokens(base)}) is over the trigger ({text.tokens(trigger)}), "
            "so no compaction can make room",
        ),
        (
            "inherited_history",
            (s["row"] == 0) & is_fork,
            "a fork starts with its parent's whole history, which it cannot compact, and that is too much "
            f"for a window of {text.tokens(scenario.window)}",
        ),
        (
            "refills_at_once",
            s["rework"]["cut_short"] >= MOST_CUT_SHORT,
            "after each compaction, the agent filled the window again before it had found its place",
        ),
        (
            "refills_at_once",
            outcome == THRASHING,
            "the context was full again within a few requests of each compaction",
        ),
        ("compaction_failed", by_chance, "attempts at compaction failed until the window was full"),
        ("compaction_failed", failed, f"the call for a summary was too long for the server{reserved}"),
        (
            "server_refused",
            (outcome == TOO_LONG) & s["attempt"]["has_succeeded"],
            f"{refuses}, and a compaction left more than that",
        ),
        ("server_refused", outcome == TOO_LONG, f"{refuses}, {no_room}"),
        (
            "no_room_after_compaction",
            (outcome == BLOCKED) & (s["attempt"]["has_succeeded"] | (s["contents"]["first"] == s["row"])),
            "even with no rounds held, the context is over the blocking line",
        ),
        (
            "blocks_before_trigger",
            (outcome == BLOCKED) & acts,
            "the context passed the blocking line before auto-compact could act, and compaction by hand is off",
        ),
        ("compaction_off", outcome == BLOCKED, "the window filled, and compaction is turned off"),
    ]
