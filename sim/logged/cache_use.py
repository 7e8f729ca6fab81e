"""How each request of a logged thread used the cache."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.logs.corpus import Session
from sim.logs.lifetimes import last_pings, turn_starts
from sim.logs.rows import joined

MISSED = 0.25
"""A request missed the cache if it failed to read this share of what it had in common with the one before."""


class CacheUse(NamedTuple):
    """What each request had in common with the one before, and how much of that it found in the cache."""

    common: NDArray[np.int64]
    """0 for a first request, after a compaction, and with no cache."""
    unread: NDArray[np.int64]
    before_last_turn: NDArray[np.int64]
    """Where it opens a turn, the context with which the last one opened, if it still has that much. Otherwise 0."""
    overdue: NDArray[np.float64]
    """The seconds since the cache's lifetime ran out. Below 0, it had not."""
    switched: NDArray[np.bool_]
    fell: NDArray[np.bool_]
    """Its context is smaller than the one before."""

    @property
    def expired(self) -> NDArray[np.bool_]:
        """Whether the cache had gone unused for longer than its lifetime."""
        return self.overdue > 0

    @property
    def missed(self) -> NDArray[np.bool_]:
        """Whether it left much unread, for whatever cause."""
        return self.unread > MISSED * self.common

    @property
    def is_live(self) -> NDArray[np.bool_]:
        """Whether the request before had left a cache for the same model, which had not expired."""
        return (self.common > 0) & ~self.expired & ~self.switched

    @property
    def could_hit(self) -> NDArray[np.bool_]:
        """Whether the cache was live, and the history had only grown."""
        return self.is_live & ~self.fell


def cache_use(*sessions: Session) -> CacheUse:
    """Work out which requests of some sessions found the cache expired or missed it, and by how many tokens.

    The sessions follow one another in the result. Many at once take far less time than each alone.
    """
    rows = joined([session.requests for session in sessions])
    context, began, lifetimes, models = rows["context"], rows["began"], rows["lifetime"], rows["model"]
    lengths = np.array([len(session.requests) for session in sessions], np.intp)
    first, own = np.repeat(lengths.cumsum() - lengths, lengths), np.arange(len(rows))
    has_previous, previous = own > first, np.maximum(own - 1, first)
    before = context[previous] * has_previous
    common = np.minimum(before, context) * (rows["compaction"] == 0) * (lifetimes > 0)
    last_used = np.maximum(began[previous], np.concatenate([np.empty(0), *map(last_pings, sessions)]))
    switched = models != models[previous]
    turn_start = context[np.maximum(turn_starts(rows), first)[previous]] * has_previous
    return CacheUse(
        common=common,
        unread=np.maximum(common - rows["cache_read_tokens"], 0),
        before_last_turn=turn_start * ((rows["turns"] > 0) & ~switched & (turn_start <= common)),
        overdue=began - last_used - lifetimes[previous] * has_previous,
        switched=switched,
        fell=context < before,
    )
