"""The function `sim.sensitivity`, and its result."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from sim.commands.sensitivity import indices as sobol
from sim.commands.sensitivity import page as sensitivity_page
from sim.experiments.chosen_metrics import measurable
from sim.experiments.subject import subject_of
from sim.experiments.vary import Vary, space_of
from sim.page.export import columns_of, frame_of
from sim.page.parts import Page
from sim.page.result import Analysed, Plottable
from sim.runner.tasks import Compute, Progress
from sim.scenario.function import FunctionLike
from sim.scenario.loading import ScenarioLike, giving, load

if TYPE_CHECKING:
    import pandas as pd

    from sim.page.drawing import Drawing


RUNS_A_SENSITIVITY_POINT = 32


class SensitivityResult(Analysed[sobol.Sensitivity], Plottable):
    """The result of `sim.sensitivity`.

    Its table has a row of Sobol indices for each key, the most important first.
    """

    def samples(self) -> "pd.DataFrame":
        """Return a DataFrame of the points that were sampled, with each key's value and the metric there."""
        return frame_of(columns_of(self._analysis.sample_rows()), self._analysis.space.keys)

    def _long_rows(self) -> Iterator[dict[str, Any]]:
        return self._analysis.long_rows()

    def _page(self) -> Page:
        return sensitivity_page.page(self._analysis)

    def _drawing(self) -> "Drawing":
        from sim.commands.sensitivity.charts import drawing

        return drawing(self._analysis)


def sensitivity(
    scenario: ScenarioLike,
    vary: Vary = (),
    *,
    metric: str = "cost_usd",
    samples: int = 128,
    runs: int | None = None,
    policy: FunctionLike | None = None,
    engine: str = "fast",
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> SensitivityResult:
    """Rank the keys in `vary` by how much of a metric's variance each explains.

    With nothing to `vary`, every constant of the policy goes 50% either way. There are samples × (keys + 2)
    points, so each has at most 32 runs unless `runs` says otherwise.
    """
    loaded = load(scenario, giving(policy))
    loaded = load(loaded, {"runs": min(loaded.runs, RUNS_A_SENSITIVITY_POINT) if runs is None else runs})
    name = subject_of(loaded).metric_named(metric, "--metric")
    space = space_of(loaded, vary or sobol.policy_constants(loaded), fixed=("runs", "seed"))
    name = measurable(name, space)
    return SensitivityResult(
        sobol.analyse(space, name, samples, Compute(engine, jobs, scheduler, progress).able_to_run(loaded))
    )
