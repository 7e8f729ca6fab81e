"""Drawing sessions in blocks, and running several cells on each block in one process."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from sim.engines.chance import Chance
from sim.engines.choice import engine_named
from sim.engines.runs import Engine, Policies, Runs, Script, deal, join
from sim.model.events import CALL, Event, Note
from sim.runner.cell import Cell
from sim.workload.sampling import Streams
from sim.workload.source import Source, runs_a_block
from sim.workload.table import Sessions

MOST_REQUESTS_KEPT = 2_500_000  # about 180 MB


class Block(NamedTuple):
    """A batch of consecutive runs whose sessions were drawn together."""

    streams: Streams
    size: int
    first: int
    """How many runs of the block come before these."""
    sessions: Sessions

    def script(self, chance: Chance, attempts: int | None = None) -> Script:
        """Return the sessions with random numbers for so many attempts at compaction: by default, for all."""
        whole = chance.script(self.streams, self.size, self.sessions, attempts)
        return Script(
            sessions=self.sessions,
            draws=tuple(column[self.first :] for column in whole.draws),
            subagent_draws=tuple(column[self.first :] for column in whole.subagent_draws),
        )

    def run(self, engine: Engine, policies: Sequence[Policies], chance: Chance) -> Runs:
        """Run the sessions under each of some policies."""
        # Drawing for the worst case would cost more than the workload. In the rare case that needs more, the
        # block is run again on a longer draw, which begins with the same numbers.
        usual = 16 + self.sessions.longest() // 32
        runs = engine(policies, self.script(chance, usual), None)
        if runs.states["attempt"]["number"].max() > usual:
            runs = engine(policies, self.script(chance), None)
        return runs


def blocks(source: Source, seed: int, runs: range, work: str | None = None) -> Iterator[Block]:
    """Yield the blocks that hold some runs. If the `work` has a name, their sessions are kept for its other cells."""
    size = runs_a_block(source)
    kept = _kept_sessions(work) if work else {}
    for start in range(runs.start - runs.start % size, runs.stop, size):
        streams = Streams(seed, start // size)
        first, count = max(0, runs.start - start), min(size, runs.stop - start)
        sessions = kept.get((start, count)) or source.sessions(streams, count)
        if work and len(kept) * size * source.mean_requests < MOST_REQUESTS_KEPT:
            kept[start, count] = sessions
        yield Block(streams, size, first, sessions.between(first, count))


@lru_cache(maxsize=1)
def _kept_sessions(work: str) -> dict[tuple[int, int], Sessions]:
    """Return the sessions kept for the latest work, by their first run and their number."""
    return {}


def run_together(cells: Sequence[Cell], runs: range, engine: str, work: str | None = None) -> list[Runs]:
    """Return some runs of cells that share a source and a seed. Each session is drawn once for all of them."""
    sharing: dict[Chance, list[int]] = {}
    for index, cell in enumerate(cells):
        sharing.setdefault(cell.chance, []).append(index)
    done: dict[Chance, list[Runs]] = {chance: [] for chance in sharing}
    for block in blocks(cells[0].source, cells[0].seed, runs, work):
        for chance, indices in sharing.items():
            policies = [cells[index].policies for index in indices]
            done[chance].append(block.run(engine_named(engine), policies, chance))
    results: dict[int, Runs] = {}
    for chance, indices in sharing.items():
        results.update(zip(indices, deal(join(done[chance]), len(indices)), strict=True))
    return [results[index] for index in range(len(cells))]


def script_of(cell: Cell, run: int = 0) -> Script:
    """Return one run's session, with all its random numbers."""
    (block,) = blocks(cell.source, cell.seed, range(run, run + 1))
    return block.script(cell.chance)


def events_of(policies: Policies, script: Script, engine: str) -> list[Event]:
    """Run one session and return its events: in order of time, then of agent, and then as they happened."""
    notes: list[Note] = []
    engine_named(engine)([policies], script, notes)
    notes.sort(key=lambda note: (note.time, note.agent))
    return [Event.of(note) for note in notes if note.kind != CALL]
