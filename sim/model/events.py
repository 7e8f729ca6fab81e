"""What happened to each agent and what it sent, and when. Both engines record it in the same notes."""

import zlib
from dataclasses import dataclass
from typing import NamedTuple

from sim.model.policy import Policy
from sim.model.server import writes_cache
from sim.model.state import State
from sim.model.types import CAUSES, METHODS, OUTCOMES

KINDS: dict[int, str] = {}
"""The name of each kind of event, by its number. The mechanisms add their own."""
CALLS: dict[int, str] = {}
"""The name of each kind of call to the model, likewise."""


def new_kind(name: str) -> int:
    """Declare a kind of event, and return its number."""
    return _numbered(name, KINDS)


def new_call(name: str) -> int:
    """Declare a kind of call, and return its number."""
    return _numbered(name, CALLS)


def _numbered(name: str, names: dict[int, str]) -> int:
    """Enter a name under its checksum, which is the same in every process, whatever was imported first."""
    number = zlib.crc32(name.encode())
    names[number] = name
    return number


REQUEST = new_kind("request")
REFUSED = new_kind("refused")
ESCALATION = new_kind("escalation")
DROPPED = new_kind("dropped")
ATTEMPT = new_kind("attempt")
COMPACTION = new_kind("compaction")
FAILED_COMPACTION = new_kind("failed_compaction")
DELEGATE = new_kind("delegate")
JOIN = new_kind("join")
END = new_kind("end")

CALL = -1
"""The kind of a note that is no event, but a call to the model with what it was billed."""
REQUEST_CALL = new_call("request")
ESCALATION_CALL = new_call("escalation")


@dataclass(slots=True)
class Note:
    """An event or a call as an engine writes it down, in numbers."""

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
    # Only of a call: its number in CALLS, and what it was billed, in tokens and in millionths of a dollar
    call: int = 0
    input_tokens: int = 0
    cache_write_tokens: int = 0
    cache_read_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0


def describe(note: Note, s: State, kind: int, agent: int, requests: int, now: int) -> None:
    """Fill in a note of an event, for an agent whose workload has so many requests."""
    contents = s.contents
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
    note.is_rework = s.rework_owed > 0
    note.call = note.input_tokens = note.cache_write_tokens = note.cache_read_tokens = note.output_tokens = 0
    note.cost = 0.0


def describe_call(note: Note, s: State, p: Policy, call: int) -> None:
    """Add to a note of the kind `CALL` which call the server has just taken, and what it billed."""
    sent = s.call
    fresh = sent.copies * (sent.tokens_in - sent.read)
    note.call = call
    if writes_cache(sent, p):
        note.cache_write_tokens = fresh
    else:
        note.input_tokens = fresh
    note.cache_read_tokens = sent.copies * sent.read
    note.output_tokens = sent.copies * sent.output
    note.cost = sent.cost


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
        is_compaction = note.kind == COMPACTION
        return cls(
            time_s=note.time / 1000,
            position=note.position,
            request=note.request,
            event=KINDS[note.kind],
            detail=details.get(note.kind, ""),
            context=note.base + note.head + note.prompts + note.responses + note.results,
            base=note.base,
            head=note.head,
            prompts=note.prompts,
            responses=note.responses,
            results=note.results,
            cache_read=note.cache_read if note.kind == REQUEST else None,
            summary=note.summary if is_compaction else None,
            reread=note.reread if is_compaction else None,
            agent=note.agent,
        )
