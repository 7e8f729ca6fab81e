"""Finding the change that ends a stall, by playing the stalled sessions again under each that might."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from sim.capacity.changes import Change, Changes
from sim.engines import processes
from sim.engines.assembled import State
from sim.engines.records import as_records
from sim.engines.runs import Script
from sim.errors import InputError
from sim.model.types import COMPLETED
from sim.problems.remedies.window import LARGER_WINDOW
from sim.results.diagnosis import Diagnosis, diagnose
from sim.runner.blocks import script_of
from sim.runner.cell import Cell, cells_of
from sim.scenario.loading import load
from sim.scenario.schema import Scenario

MOST_SESSIONS, MOST_REQUESTS = 20, 20_000
"""So many sessions are played again, or as many as make so many requests, but at least one."""
LONGEST_SESSION = 200_000
"""A session with more requests is not played again, and the likeliest change is named untried."""
MOST_STEPS = 3
"""How many remedies may be needed together."""


class Cure(NamedTuple):
    """Some changes, the number of sessions that they were tried on, and how many of those still stall."""

    changes: Changes
    tried_on: int
    left: int


class Played(NamedTuple):
    """How some sessions went under a scenario."""

    scenario: Scenario
    sessions: int
    """Those in which an agent of the kind in question stalled."""
    undone: int
    """The requests that those agents never sent."""
    states: list[State]

    @property
    def harm(self) -> tuple[int, int]:
        """How badly they went, as a key to sort by."""
        return self.sessions, self.undone


class Retrial:
    """Plays some runs of a cell again on SimPy, which alone can show the state of a subagent."""

    def __init__(self, scenario: Scenario, cell: Cell, runs: Sequence[int], *, of_subagents: bool) -> None:
        self.scenario, self.cell, self.of_subagents = scenario, cell, of_subagents
        afforded = max(1, int(MOST_REQUESTS / max(1, cell.source.mean_requests)))
        self.runs = runs[: min(MOST_SESSIONS, afforded)]
        self._scripts: dict[object, Script] = {}

    def play(self, changes: Changes, most: int = MOST_SESSIONS) -> Played | None:
        """Return how the runs go with some changes, or None if those are not allowed or over `most` stall."""
        overrides = [(change.key, change.value) for change in changes]
        try:
            scenario = load(self.scenario, [("runs", 1), *overrides])
            cell = cells_of([scenario])[0] if changes else self.cell
        except InputError:
            return None
        sessions, stalled = 0, list[processes.Agent]()
        for run in self.runs:
            agents = self._stalled_in(cell, run)
            if agents:
                sessions += 1
                stalled += agents
            if sessions > most:
                return None
        undone = sum(len(agent.requests.wait) - agent.state.row for agent in stalled)
        return Played(scenario, sessions, undone, [agent.state for agent in stalled])

    def is_cured_by(self, changes: Changes) -> bool:
        """Say whether none of the runs stalls with some changes."""
        return self.play(changes, most=0) is not None

    def _stalled_in(self, cell: Cell, run: int) -> list[processes.Agent]:
        """Play one run, and return its agents of the kind in question that stalled."""
        key = (cell.source, cell.chance, run)
        if key not in self._scripts:
            self._scripts[key] = script_of(cell, run)
        server = processes.Server()
        main = processes.main_thread(server, cell.policies, self._scripts[key], 0)
        planned = {row: [list(group) for group in groups] for row, groups in main.groups.items()}
        main.groups = {row: list(map(iter, groups)) for row, groups in planned.items()}
        server.env.run(until=server.env.process(main.live()))
        if not self.of_subagents:
            return [] if main.state.outcome == COMPLETED else [main]
        stalled = []
        for row, groups in planned.items():
            for agent in chain.from_iterable(groups):
                if agent.state.outcome != COMPLETED:
                    agent.state.position = main.requests.position[row - 1]  # its own is always in turn 1
                    stalled.append(agent)
        return stalled

    def in_own_keys(self, scenario: Scenario, options: Iterable[Changes]) -> list[Changes]:
        """Return some options in the keys of the kind of agent in question."""
        return _in_keys_of_subagents(scenario, options) if self.of_subagents else list(options)


def cure(retrial: Retrial, diagnosis: Diagnosis, named: Changes) -> Cure:
    """Return the first remedy under which none of the runs stalls, or else a few together, or else what helps most.

    What is already `named` for a commoner cause comes first, so that one page does not give a key two values.
    """
    count = len(retrial.runs)
    last_resorts = retrial.in_own_keys(retrial.scenario, LARGER_WINDOW.for_stall(diagnosis.stalled))
    is_too_long = retrial.cell.source.mean_requests > LONGEST_SESSION
    as_given = None if is_too_long else retrial.play(())
    if not as_given:
        guesses = _options(retrial, retrial.scenario, diagnosis) or last_resorts
        return Cure(guesses[0], tried_on=0, left=0)
    if named and retrial.is_cured_by(named):
        return Cure(named, count, left=0)
    best = _step_by_step(retrial, diagnosis, as_given)
    if best.changes and not best.left:
        return best
    on_top = [_merged(best.changes, changes) for changes in last_resorts]
    for changes in dict.fromkeys([*last_resorts, *on_top]):
        if retrial.is_cured_by(changes):
            return Cure(_needed(retrial, changes), count, left=0)
    return best if best.changes else Cure(last_resorts[-1], tried_on=0, left=0)


def _options(retrial: Retrial, scenario: Scenario, diagnosis: Diagnosis) -> list[Changes]:
    """Return what the catalogue offers for a diagnosis."""
    return retrial.in_own_keys(scenario, diagnosis.problem.changes_to_try(diagnosis.stalled))


def _step_by_step(retrial: Retrial, diagnosis: Diagnosis, now: Played) -> Cure:
    """Take the remedy that helps most and diagnose what is left, until no run stalls or nothing helps."""
    count = len(retrial.runs)
    chosen: Changes = ()
    for _ in range(MOST_STEPS):
        options = [_merged(chosen, changes) for changes in _options(retrial, now.scenario, diagnosis)]
        # Most are ruled out by their first session, which is far cheaper than ranking them.
        for changes in options:
            if retrial.is_cured_by(changes):
                return Cure(_needed(retrial, changes), count, left=0)
        before = now
        for changes in options:
            played = retrial.play(changes)
            if played and played.harm < now.harm:
                now, chosen = played, changes
        if now is before:
            break
        states = as_records(State, now.states)
        diagnosis = diagnose(now.scenario, states, of_subagents=retrial.of_subagents)[0]
    return Cure(chosen, count, left=now.sessions)


def _merged(first: Changes, second: Changes) -> Changes:
    """Return both sets of changes as one.

    A key that both change keeps its first direction, which is from the value that the user has.
    """
    merged = {change.key: change for change in first}
    for change in second:
        merged[change.key] = merged.get(change.key, change)._replace(value=change.value)
    return tuple(merged.values())


def _needed(retrial: Retrial, changes: Changes) -> Changes:
    """Leave out each change that the others make needless."""
    needed = changes
    for doubted in changes:
        rest = tuple(change for change in needed if change != doubted)
        if rest and retrial.is_cured_by(rest):
            needed = rest
    return needed


def _in_keys_of_subagents(scenario: Scenario, options: Iterable[Changes]) -> list[Changes]:
    """Give a subagent's options its own keys, and put those first that leave the main thread as it is."""
    subagents = scenario.subagents
    assert subagents is not None
    own_keys = {}
    if subagents.window:
        own_keys["window"] = "subagents.window"
    if not subagents.fork:
        own_keys["base"] = "subagents.base"

    def renamed(change: Change) -> Change:
        return change._replace(key=own_keys.get(change.key, change.key))

    usual = [tuple(map(renamed, changes)) for changes in options]
    first: list[Changes] = []
    if not subagents.fork and subagents.base.average() > (subagents.window or scenario.window) / 2:
        first += [changes for changes in usual if changes[0].key == "subagents.base"]
    if subagents.window and subagents.window < scenario.window:
        first.append((Change("subagents.window", "raise", scenario.window),))
    if subagents.fork:
        usual.append((Change("subagents.fork", "set", False),))
    return list(dict.fromkeys([*first, *usual]))
