"""Every logged call in order of time, with the limits that were hit and the five-hour blocks that they fall in."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.logs.corpus import Corpus, Session
from sim.logs.records import LimitHit, LimitReading
from sim.logs.rows import input_cost, joined
from sim.results.statistics import Values

BLOCK = 5 * 3600
"""The seconds from the call that opens a five-hour window until its allowance is reset."""
SAME_RESET = 300
"""Assumed: logged times of reset this close together are one. Codex's wander by some seconds."""


def is_of_block(hit: LimitHit) -> bool:
    """Say whether a hit is of the five-hour limit. One of unknown kind is assumed to be, unless it lasts longer."""
    return hit.kind in ("five_hour", "unknown") and hit.resets_at - hit.time <= BLOCK + SAME_RESET


def _is_stale(report: LimitHit | LimitReading) -> bool:
    """Say whether a report is of an allowance that has been reset since, as a server may repeat itself."""
    return 0 < report.resets_at <= report.time


class Blocks(NamedTuple):
    """When each five-hour block starts and ends."""

    starts: Values
    ends: Values


class Ledger:
    """The calls of some logs, or of one harness's among them: those of main threads and subagents, and side calls."""

    def __init__(self, corpus: Corpus, harness: str | None = None) -> None:
        self.corpus = corpus
        roots = (*corpus.sessions, *corpus.orphans, *corpus.remnants)
        self.roots = [root for root in roots if harness in (None, root.harness)]
        parts, owners = [], []
        for index, root in enumerate(self.roots):
            for thread in root.threads:
                parts.append(thread.side_calls)
                owners.append(index)
                if not thread.last_request_only:
                    parts.append(thread.requests)
                    owners.append(index)
        calls = joined(parts)
        order = np.argsort(calls["ended"], kind="stable")
        self.calls = calls[order]
        self.owners = np.repeat(owners, [len(rows) for rows in parts])[order]
        """For each call, its place in `roots`."""
        self.times: Values = self.calls["ended"].copy()

    @cached_property
    def costs(self) -> Values:
        """The dollars of each call, or 0 where it has no price."""
        calls = self.calls
        costs: Values = np.nan_to_num(
            input_cost(calls) + calls["output_tokens"] * calls["output_price"] / 1e6
        )
        return costs

    @cached_property
    def _running(self) -> Values:
        return np.append(0, self.costs.cumsum())

    def spent_by(self, times: Sequence[float] | Values) -> Values:
        """Return the dollars of all the calls up to and including each of some times."""
        return self._running[self.times.searchsorted(times, "right")]

    @cached_property
    def turn_times(self) -> Values:
        """When each turn of a main thread began, in order, and then infinity."""
        requests = joined([root.requests for root in self.roots if not root.is_subagent])
        return np.append(np.sort(requests["began"][requests["turns"] > 0]), np.inf)

    @cached_property
    def readings(self) -> list[LimitReading]:
        """The readings of the five-hour allowance, in order of time."""
        logged: set[LimitReading] = set()
        for root in self.roots:
            for thread in root.threads:
                logged.update(thread.limit_readings)
        return sorted(
            reading for reading in logged if reading.window_minutes * 60 == BLOCK and not _is_stale(reading)
        )

    @cached_property
    def hits(self) -> dict[LimitHit, int]:
        """The first hit of each lock-out, in order of time, with the place in `roots` of the log that has it."""
        logged = sorted((hit, index) for index, root in enumerate(self.roots) for hit in _hits_of(root))
        firsts: dict[LimitHit, int] = {}
        latest: dict[str, LimitHit] = {}
        for hit, index in logged:
            if hit.kind not in latest or self._is_over(latest[hit.kind], hit.time):
                latest[hit.kind], firsts[hit] = hit, index
        return firsts

    def _is_over(self, hit: LimitHit, now: float) -> bool:
        """Say whether a lock-out is over.

        Where the log gives no time of reset, a lock-out is over once a call has been answered.
        """
        if hit.resets_at:
            return now >= hit.resets_at
        then, since = self.times.searchsorted([hit.time, now], "right")
        return bool(since > then)

    @cached_property
    def blocks(self) -> Blocks:
        """When each block starts and ends.

        The first call after one block opens the next. Where the logs say when a block was reset, that wins, as
        it may have been opened by use that they do not hold.
        """
        events, resets = np.sort(np.append(self.times, [hit.time for hit in self.hits])), self._resets()
        starts: list[float] = []
        ends: list[float] = []
        at = 0
        while at < len(events):
            now = events[at]
            reset = resets[resets.searchsorted(now, "right")]
            if reset - BLOCK - SAME_RESET <= now:  # it is in a block whose reset is logged
                start, end = min(now, reset - BLOCK), reset
            else:
                start, end = now, min(now + BLOCK, reset - BLOCK)
            starts.append(max(start, ends[-1]) if ends else start)
            ends.append(end)
            at = int(events.searchsorted(ends[-1]))
        return Blocks(np.array(starts), np.array(ends))

    def _resets(self) -> Values:
        """Return the logged ends of blocks, and then infinity.

        Until something is used, a reading's moves with the clock.
        """
        said: list[LimitHit | LimitReading] = [*filter(is_of_block, self.hits)]
        said += (reading for reading in self.readings if reading.used_percent)
        ends = sorted(
            {report.resets_at for report in said if 0 < report.resets_at - report.time <= BLOCK + SAME_RESET}
        )
        return np.array(
            [*(end for end, then in pairwise([*ends, np.inf]) if then - end > SAME_RESET), np.inf]
        )

    def block_of(self, times: Sequence[float] | Values) -> NDArray[np.intp]:
        """Return for each time the latest block that had started, or else the first."""
        return np.maximum(self.blocks.starts.searchsorted(times, "right") - 1, 0)


def _hits_of(root: Session) -> list[LimitHit]:
    """Return the hits of a thread and its subagents. An allowance that reads as wholly used has been hit."""
    readings = [reading for thread in root.threads for reading in thread.limit_readings]
    full = [reading.as_hit() for reading in readings if reading.used_percent >= 100]
    refused = [hit for thread in root.threads for hit in thread.limit_hits]
    return [hit for hit in (*full, *refused) if not _is_stale(hit)]
