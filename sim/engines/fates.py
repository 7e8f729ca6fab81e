"""Following what becomes of each turn of one session, for the figure that shows it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.engines.processes import Agent, Server, main_thread
from sim.engines.runs import Policies, Script
from sim.mechanisms.registry import LAYERS
from sim.model import events

VERBATIM, CLEARED, LOST = 0, 1, 2**30
"""Fates. A round that is summarised n deep has the fate CLEARED + n."""

MOST_SNAPSHOTS = 900

_FATE_OF_REMOVED = {
    events.DROPPED: LOST,
    **{layer.event: CLEARED + 1 if layer.summarises else LOST for layer in LAYERS.values()},
}
"""By the kind of event that can remove or clear rounds, other than a compaction."""


class Fates(NamedTuple):
    """At each of some positions, the worst fate of any round of each of some turns."""

    turns: NDArray[np.intp]
    snapshots: list[tuple[float, NDArray[np.int32]]]


class _Watched(Agent):
    """An agent that looks at its history at every event."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._turn_starts = np.flatnonzero(np.diff(self.requests.turn, prepend=-1))
        turns = len(self._turn_starts)
        self.fates = Fates(np.arange(0, turns, 1 + turns // MOST_SNAPSHOTS), [])
        self._by_row = np.full(len(self.requests.turn), VERBATIM, np.int32)
        self._held: list[int] = []
        self._left_out: list[int] = []
        self._rows_seen = 0

    def note(self, kind: int) -> None:
        s, by_row = self.state, self._by_row
        self._held += range(self._rows_seen, s.row)
        self._rows_seen = s.row
        if kind == events.ATTEMPT:
            self._left_out = list(self.history.row[s.contents.first : s.attempt.start])
        elif kind == events.COMPACTION:
            summarised = (by_row > CLEARED) & (by_row < LOST)
            by_row[summarised] = LOST if s.attempt.head_left_out else by_row[summarised] + 1
            self._see_changes(CLEARED + 1)
            by_row[self._left_out] = LOST
        elif kind in _FATE_OF_REMOVED:
            self._see_changes(_FATE_OF_REMOVED[kind])
        snapshot_every = 1 + len(by_row) // MOST_SNAPSHOTS
        if kind == events.END or (kind == events.REQUEST and s.row % snapshot_every == 0):
            worst = np.maximum.reduceat(by_row, self._turn_starts)
            self.fates.snapshots.append((s.position, worst[self.fates.turns]))

    def _see_changes(self, fate_of_removed: int) -> None:
        """Give a fate to the rounds that are no longer held, and look at those that are."""
        h, slots = self.history, range(self.state.contents.first, self.state.row)
        self._by_row[self._held] = fate_of_removed
        self._held = [h.row[slot] for slot in slots]
        self._by_row[self._held] = [
            CLEARED if h.verbatim[slot] < h.size[slot] else VERBATIM for slot in slots
        ]


def fates_in(policies: Policies, script: Script) -> Fates:
    """Run the first session of a script on SimPy, and watch its main thread's history."""
    server = Server([])
    main = main_thread(server, policies, script, 0, _Watched)
    server.env.run(until=server.env.process(main.live()))
    assert isinstance(main, _Watched)
    return main.fates
