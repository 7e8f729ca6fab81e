"""Adding subagents to sessions. The main thread's requests stay as they are, so runs with and without them pair up."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sim.errors import InputError
from sim.notation import limits
from sim.workload.generator import Generator
from sim.workload.recorded import Recorded
from sim.workload.sampling import Streams
from sim.workload.table import SUBAGENT, Ints, RequestTable, Sessions


@dataclass(frozen=True)
class Delegating:
    """Sessions whose turns start groups of subagents. Each subagent's work is one turn of `tasks`."""

    main: Generator | Recorded
    tasks: Generator
    per_turn: float
    fan_out: int

    @cached_property
    def mean_requests(self) -> float:
        """About how many requests a session makes, those of its subagents included."""
        subagents = self.main.mean_turns * self.per_turn * self.fan_out
        return self.main.mean_requests + subagents * self.tasks.mean_requests

    @property
    def is_certain(self) -> bool:
        """Whether every session is the same."""
        return self.main.is_certain and self.tasks.is_certain and self.per_turn % 1 == 0

    def sessions(self, streams: Streams, count: int) -> Sessions:
        """Return the first `count` sessions of a block."""
        main = self.main.sessions(streams, count)
        session, after_request = self._groups(streams, main)
        counts = np.bincount(session, minlength=count) * self.fan_out
        if not counts.any():
            return main
        if counts.max() > limits.REQUESTS_A_SESSION:
            raise InputError(
                f"subagents: a session drew over {limits.REQUESTS_A_SESSION:,} of them; bound turns with max"
            )
        work = self.tasks.with_turns(streams.named("subagents"), counts[counts > 0])
        planned = np.empty(counts.sum(), SUBAGENT)
        planned["start"] = work.turn_starts() + main.table.requests
        planned["end"] = np.append(planned["start"][1:], main.table.requests + work.table.requests)
        planned["after_request"] = after_request.repeat(self.fan_out)
        planned["group"] = np.arange(len(session)).repeat(self.fan_out)
        table = RequestTable._make(map(np.concatenate, zip(main.table, work.table, strict=True)))
        last = counts.cumsum()
        return Sessions(
            table,
            starts=main.starts,
            ends=main.ends,
            first_subagents=last - counts,
            last_subagents=last,
            subagents=planned,
        )

    def _groups(self, streams: Streams, main: Sessions) -> tuple[Ints, Ints]:
        """Return each group's session, and how many of that session's requests are answered when it starts.

        A turn's groups follow its first request, one after another.
        """
        firsts = main.turn_starts()
        first, last = firsts.searchsorted(main.starts), firsts.searchsorted(main.ends)
        turns = last - first
        session = np.arange(len(turns)).repeat(turns)
        # Sessions that repeat a trace share their rows, so each turn is found from where its own session ends.
        turn = np.arange(len(session)) + (last - turns.cumsum())[session]
        rows = firsts[turn] - main.starts[session]
        whole, chance = divmod(self.per_turn, 1)
        groups = int(whole) + (streams.luck("subagents/groups", len(session)) < chance)
        return session.repeat(groups), rows.repeat(groups) + 1
