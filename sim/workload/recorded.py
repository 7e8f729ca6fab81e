"""A recorded session as a source of sessions."""

from dataclasses import dataclass, field

from sim.workload.sampling import Streams
from sim.workload.table import RequestTable, Sessions, repeated


@dataclass(frozen=True)
class Recorded:
    """The same session in every run."""

    name: str
    table: RequestTable = field(compare=False)
    is_certain = True

    @property
    def mean_turns(self) -> float:
        """How many turns the session has."""
        return self.table.turns

    @property
    def mean_requests(self) -> float:
        """How many requests it makes."""
        return self.table.requests

    def sessions(self, streams: Streams, count: int) -> Sessions:
        """Return the session `count` times."""
        return repeated(self.table, count)
