"""The function `sim.replay`, which simulates logged sessions again under another policy."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sim.commands.replay import outcomes as replaying
from sim.commands.replay import page as replay_page
from sim.errors import InputError
from sim.experiments.ends import check_ends
from sim.experiments.vary import Vary, space_of
from sim.logged.replaying.player import Replayer
from sim.logged.sources import Paths, corpus_of, seed_of
from sim.logs.given_prices import PricesArgument, read_prices
from sim.page.parts import Page
from sim.page.result import Analysed, Plottable
from sim.runner.tasks import Compute, Progress
from sim.scenario.function import FunctionLike
from sim.scenario.loading import Overrides, giving, listed, load

if TYPE_CHECKING:
    from sim.page.drawing import Drawing


class ReplayResult(Analysed[replaying.Replay], Plottable):
    """The result of `sim.replay`.

    Its table has a row for each session, or for each cell if keys were varied.
    """

    def _long_rows(self) -> Iterator[dict[str, Any]]:
        return self._analysis.long_rows()

    def _varied(self) -> Sequence[str]:
        return [key for cell in self._analysis.cells[:1] for key in cell.values]

    def _page(self) -> Page:
        return replay_page.page(self._analysis)

    def _drawing(self) -> "Drawing":
        from sim.commands.replay.charts import drawing

        return drawing(self._analysis)


def replay(
    paths: Paths,
    overrides: Overrides = (),
    vary: Vary = (),
    *,
    since: str | None = None,
    until: str | None = None,
    prices: PricesArgument = None,
    seed: int = 0,
    policy: FunctionLike | None = None,
    engine: str = "fast",
    progress: Progress | None = None,
) -> ReplayResult:
    """Simulate logged sessions again, to see what they would have cost under another policy.

    With no `overrides` and nothing to `vary`, it shows how close the simulation comes to the logs.
    """
    changes = [*listed(overrides), *giving(policy)]
    changed = load(None, changes)
    seed, engine = seed_of(seed), Compute(engine).able_to_run(changed).engine
    change = replaying.changing(changes, seed) if changes else None
    cells = []
    if vary:
        space = space_of(changed, vary, fixed=("runs", "seed"))
        if len(grid := space.grid()) > replaying.MOST_CELLS:
            raise InputError(
                f"--vary: {len(grid):,} settings are over a replay's limit of {replaying.MOST_CELLS}"
            )
        cells = [
            (space.named(point), replaying.changing([*changes, *space.layers(point)], seed)) for point in grid
        ]
    corpus = corpus_of(paths, since, until, progress, read_prices(prices))
    found = replaying.replay(Replayer(corpus, corpus.sessions, engine), change, cells, seed)
    if found.cells and (best := found.best):
        winner = next(point for point, cell in zip(grid, found.cells, strict=True) if cell is best)
        found = replace(found, doubts=check_ends(space, winner, found.idle_keys))
    return ReplayResult(replace(found, policy_function=changed.policy_function))
