"""The fast engine's scheduler, which resumes the agents of a run in the order of their calls.

Like `loop.py`, it is compiled. Numba cannot unpack a generator into a tuple, so some functions name every column.
"""

from collections.abc import MutableSequence, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sim.engines import loop
from sim.engines.days import NO_PARENT
from sim.engines.loop import Progress, Server
from sim.model import events, request, subagents
from sim.model.policy import Policy
from sim.model.state import State
from sim.model.types import NEVER, Draws, History, Requests


@dataclass(slots=True)
class Actor:
    """One agent of a run: where its columns are, whom it waits for, and how far it has got."""

    session: int  # its row of the draws
    start: int  # its rows of the table
    end: int
    slot: int  # where its history starts
    first_draw: int
    last_draw: int
    parent: int
    after_request: int
    group: int
    # Its subagents are the actors from `children` up to `last_child`. Those before `next_child` have been started.
    children: int
    next_child: int
    last_child: int
    running: int
    at: Progress
    state: State


Actors = Sequence[Actor]
Heap = MutableSequence[int]
"""The places of the actors that wait, by the time of their next call and then by their place."""


class PackedDraws(NamedTuple):
    """All the columns of draws in one array, which compiles much sooner than an array for each."""

    wholes: Any
    reals: Any  # the same bytes, for the columns of luck
    places: Any  # for main threads and for subagents, where each column starts, and how long its rows are


class Stage(NamedTuple):
    """All that the agents of a run are played from and on."""

    actors: Actors
    due: Heap
    policies: Sequence[Policy]  # the subagents', and then the main thread's by set-up
    table: Any
    draws: PackedDraws
    held: Any
    compacted_at: Any
    server: Server


def cast(actors: Actors, session: int, start: int, end: int, planned: Any, blank: State) -> None:
    """Set up a lone session's main thread as the first actor, with its subagents after it."""
    for number in range(len(planned) + 1):
        actor = actors[number]
        if number == 0:
            actor.start, actor.end, actor.parent = start, end, NO_PARENT
            actor.slot = actor.first_draw = 0
        else:
            plan = planned[number - 1]
            actor.start, actor.end, actor.parent = plan.start, plan.end, 0
            actor.after_request, actor.group = plan.after_request, plan.group
            actor.first_draw = plan.start - planned[0].start
            actor.slot = end - start + actor.first_draw
        actor.session, actor.last_draw = session, NEVER
        actor.children = actor.next_child = number + 1
        actor.last_child = actor.children + (len(planned) if number == 0 else 0)
        actor.state = blank
        actor.at.number = number
        actor.at.step = loop.WAIT
        actor.at.outcome = 0
        actor.at.now = 0


def play(stage: Stage, waiting: int, horizon: int) -> int:
    """Resume the first of the `waiting` actors in the heap, again and again, and return how many still wait.

    It stops when all are done, or have no call to send before the `horizon`.
    """
    actors, due = stage.actors, stage.due
    while waiting and actors[due[0]].at.now < horizon:
        place = due[0]
        waiting = _pop(actors, due, waiting)
        actor = actors[place]
        at, s, w, d = actor.at, actor.state, _requests_of(stage.table, actor), _draws_of(stage.draws, actor)
        if at.step == loop.WAIT:
            at.setup = w.setup[s.row]
        p = stage.policies[1 + at.setup if actor.parent == NO_PARENT else 0]
        if at.step == loop.DELEGATE:
            _join(actors, actor, w, stage.server)
        elif s.row == 0 and at.step == loop.WAIT and actor.parent == NO_PARENT:
            request.open_session(s, p, d, at.now)
        elif s.row == 0 and at.step == loop.WAIT:
            subagents.open_subagent(s, p, d, actors[actor.parent].state, at.now)
        at.delegates_after = (
            actors[actor.next_child].after_request if actor.next_child < actor.last_child else NEVER
        )

        # It need not stop for a call that would come out of the heap first anyway.
        until = actors[due[0]].at.now - (due[0] < place) if waiting else NEVER
        until = min(until, horizon - 1)
        loop.advance(at, s, p, _history_of(stage.held, stage.compacted_at, actor), w, d, stage.server, until)

        if at.step < loop.DELEGATE:
            waiting = push(actors, due, waiting, place)
        elif at.step == loop.DELEGATE:
            loop.note(at, s, w, stage.server, events.DELEGATE)
            waiting = _start_group(actors, due, actor, waiting)
        elif actor.parent != NO_PARENT:
            parent = actors[actor.parent]
            parent.running -= 1
            parent.at.now = max(parent.at.now, at.now)
            if parent.running == 0:
                waiting = push(actors, due, waiting, actor.parent)
    return waiting


def _start_group(actors: Actors, due: Heap, actor: Actor, waiting: int) -> int:
    actor.children = actor.next_child
    group = actors[actor.children].group
    while actor.next_child < actor.last_child and actors[actor.next_child].group == group:
        actors[actor.next_child].at.now = actor.at.now
        waiting = push(actors, due, waiting, actor.next_child)
        actor.next_child += 1
    actor.running = actor.next_child - actor.children
    return waiting


def _join(actors: Actors, actor: Actor, w: Requests, server: Server) -> None:
    loop.pass_time(actor.at, actor.state, w, server, 0)
    for child in range(actor.children, actor.next_child):
        subagents.take_report(actor.state, actors[child].state)
    loop.note(actor.at, actor.state, w, server, events.JOIN)
    actor.at.step = loop.NEXT


def _is_sooner(actors: Actors, one: int, other: int) -> bool:
    ours, theirs = actors[one].at.now, actors[other].at.now
    return ours < theirs or (ours == theirs and one < other)


def push(actors: Actors, due: Heap, waiting: int, actor: int) -> int:
    """Put an actor into the heap, and return the heap's new size. `heapq` would need a list, and so allocation."""
    place = waiting
    while place > 0 and _is_sooner(actors, actor, due[(place - 1) >> 1]):
        due[place] = due[(place - 1) >> 1]
        place = (place - 1) >> 1
    due[place] = actor
    return waiting + 1


def _pop(actors: Actors, due: Heap, waiting: int) -> int:
    left, place = waiting - 1, 0
    while 2 * place + 1 < left:
        child = 2 * place + 1
        if child + 1 < left and _is_sooner(actors, due[child + 1], due[child]):
            child += 1
        if not _is_sooner(actors, due[child], due[left]):
            break
        due[place] = due[child]
        place = child
    due[place] = due[left]
    return left


def _requests_of(t: Any, actor: Actor) -> Requests:
    at = slice(actor.start, actor.end)
    return Requests(
        t[0][at], t[1][at], t[2][at], t[3][at], t[4][at], t[5][at],
        t[6][at], t[7][at], t[8][at], t[9][at], t[10][at], t[11][at],
    )  # fmt: skip


def _history_of(held: Any, compacted_at: Any, actor: Actor) -> History:
    at = slice(actor.slot, None)
    return History(
        held[0][at], held[1][at], held[2][at], held[3][at], held[4][at], held[5][at], held[6][at], held[7][at],
        compacted_at[2 * actor.slot :],  # a compaction in the wait before each request, and one after it
    )  # fmt: skip


def _draws_of(draws: PackedDraws, a: Actor) -> Draws:
    wholes, reals, at = draws.wholes, draws.reals, draws.places[0 if a.parent == NO_PARENT else 1]
    return Draws(
        _own(wholes, at[0], a)[0], _own(wholes, at[1], a)[0], _own(wholes, at[2], a)[0],
        _own(reals, at[3], a)[0], _own(reals, at[4], a)[0], _own(reals, at[5], a)[0],
        _own(reals, at[6], a)[0], _own(wholes, at[7], a)[0], _own(wholes, at[8], a)[0],
        _own(wholes, at[9], a)[0], _own(wholes, at[10], a)[0], _own(wholes, at[11], a)[0],
        _own(wholes, at[12], a)[0], _own(wholes, at[13], a)[0], _own(wholes, at[14], a)[0],
        _own(wholes, at[15], a)[0], _own(wholes, at[16], a)[0], _own(wholes, at[17], a)[0],
    )  # fmt: skip


def _own(numbers: Any, place: Any, actor: Actor) -> tuple[Any]:
    """An actor's draws. They are in a tuple, since code that counts no references cannot return a bare array."""
    row, width = place[0] + actor.session * place[1], place[1]
    return (numbers[row + min(actor.first_draw, width - 1) : row + min(actor.last_draw, width)],)
