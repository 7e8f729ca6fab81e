"""Dropping what several logs hold.

Logs repeat each other: a resumed or forked session its parent, and a main thread its subagents.
"""

from collections.abc import Sequence
from operator import attrgetter
from typing import TypeVar

from sim.logs.records import Compaction, Request, Thread

_Event = TypeVar("_Event", Request, Compaction)


def without_repeats(threads: Sequence[Thread]) -> tuple[list[Thread], int]:
    """Return each thread once, with each call and compaction in one alone, and the number of requests dropped."""
    before = _requests_in(threads)
    copies: dict[str | int, list[Thread]] = {}
    for number, thread in enumerate(threads):
        key = thread.id if thread.is_subagent and thread.id else number  # only subagents are merged
        copies.setdefault(key, []).append(thread)
    distinct = [_merged(alike) for alike in copies.values()]
    calls: set[str] = set()
    compactions: set[str] = set()
    for thread in sorted(distinct, key=_claim):
        thread.starts_midway |= bool(thread.requests) and thread.requests[0].id in calls
        thread.requests = _unseen(thread.requests, calls)
        thread.compactions = _unseen(thread.compactions, compactions)
        thread.side_calls = _unseen(thread.side_calls, calls)
    return distinct, before - _requests_in(distinct)


def _merged(copies: list[Thread]) -> Thread:
    """Make one subagent of its own file and of what other files relay of it."""
    best, *others = sorted(
        copies, key=lambda copy: (copy.last_request_only, copy.is_relayed, -len(copy.requests))
    )
    others = [copy for copy in others if not copy.last_request_only]
    if others:
        best.requests = _final([request for copy in (best, *others) for request in copy.requests])
        best.side_calls = _final([call for copy in (best, *others) for call in copy.side_calls])
        best.compactions = [compaction for copy in (best, *others) for compaction in copy.compactions]
    return best


def _final(copies: list[Request]) -> list[Request]:
    """Keep one copy of each request, in order of time.

    A response may be relayed before it is complete, so the most output is the final count.
    """
    by_id: dict[str, Request] = {}
    for copy in copies:
        kept = by_id.setdefault(copy.id, copy)
        kept.output_tokens = max(kept.output_tokens, copy.output_tokens)
    return sorted(by_id.values(), key=attrgetter("ended"))


def _claim(thread: Thread) -> tuple[int, ...]:
    """Rank a thread by its claim to the calls that several hold, the strongest first.

    An original keeps what a fork has copied. Otherwise the longer thread keeps it, and so stays whole.
    """
    copies = sum(map(attrgetter("is_copy"), thread.requests))
    return copies, thread.is_subagent, -len(thread.requests)


def _requests_in(threads: Sequence[Thread]) -> int:
    return sum(len(thread.requests) for thread in threads if not thread.last_request_only)


def _unseen(events: list[_Event], seen: set[str]) -> list[_Event]:
    """Return the events whose ids are not in `seen`, and add their ids to it."""
    names = {event.id for event in events}
    if len(names) == len(events) and seen.isdisjoint(names):  # as most are
        seen |= names
        return events
    fresh = []
    for event in events:
        if event.id not in seen:
            seen.add(event.id)
            fresh.append(event)
    return fresh
