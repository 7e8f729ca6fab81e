"""How each request of a logged thread used the cache."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.logs.corpus import Session
from sim.logs.lifetimes import last_pings, turn_starts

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


def cache_use(session: Session) -> CacheUse:
    """Work out which requests of a session found the cache expired or missed it, and by how many tokens."""
    rows = session.requests
    context, began, lifetimes = rows["context"], rows["began"], rows["lifetime"]
    before = np.append(0, context[:-1])
    common = np.minimum(before, context) * (rows["compaction"] == 0) * (lifetimes > 0)
    last_used = np.maximum(np.append(began[0], began[:-1]), last_pings(session))
    switched = np.diff(rows["model"], prepend=rows["model"][0]) != 0
    turn_start = np.append(0, context[turn_starts(session)[:-1]])
    return CacheUse(
        common=common,
        unread=np.maximum(common - rows["cache_read_tokens"], 0),
        before_last_turn=turn_start * ((rows["turns"] > 0) & ~switched & (turn_start <= common)),
        overdue=began - last_used - np.append(0, lifetimes[:-1]),
        switched=switched,
        fell=context < before,
    )
