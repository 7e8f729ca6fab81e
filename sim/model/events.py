"""What happened to each agent, and when. Both engines record it through `describe`."""

from dataclasses import dataclass
from typing import NamedTuple

from sim.model.state import State
from sim.model.types import CAUSES, METHODS, OUTCOMES

KINDS = (
    *("request", "refused", "escalation", "dropped", "microcompact", "snip", "collapse", "memory_update"),
    *("attempt", "compaction", "failed_compaction", "delegate", "join", "ping", "end"),
)
# Each kind's number is its place in KINDS.
REQUEST, REFUSED, ESCALATION, DROPPED, MICROCOMPACT, SNIP, COLLAPSE, MEMORY_UPDATE = range(8)
ATTEMPT, COMPACTION, FAILED_COMPACTION, DELEGATE, JOIN, PING, END = range(8, len(KINDS))


@dataclass(slots=True)
class Note:
    """An event as an engine writes it down, in numbers."""

    time: int = 0
    agent: int = 0
    kind: int = 0
    position: float = 0.0
    request: int = 0
    cause: int = 0
    method: int = 0
    outcome: int = 0
    base: int = 0
    head: int = 0
    prompts: int = 0
    responses: int = 0
    results: int = 0
    cache_read: int = 0
    summary: int = 0
    reread: int = 0
    is_rework: bool = False  # if it is a request
    output: int = 0  # of the last call
    # The agent's totals so far. Some calls are no event, so they show only as a difference between two notes.
    updates_begun: int = 0
    collapses_begun: int = 0
    input_tokens: int = 0
    cache_write_tokens: int = 0
    cache_read_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0


def describe(note: Note, s: State, kind: int, agent: int, requests: int, now: int) -> None:
    """Fill in a note of an event, for an agent whose workload has so many requests."""
    contents, bill = s.contents, s.bill
    note.time = now
    note.agent = agent
    note.kind = kind
    note.position = s.position
    note.request = min(s.row + 1, requests)
    note.cause = s.attempt.cause
    note.method = s.attempt.method
    note.outcome = s.outcome
    note.base = s.base
    note.head = contents.head + contents.collapsed
    note.prompts = contents.prompts + contents.prompt
    note.responses = contents.held - contents.prompts - contents.results
    note.results = contents.results
    note.cache_read = s.call.read
    note.summary = s.attempt.summary
    note.reread = s.attempt.reread
    note.is_rework = s.rework.left > 0
    note.output = s.call.output
    note.updates_begun = s.memory.updates
    note.collapses_begun = s.collapse.begun
    note.input_tokens = bill.input_tokens
    note.cache_write_tokens = bill.cache_write_tokens
    note.cache_read_tokens = bill.cache_read_tokens
    note.output_tokens = bill.output_tokens
    note.cost = bill.input_cost + bill.output_cost


class Event(NamedTuple):
    """An event as a user reads it, with the context just after it."""

    time_s: float
    position: float
    request: int
    event: str
    detail: str
    context: int
    # What the context is made of
    base: int
    head: int
    prompts: int
    responses: int
    results: int
    cache_read: int | None  # by a request
    summary: int | None  # written by a compaction
    reread: int | None  # after it
    agent: int  # 0 for the main thread; subagents are counted from 1

    @classmethod
    def of(cls, note: Note) -> "Event":
        """Put a note into words."""
        details = {
            REQUEST: "rework" if note.is_rework else "",
            ATTEMPT: CAUSES[note.cause],
            FAILED_COMPACTION: CAUSES[note.cause],
            COMPACTION: f"{CAUSES[note.cause]} {METHODS[note.method]}",
            END: OUTCOMES[note.outcome],
        }
        parts = (note.base, note.head, note.prompts, note.responses, note.results)
        is_compaction = note.kind == COMPACTION
        return cls(
            note.time / 1000,
            note.position,
            note.request,
            KINDS[note.kind],
            details.get(note.kind, ""),
            sum(parts),
            *parts,
            cache_read=note.cache_read if note.kind == REQUEST else None,
            summary=note.summary if is_compaction else None,
            reread=note.reread if is_compaction else None,
            agent=note.agent,
        )
