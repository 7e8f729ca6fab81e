"""The table of every request of every run, with its cost. It is worked out from the notes of events."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter, sub
from typing import NamedTuple

import numpy as np

from sim.engines.choice import engine_named
from sim.engines.runs import Script
from sim.errors import InputError
from sim.model import events
from sim.model.events import Note
from sim.model.policy import Policy
from sim.model.server import serve
from sim.model.state import Bill, Call, State
from sim.results.statistics import Values
from sim.runner.blocks import blocks
from sim.runner.cell import Cell

MOST_REQUESTS = 1_000_000


class Charge(NamedTuple):
    """What was billed, in tokens and in millionths of a dollar."""

    input_tokens: int
    cache_write_tokens: int
    cache_read_tokens: int
    output_tokens: int
    cost: float


TOKENS = Charge._fields[:-1]
ROW = np.dtype(
    [
        *(("run", int), ("agent", int), ("request", int), ("call", object)),
        *(("position", float), ("time_s", float), ("context", int)),
        *((name, int) for name in TOKENS),
        ("cost_usd", float),
    ]
)
_tokens = attrgetter(*TOKENS)
_so_far = attrgetter(*Charge._fields)


def check_size(cell: Cell) -> None:
    """Raise an `InputError` if a cell makes too many requests to list."""
    if cell.requests > MOST_REQUESTS:
        fitting = int(MOST_REQUESTS // cell.source.mean_requests)
        raise InputError(
            f"a table of about {cell.requests:,.0f} requests is over the limit of {MOST_REQUESTS:,}; "
            + (f"ask for at most {fitting:,} runs" if fitting else "ask for a shorter session")
        )


def table_of(cell: Cell, engine: str) -> dict[str, Values]:
    """Play a cell's runs again, and return a row for each request and for the other calls between them."""
    check_size(cell)
    parts = []
    for run, script in zip(cell.runs, _scripts(cell), strict=True):
        notes: list[Note] = []
        (state,) = engine_named(engine)([cell.policies], script, notes).states
        agents: dict[int, list[Note]] = {}
        for note in notes:
            agents.setdefault(note.agent, []).append(note)
        main = agents.pop(0)
        calls = [
            *_calls(main, cell.policies.main),
            *_left_open(main[-1], Bill(*state["bill"].tolist()), cell.policies.main),
            *(call for own in agents.values() for call in _calls(own, cell.policies.subagent)),
        ]
        rows = [
            (run, at.agent, at.request, name, at.position, at.time / 1000, _context(at), *charge)
            for name, at, charge in calls
        ]
        parts.append(np.array(rows, ROW))
    table = np.concatenate(parts)
    table["cost_usd"] /= 1e6
    order = np.lexsort((table["agent"], table["time_s"], table["run"]))
    return {name: table[name][order] for name in ROW.names or ()}


def _scripts(cell: Cell) -> Iterator[Script]:
    """Yield each run's session alone, so that only one run's notes are held at a time."""
    for block in blocks(cell.source, cell.seed, cell.runs):
        sessions, *draws = block.script(cell.chance)
        for run in range(len(sessions.starts)):
            own = (tuple(column[run : run + 1] for column in each) for each in draws)
            yield Script(sessions.between(run, run + 1), *own)


def _calls(notes: Sequence[Note], policy: Policy) -> Iterator[tuple[str, Note, Charge]]:
    """Yield one agent's calls, each with its name, the event that dates it, and its charge."""
    before, scratch = Note(), State()
    for note in notes:
        rest = Charge(*map(sub, _so_far(note), _so_far(before)))
        own = _own_charge(note, policy, scratch) if note.kind in (events.REQUEST, events.PING) else None
        if own:
            rest = Charge(*map(sub, rest, own))
        if any(_tokens(rest)):
            names = _other_calls(before, note)
            yield "+".join(names), note if names[0] == "collapse" else before, rest
        if own:
            is_rework = note.kind == events.REQUEST and note.is_rework
            yield "rework" if is_rework else events.KINDS[note.kind], note, own
        before = note


def _own_charge(note: Note, policy: Policy, scratch: State) -> Charge:
    """Have the server bill a request or a ping again, to tell it from any other call since the last event."""
    read, is_request = note.cache_read, note.kind == events.REQUEST
    # A run has no rate limit to hold a ping up, so a ping reads all that it sends.
    sent = _context(note) if is_request else read
    call = Call(is_request, 1, tokens_in=sent, output=note.output, warm_read=read, cold_read=read)
    scratch.bill = Bill()
    serve(scratch, policy, call, note.time)
    return _charge_of(scratch.bill)


def _other_calls(before: Note, after: Note) -> list[str]:
    """Name the calls between two events, but for a request or a ping."""
    sent = {
        "escalation": before.kind == events.ESCALATION,
        "summary": before.kind == events.ATTEMPT,
        "memory_update": after.updates_begun > before.updates_begun,
        "collapse": after.collapses_begun > before.collapses_begun,
    }
    return [name for name, was_sent in sent.items() if was_sent]


def _left_open(end: Note, bill: Bill, policy: Policy) -> Iterator[tuple[str, Note, Charge]]:
    """Yield the summary that a session pays for after its last event, if it is left open."""
    rest = Charge(*map(sub, _charge_of(bill), _so_far(end)))
    if any(_tokens(rest)):
        yield "summary", replace(end, time=end.time + policy.idle.after), rest


def _charge_of(bill: Bill) -> Charge:
    return Charge._make((*_tokens(bill), bill.input_cost + bill.output_cost))


def _context(note: Note) -> int:
    return note.base + note.head + note.prompts + note.responses + note.results
