"""Learning from the logs how long each provider keeps a model's cache."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.harnesses.models import cache_lifetime
from sim.logs.corpus import Corpus, Session
from sim.logs.records import PING
from sim.logs.rows import Rows

MINUTE, FIVE_MINUTES, HOUR = 60, 300, 3600
IMPLICIT_TTL = 1800
"""Assumed, for a cache that is read, whose writes are not logged, and whose lifetime nobody documents."""

ROUND_LIFETIMES = (
    *(MINUTE * n for n in (1, 2, 3, 5, 10, 15, 20, 30)),
    *(HOUR * n for n in (1, 2, 4, 12, 24)),
)

# These four are assumed.
WEIGHT_OF_A_HIT = 3
"""A live cache is sometimes missed, but a lost one is not read. So a hit says as much as this many misses."""
HITS_AGAINST_A_PRICE = 3
"""The hits that it takes to overrule a lifetime that the price of the writes states."""
GRACE = 1.5
"""A stated lifetime is a minimum. Hits are common up to this multiple of it, and say nothing against it."""
LEAST_AT_STAKE = 1024
"""With less history than this to lose, a miss cannot be told from a hit."""


class Pauses(NamedTuple):
    """The seconds for which a prefix had gone unused, where it was then still read and where it was not."""

    hits: NDArray[np.float64]
    misses: NDArray[np.float64]


class _Use(NamedTuple):
    """A thread's use of one model."""

    thread: Session
    served: NDArray[np.intp]
    """The rows of the requests that the model served."""


def set_lifetimes(corpus: Corpus) -> None:
    """Fill in each request's `lifetime`: the seconds for which it left its context in the cache, or 0 with no cache.

    A write for an hour states its own. For the rest there is one figure for each provider, model and harness.
    """
    alike: dict[tuple[str, int], list[_Use]] = {}
    for thread in corpus.threads:
        rows = thread.requests
        is_for_an_hour = _written_for_an_hour(thread)
        rows["lifetime"] = HOUR * is_for_an_hour
        if thread.traits.ttl or rows["cache_write_tokens"].any() or rows["cache_read_tokens"].any():
            for model in set(rows["model"][~is_for_an_hour].tolist()):
                alike.setdefault((thread.harness, model), []).append(
                    _Use(thread, np.flatnonzero(rows["model"] == model))
                )
    for (_, model), uses in alike.items():
        lifetime = _lifetime_of(corpus.served[model].model, uses)
        for thread, served in uses:
            column = thread.requests["lifetime"]
            column[served[column[served] == 0]] = lifetime


def last_pings(thread: Session) -> NDArray[np.float64]:
    """Return the time of the last ping before each request, or minus infinity where none had been sent."""
    calls = thread.side_calls
    if not len(calls):  # as in most threads
        return np.full(len(thread.requests), -np.inf)
    times = np.append(-np.inf, calls["began"][calls["purpose"] == PING])
    return times[times.searchsorted(thread.requests["began"], "right") - 1]


def turn_starts(rows: Rows) -> NDArray[np.intp]:
    """Return for each request the row of the first in its turn, or of the first since a compaction within it."""
    is_first = (rows["turns"] > 0) | (rows["compaction"] > 0)
    return np.maximum.accumulate(np.where(is_first, np.arange(len(rows)), 0))


def learnt(pauses: Pauses, documented: int, *, is_stated: bool = False) -> int:
    """Return the lifetime that best parts the hits from the misses. It is the documented one if they allow that.

    >>> learnt(Pauses(np.array([20.0, 620]), np.array([4000.0])), 300)
    900
    >>> learnt(Pauses(np.array([20.0, 620]), np.array([4000.0])), 1800)
    1800
    """
    hits, misses = np.sort(pauses.hits), np.sort(pauses.misses)

    def against(lifetime: float) -> int:
        late_hits = len(hits) - hits.searchsorted(lifetime, "right")
        return int(WEIGHT_OF_A_HIT * late_hits + misses.searchsorted(lifetime, "right"))

    whole_minutes = np.ceil(hits[hits > MINUTE].clip(max=ROUND_LIFETIMES[-1]) / MINUTE) * MINUTE
    candidates = {documented, *ROUND_LIFETIMES, *map(int, whole_minutes)}

    def rank(lifetime: int) -> tuple[int, bool, int]:
        """Put first the lifetime with least against it, then a round one, then the nearest to the documented."""
        return against(lifetime), lifetime not in ROUND_LIFETIMES, abs(lifetime - documented)

    best = min(candidates, key=rank)
    if is_stated:
        beyond_doubt = np.count_nonzero((hits > GRACE * documented) & (hits <= best))
        return best if beyond_doubt >= HITS_AGAINST_A_PRICE else documented
    return best if against(documented) - against(best) >= WEIGHT_OF_A_HIT else documented


def _lifetime_of(model: str, uses: Sequence[_Use]) -> int:
    """Learn a model's lifetime from the threads that used it."""
    documented = cache_lifetime(model)
    logs_writes = any(thread.requests["cache_write_tokens"][served].any() for thread, served in uses)
    assumed = FIVE_MINUTES if logs_writes else IMPLICIT_TTL
    of_format = uses[0].thread.traits.ttl
    pauses = Pauses._make(map(np.concatenate, zip(*(_pauses(*use) for use in uses), strict=True)))
    return learnt(
        pauses, documented or of_format or assumed, is_stated=logs_writes and documented == FIVE_MINUTES
    )


def _written_for_an_hour(thread: Session) -> NDArray[np.bool_]:
    """Say of each request whether most of what it left in the cache was written for an hour."""
    written, hour = thread.requests["cache_write_tokens"], thread.requests["hour_write_tokens"]
    # A request that wrote nothing renewed what the one before had written.
    writer = np.maximum.accumulate(
        np.where(written > 0, np.arange(len(written)), written.astype(bool).argmax())
    )
    is_for_an_hour: NDArray[np.bool_] = (2 * hour > written)[writer]
    return is_for_an_hour


def _pauses(thread: Session, served: NDArray[np.intp]) -> Pauses:
    """Find the pauses between some requests of a thread to one model, where they show whether the cache was kept."""
    rows, before, after = thread.requests, served[:-1], served[1:]
    context, read = rows["context"], rows["cache_read_tokens"][after]
    pause = rows["began"][after] - np.maximum(rows["began"][before], last_pings(thread)[before + 1])
    compactions = (rows["compaction"] > 0).cumsum()
    tells = (compactions[before] == compactions[after]) & (rows["lifetime"][before] == 0)
    # Other sessions keep the base warm, so only a read of more shows that this thread's own prefix was kept.
    smallest = context[served].min()
    # Some providers rewrite the last turn when a new one opens, so only what came before it is surely at stake.
    at_stake = np.minimum(context[turn_starts(rows)[before]], context[after]) - smallest
    is_hit = read >= smallest
    is_miss = ~is_hit & ((at_stake >= LEAST_AT_STAKE) | (2 * read < smallest))
    return Pauses(pause[tells & is_hit], pause[tells & is_miss])
