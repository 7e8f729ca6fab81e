"""Finding the change that ends a stall, by playing the stalled sessions again under each that might."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from sim.capacity.changes import Change
from sim.engines import processes
from sim.engines.records import Records, as_records
from sim.engines.runs import Script
from sim.errors import InputError
from sim.model.state import State
from sim.model.types import COMPLETED
from sim.results.remedies import Remedy, Stalled, larger_windows, remedies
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

    changes: Remedy
    tried_on: int
    left: int


class Outcome(NamedTuple):
    """How some sessions went under a scenario."""

    scenario: Scenario
    sessions: int
    """Those in which an agent of the kind in question stalled."""
    undone: int
    """The requests that those agents never sent."""
    states: list[State]


class Retrial:
    """Plays some runs of a cell again on SimPy, which alone can show the state of a subagent."""

    def __init__(self, scenario: Scenario, cell: Cell, runs: Sequence[int], *, of_subagents: bool) -> None:
        self.scenario, self.cell, self.of_subagents = scenario, cell, of_subagents
        afforded = max(1, int(MOST_REQUESTS / max(1, cell.source.mean_requests)))
        self.runs = runs[: min(MOST_SESSIONS, afforded)]
        self._scripts: dict[object, Script] = {}

    def play(self, changes: Remedy, most: int = MOST_SESSIONS) -> Outcome | None:
        """Return how the runs go with some changes, or None if those are not allowed or over `most` stall."""
        try:
            scenario = load(self.scenario, [("runs", 1), *(change[:3:2] for change in changes)])
            cell = cells_of([scenario])[0] if changes else self.cell
        except InputError:
            return None
        sessions, stalled = 0, list[processes.Agent]()
        for run in self.runs:
            found = self._stalled_in(cell, run)
            sessions += bool(found)
            stalled += found
            if sessions > most:
                return None
        undone = sum(len(agent.requests.wait) - agent.state.row for agent in stalled)
        return Outcome(scenario, sessions, undone, [agent.state for agent in stalled])

    def _stalled_in(self, cell: Cell, run: int) -> list[processes.Agent]:
        if (key := (cell.source, cell.chance, run)) not in self._scripts:
            self._scripts[key] = script_of(cell, run)
        server = processes.Server()
        main = processes.main_thread(server, cell.policies, self._scripts[key], 0)
        planned = {row: [list(group) for group in groups] for row, groups in main.groups.items()}
        main.groups = {row: list(map(iter, groups)) for row, groups in planned.items()}
        server.env.run(until=server.env.process(main.live()))
        agents = [] if self.of_subagents else [main]
        for row, groups in planned.items() if self.of_subagents else ():
            for agent in (agent for group in groups for agent in group):
                agent.state.position = main.requests.position[row - 1]  # its own is always in turn 1
                agents.append(agent)
        return [agent for agent in agents if agent.state.outcome != COMPLETED]


def cure(
    retrial: Retrial, stalled: Stalled, diagnose: Callable[[Scenario, Records], Stalled], named: Remedy
) -> Cure:
    """Return the first remedy under which none of the runs stalls, or else a few together, or else what helps most.

    What is already `named` for a commoner cause comes first, so that one page does not give a key two values.
    """
    count, given = len(retrial.runs), retrial.scenario
    in_keys = _in_keys_of_subagents if retrial.of_subagents else lambda _, found: found
    last_resort = in_keys(given, list(larger_windows(stalled)))
    if retrial.cell.source.mean_requests > LONGEST_SESSION or not (now := retrial.play(())):
        return Cure([*in_keys(given, remedies(stalled)), *last_resort][0], 0, 0)
    if named and retrial.play(named, most=0):
        return Cure(named, count, 0)
    chosen: Remedy = ()
    for _ in range(MOST_STEPS):
        options = [_merged(chosen, remedy) for remedy in in_keys(now.scenario, remedies(stalled))]
        # Most are ruled out by their first session, which is far cheaper than ranking them.
        if whole := next((each for each in options if retrial.play(each, most=0)), None):
            return Cure(_needed(retrial, whole), count, 0)
        played = [(outcome, each) for each in options if (outcome := retrial.play(each))]
        best, option = min(played, key=lambda pair: pair[0][1:3], default=(now, chosen))
        if best[1:3] >= now[1:3]:
            break
        now, chosen = best, option
        stalled = diagnose(now.scenario, as_records(State, now.states))
    for option in dict.fromkeys([*last_resort, *(_merged(chosen, remedy) for remedy in last_resort)]):
        if retrial.play(option, most=0):
            return Cure(_needed(retrial, option), count, 0)
    return Cure(chosen, count, now.sessions) if chosen else Cure(last_resort[-1], 0, 0)


def _merged(first: Remedy, second: Remedy) -> Remedy:
    """A key that both change keeps its first direction, which is from the value that the user has."""
    merged = {change.key: change for change in first}
    for change in second:
        merged[change.key] = merged.get(change.key, change)._replace(value=change.value)
    return tuple(merged.values())


def _needed(retrial: Retrial, changes: Remedy) -> Remedy:
    """Leave out each change that the others make needless."""
    for change in changes:
        if (rest := tuple(each for each in changes if each != change)) and retrial.play(rest, most=0):
            changes = rest
    return changes


def _in_keys_of_subagents(scenario: Scenario, found: list[Remedy]) -> list[Remedy]:
    """Give a subagent's remedies its own keys, and put those first that leave the main thread as it is."""
    keys = scenario.subagents
    assert keys is not None
    names = {"window": "subagents.window"} if keys.window else {}
    names |= {} if keys.fork else {"base": "subagents.base"}

    def own() -> Iterator[Remedy]:
        if not keys.fork:
            yield from (each for each in renamed if each[0].key == "subagents.base" and is_large)
        if keys.window and keys.window < scenario.window:
            yield (Change("subagents.window", "raise", scenario.window),)

    renamed = [tuple(each._replace(key=names.get(each.key, each.key)) for each in remedy) for remedy in found]
    is_large = keys.base.average() > (keys.window or scenario.window) / 2
    unforked = [(Change("subagents.fork", "set", False),)] if keys.fork else []
    return list(dict.fromkeys([*own(), *renamed, *unforked]))
