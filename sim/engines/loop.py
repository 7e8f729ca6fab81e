"""One agent in the fast engine: the steps of `processes.py`, in a function that can stop and be resumed.

It is plain Python until `compiled.py` hands it, and the rules that it calls, to Numba.
"""

from collections.abc import MutableSequence, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sim.model import (
    actions,
    collapse,
    compaction,
    events,
    guards,
    idle,
    keep_alive,
    limits,
    memory,
    microcompact,
    request,
    rework,
    snip,
)
from sim.model.limits import Limiter
from sim.model.policy import Policy
from sim.model.state import State
from sim.model.types import (
    AUTO,
    BLOCKED,
    COMPLETED,
    FAILED,
    IDLE,
    MANUAL,
    REACTIVE,
    THRASHING,
    TOO_LONG,
    Draws,
    History,
    Numbers,
    Requests,
)

# The steps. An agent can be stopped before any that sends a call, and the scheduler takes over at the last two.
WAIT, PROMPT, CLEAR, COLLAPSE, AUTO_COMPACT, BY_HAND, BLOCK, CHECK, SEND, ESCALATE, ANSWER, UPDATE = range(12)
NEXT, PING, REWORK, COMPACT, CLOSE, LEAVE_OPEN, DELEGATE, DONE = range(12, 20)


@dataclass(slots=True)
class Progress:
    """How far an agent has got, which a SimPy process would keep in its generator."""

    number: int = 0
    setup: int = 0
    step: int = WAIT
    now: int = 0
    cause: int = AUTO
    outcome: int = COMPLETED
    update_due: int = 0
    collapse_due: int = 0
    delegates_after: int = 0  # so many requests
    pause_ends: int = 0
    after_pause: int = PROMPT  # a step
    state: Numbers = ()  # what a policy function keeps


class Server(NamedTuple):
    """What the agents of a run share: the limits, and room for notes, which is empty if none are wanted."""

    limiter: Limiter
    notes: Sequence[events.Note]
    taken: MutableSequence[int]


def advance(
    at: Progress, s: State, p: Policy, h: History, w: Requests, d: Draws, server: Server, until: int
) -> None:
    """Run an agent until it delegates, is done, or needs another policy, or would send a call later than `until`."""
    step = at.step
    while step < DELEGATE:
        if step == WAIT:
            if w.setup[s.row] != at.setup:
                break
            wait, step = w.wait[s.row], PROMPT
            if idle.idle_compact_due(s, p, w):
                wait, step = idle.begin_break(s, p, at.now), compact(at, IDLE)
            step = pause(at, s, p, w, server, wait, step)
        if step == PROMPT:
            request.add_prompt(s, p, h, w)
            if w.dropped[s.row]:
                note(at, s, w, server, events.DROPPED)
            step = CLEAR if request.may_need_room(s, p, w, at.now) else CHECK

        if CLEAR <= step <= BLOCK:
            step = make_room(at, s, p, h, w, d, server, step, until)
            if step == COLLAPSE:
                break

        # 6: send
        if step == CHECK:
            step = meet_refusal(at, s, p, w, server) if request.is_too_long(s, p, w) else SEND
        if step == SEND and s.rework.left:
            step = REWORK
        if step == SEND:
            if at.now > until:
                break
            request.prepare_request(s, p, h, w, d)
            duration = send(at, s, p, w, server, events.REQUEST_CALL)
            note(at, s, w, server, events.REQUEST)
            pass_time(at, s, w, server, duration)
            step = ESCALATE if request.overran_slot(s, p, w) else ANSWER

        # 7: the response and the result
        if step == ESCALATE:
            if at.now > until:
                break
            note(at, s, w, server, events.ESCALATION)
            request.prepare_escalation(s, p, w)
            pass_time(at, s, w, server, send(at, s, p, w, server, events.ESCALATION_CALL))
            step = ANSWER
        if step == ANSWER:
            request.end_request(s, p, h, w, at.now)
            step = UPDATE if memory.update_due(s, p, d) else NEXT
        if step == UPDATE:
            if at.now > until:
                break
            memory.prepare_update(s, p, d)
            at.update_due = at.now + send(at, s, p, w, server, events.MEMORY_UPDATE_CALL)
            step = NEXT

        # 8: subagents
        if step == NEXT:
            step = DELEGATE if s.row == at.delegates_after else WAIT if s.row < len(w.wait) else CLOSE
        elif step > NEXT:
            if at.now > until and step != CLOSE:
                break
            if step == PING:
                step = ping(at, s, p, w, server)
            elif step == REWORK:
                step = find_place(at, s, p, w, server)
            else:
                step = compact_or_close(at, s, p, h, w, d, server, step)
    at.step = step


def make_room(
    at: Progress,
    s: State,
    p: Policy,
    h: History,
    w: Requests,
    d: Draws,
    server: Server,
    step: int,
    until: int,
) -> int:
    """Take steps 1 to 5, from the one given, and return the next."""
    # 1 to 3: the layers that do not hold the agent up
    if step == CLEAR:
        if microcompact.microcompact_due(s, p, at.now) and microcompact.microcompact(s, p, h):
            note(at, s, w, server, events.MICROCOMPACT)
        if snip.snip_due(s, p) and snip.snip(s, p, h):
            note(at, s, w, server, events.SNIP)
        if s.collapse.is_running and at.collapse_due <= at.now and collapse.swap_span(s, p, h, d):
            note(at, s, w, server, events.COLLAPSE)
        step = COLLAPSE if collapse.collapse_due(s, p) else AUTO_COMPACT
    if step == COLLAPSE:
        if at.now > until:
            return COLLAPSE
        collapse.prepare_collapse(s, p, h, d)
        at.collapse_due = at.now + send(at, s, p, w, server, events.COLLAPSE_CALL)

    if step <= AUTO_COMPACT and p.function.is_on:
        actions.prepare_to_ask(s, h)
        kind = actions.take_action(s, p, h, ask(at, s, p, h))
        if kind != actions.NO_EVENT:
            note(at, s, w, server, kind)

    # 4: auto compact
    if step <= AUTO_COMPACT and guards.auto_compact_due(s, p):
        guards.count_refill(s)
        return stall(at, THRASHING) if guards.is_thrashing(s, p) else compact(at, AUTO)

    # 5: blocking
    if step <= BY_HAND and guards.manual_compact_due(s, p, w, d):
        return compact(at, MANUAL)
    return stall(at, BLOCKED) if guards.is_blocked(s, p) else CHECK


def ask(at: Progress, s: State, p: Policy, h: History) -> int:
    """Call the policy function, and return the code of its action. `compiled_function.py` gives Numba its body."""
    raise NotImplementedError


def meet_refusal(at: Progress, s: State, p: Policy, w: Requests, server: Server) -> int:
    """Count a refusal, and return the step that follows it."""
    s.counts.refusals += 1
    note(at, s, w, server, events.REFUSED)
    return compact(at, REACTIVE) if guards.reactive_compact_due(s, p) else stall(at, TOO_LONG)


def find_place(at: Progress, s: State, p: Policy, w: Requests, server: Server) -> int:
    """Send one request of rework if one is due, and return the next step."""
    if not rework.rework_due(s, p, w):
        return stall(at, THRASHING) if rework.stop_rework(s) else SEND
    rework.prepare_rework(s, p)
    duration = send(at, s, p, w, server, events.REWORK_CALL)
    note(at, s, w, server, events.REQUEST)
    pass_time(at, s, w, server, duration)
    rework.end_rework(s)
    return REWORK


def compact_or_close(
    at: Progress, s: State, p: Policy, h: History, w: Requests, d: Draws, server: Server, step: int
) -> int:
    """Take one of the steps that can prepare a compaction, and return the next.

    They are in one function so that those rules, which are long, are compiled only once.
    """
    if step == LEAVE_OPEN:
        send(at, s, p, w, server, events.SUMMARY_CALL)
        return DONE
    if step == CLOSE and at.outcome == COMPLETED:
        pass_time(at, s, w, server, 0)
    is_left_open = step == CLOSE and at.outcome == COMPLETED and idle.is_worth_compacting(s, p)
    if step == COMPACT or is_left_open:
        compaction.prepare_compaction(s, p, h, d, IDLE if is_left_open else at.cause)
    if step == CLOSE:
        request.close_session(s, at.outcome, at.now)
        note(at, s, w, server, events.END)
        at.now += p.idle.after if is_left_open else 0
        return LEAVE_OPEN if is_left_open else DONE

    note(at, s, w, server, events.ATTEMPT)
    pass_time(at, s, w, server, send(at, s, p, w, server, events.SUMMARY_CALL))
    compaction.end_compaction(s, p, h, w, d)
    note(at, s, w, server, events.FAILED_COMPACTION if s.attempt.method == FAILED else events.COMPACTION)
    if at.cause == IDLE:
        return pause(at, s, p, w, server, idle.rest_of_break(s, w, at.now), PROMPT)
    if at.cause != REACTIVE:
        return BY_HAND if at.cause == AUTO else BLOCK
    is_refused = request.is_too_long(s, p, w)
    s.counts.refusals += is_refused
    return stall(at, TOO_LONG) if is_refused else SEND


def compact(at: Progress, cause: int) -> int:
    """Return the step that compacts for this cause."""
    at.cause = cause
    return COMPACT


def stall(at: Progress, outcome: int) -> int:
    """Return the step that ends the session in this way."""
    at.outcome = outcome
    return CLOSE


def pause(at: Progress, s: State, p: Policy, w: Requests, server: Server, duration: int, then: int) -> int:
    """Wait for so long and return the step that follows, or wait only until a ping is due and return that step."""
    end = at.now + duration
    due = keep_alive.next_ping(s, p, at.now) if p.cache.keep_alive else end
    pass_time(at, s, w, server, min(due, end) - at.now)
    if due >= end:
        return then
    at.pause_ends, at.after_pause = end, then
    return PING


def ping(at: Progress, s: State, p: Policy, w: Requests, server: Server) -> int:
    """Send a ping, and go on with the pause."""
    keep_alive.prepare_ping(s, p)
    keep_alive.end_ping(s, p, at.now + send(at, s, p, w, server, events.PING_CALL))
    note(at, s, w, server, events.PING)
    return pause(at, s, p, w, server, at.pause_ends - at.now, at.after_pause)


def pass_time(at: Progress, s: State, w: Requests, server: Server, duration: int) -> None:
    """Let time go by. An update of session memory that is due by the end of it lands first."""
    end = at.now + duration
    if s.memory.is_updating and at.update_due <= end:
        at.now = at.update_due
        memory.end_update(s)
        note(at, s, w, server, events.MEMORY_UPDATE)
    at.now = end


def send(at: Progress, s: State, p: Policy, w: Requests, server: Server, call: int) -> int:
    """Send the call that the agent has prepared, record it if notes are taken, and return how long its answer takes."""
    duration = limits.send(server.limiter, s, p, at.now)
    if len(server.notes):
        place = min(server.taken[0], len(server.notes) - 1)
        note(at, s, w, server, events.CALL)
        events.describe_call(server.notes[place], s, p, call)
    return duration


def note(at: Progress, s: State, w: Requests, server: Server, kind: int) -> None:
    """Record an event, if events are recorded. One for which there is no room is only counted."""
    if len(server.notes):
        place = min(server.taken[0], len(server.notes) - 1)
        events.describe(server.notes[place], s, kind, at.number, len(w.wait), at.now)
        server.taken[0] += 1
