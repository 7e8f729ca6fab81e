"""The table of requests that every source of sessions gives."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.model.types import NEVER

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]


class RequestTable(NamedTuple):
    """A session, or several end to end.

    Turns count from 0 in each session, times are milliseconds and a tool is its index in `TOOLS`.
    """

    turn: Ints
    position: Floats
    wait: Ints
    prompt: Ints
    duration: Ints
    response: Ints
    tool: Ints
    result: Ints
    compact: Ints
    dropped: Ints
    setup: Ints
    readable: Ints

    @property
    def requests(self) -> int:
        """How many rows it has."""
        return len(self.turn)

    @property
    def turns(self) -> int:
        """How many turns one session has."""
        return int(self.turn[-1]) + 1

    @property
    def sizes(self) -> Ints:
        """What each request adds to the context."""
        return self.prompt + self.response + self.result

    def turn_starts(self) -> Ints:
        """Return the first row of each turn of one session."""
        return np.flatnonzero(np.diff(self.turn, prepend=-1))

    def is_round(self) -> NDArray[np.bool_]:
        """Say which rows of one session call a tool, as the generator has it: all but each turn's last."""
        rounds: NDArray[np.bool_] = np.diff(self.turn, append=self.turns) == 0
        return rounds

    def turn_sizes(self) -> Ints:
        """Return what each turn of one session adds."""
        return np.add.reduceat(self.sizes, self.turn_starts())


SUBAGENT = np.dtype([(name, np.int64) for name in ("start", "end", "after_request", "group")])
"""A subagent: its rows of the table, how many of its parent's requests come before it, and who starts with it."""


class Sessions(NamedTuple):
    """Sessions that share a table. Each has the rows from its start to its end, and likewise a span of `subagents`."""

    table: RequestTable
    starts: Ints
    ends: Ints
    first_subagents: Ints
    last_subagents: Ints
    subagents: NDArray[np.void]

    @classmethod
    def alone(cls, table: RequestTable, starts: Ints, ends: Ints) -> "Sessions":
        """Return sessions with no subagents."""
        return cls(table, starts, ends, np.zeros_like(starts), np.zeros_like(starts), np.empty(0, SUBAGENT))

    def rows(self, start: int, end: int) -> RequestTable:
        """Return some rows of the table."""
        return RequestTable._make(column[start:end] for column in self.table)

    def session(self, index: int) -> RequestTable:
        """Return the requests of one session's main thread."""
        return self.rows(self.starts[index], self.ends[index])

    def turn_starts(self) -> Ints:
        """Return the first row of each turn, for sessions with no subagents."""
        is_first = np.diff(self.table.turn, prepend=-1) != 0
        is_first[self.starts] = True
        return np.flatnonzero(is_first)

    def subagents_of(self, index: int) -> NDArray[np.void]:
        """Return one session's subagents, in the order in which they start."""
        return self.subagents[self.first_subagents[index] : self.last_subagents[index]]

    def between(self, start: int, stop: int) -> "Sessions":
        """Return some of the sessions."""
        part = slice(start, stop)
        return self._replace(
            starts=self.starts[part],
            ends=self.ends[part],
            first_subagents=self.first_subagents[part],
            last_subagents=self.last_subagents[part],
        )

    def longest(self) -> int:
        """Return the most requests that any main thread makes."""
        return int((self.ends - self.starts).max())

    def longest_delegated(self) -> int:
        """Return the most requests that any session's subagents make between them."""
        made = np.append(0, (self.subagents["end"] - self.subagents["start"]).cumsum())
        return int((made[self.last_subagents] - made[self.first_subagents]).max())


def end_to_end(tables: Sequence[RequestTable]) -> Sessions:
    """Return a session for each table."""
    ends = np.cumsum([table.requests for table in tables])
    table = RequestTable._make(map(np.concatenate, zip(*tables, strict=True)))
    return Sessions.alone(table, np.append(0, ends[:-1]), ends)


def repeated(table: RequestTable, times: int) -> Sessions:
    """Return the same session many times."""
    return Sessions.alone(table, np.zeros(times, np.int64), np.full(times, table.requests, np.int64))


def make_table(
    starts: Ints,
    *,
    wait: Ints,
    prompt: Ints,
    duration: Ints,
    response: Ints,
    tool: Ints,
    result: Ints,
    compact: Ints | None = None,
    dropped: Ints | None = None,
    numbers: Ints | None = None,
) -> RequestTable:
    """Return a table whose turns begin at the rows `starts`, with their `numbers` and each request's position."""
    rows = len(wait)
    lengths = np.diff(starts, append=rows)
    if numbers is None:
        numbers = np.arange(len(starts))
    turn = numbers.repeat(lengths)
    # A position is the turn, plus the share of its tokens that are in when the request is sent. In place, for speed.
    answer = response + result
    added = answer + prompt
    added.cumsum(out=added)
    turn_ends = added[starts + lengths - 1]
    turn_begins = np.append(0, turn_ends[:-1])
    added -= answer
    added -= turn_begins.repeat(lengths)
    position = added / np.maximum(turn_ends - turn_begins, 1.0).repeat(lengths)
    position += turn
    zeros = np.zeros(rows, np.int64)
    return RequestTable(
        turn=turn,
        position=position,
        wait=wait,
        prompt=prompt,
        duration=duration,
        response=response,
        tool=tool,
        result=result,
        compact=zeros if compact is None else compact,
        dropped=zeros if dropped is None else dropped,
        setup=zeros,
        readable=np.full(rows, NEVER),
    )
