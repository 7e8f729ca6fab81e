"""Setting aside the responses for which a log counts no input, as some gateways write them."""

from collections.abc import Sequence
from itertools import pairwise
from operator import attrgetter

from sim.logs.records import OTHER, Request, Thread

UNCOUNTED = "responses with no count of input tokens"


def set_aside_uncounted(threads: Sequence[Thread]) -> int:
    """Take such responses out of their threads, and return how many of them no other log counts.

    Left in, each would seem to empty the context, and the next to fill it again. Any output stays in the bill.
    """
    names: set[str] = set()
    for thread in threads:
        if not _is_whole(thread):
            names.update(request.id for request in _taken_from(thread))
    if not names:
        return 0
    return len(names - {request.id for thread in threads for request in thread.requests})


def _is_whole(thread: Thread) -> bool:
    return all(map(attrgetter("context"), thread.requests))


def _taken_from(thread: Thread) -> list[Request]:
    """Take the uncounted responses out of a thread, and return them. What each opened passes to the next."""
    requests = thread.requests
    thread.starts_midway |= not requests[0].context  # the first count then includes some history
    for request, following in pairwise(requests):
        if not request.context:
            following.turns += request.turns
            following.prompt_length += request.prompt_length
            following.compaction = following.compaction or request.compaction
    taken = [request for request in requests if not request.context]
    thread.requests = [request for request in requests if request.context]
    for request in taken:
        request.purpose, request.turns, request.compaction = OTHER, 0, 0
    thread.side_calls += [request for request in taken if request.output_tokens]
    return taken
