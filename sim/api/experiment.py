"""The functions that simulate many scenarios: `sim.compare`, `sim.sweep`, `sim.sensitivity` and `sim.tune`."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sim.analysis.experiments import comparison, tuning
from sim.analysis.experiments import sensitivity as sobol
from sim.analysis.experiments import sweep as sweeping
from sim.analysis.experiments.goal import check_priced, goal_of
from sim.analysis.experiments.space import Space
from sim.analysis.experiments.subject import subject_of
from sim.analysis.experiments.vary import Vary, space_of
from sim.analysis.metrics import spent
from sim.api.result import Analysed, Plottable, Reportable
from sim.errors import InputError, warn
from sim.files import PathLike
from sim.report.export import check_table, columns_of, frame_of
from sim.report.page import Page
from sim.report.pages import compare as compare_page
from sim.report.pages import sensitivity as sensitivity_page
from sim.report.pages import sweep as sweep_page
from sim.report.pages import tune as tune_page
from sim.report.scenario_text import lines_to_paste
from sim.report.values import name_of_point
from sim.runner.tasks import Compute, Progress
from sim.scenario.function import FunctionLike
from sim.scenario.loading import ScenarioLike, giving, load
from sim.scenario.schema import Scenario

if TYPE_CHECKING:
    import pandas as pd

    from sim.report.figures.drawing import Drawing
    from sim.report.html.parts import Report

RUNS_A_SENSITIVITY_POINT = 32
SECONDS_BETWEEN_SAVES = 1.0


class CompareResult(Analysed[comparison.Comparison], Plottable, Reportable):
    """The result of `sim.compare`.

    Its table has a row for each scenario, with its differences from the first.
    """

    def _long_rows(self) -> Iterator[dict[str, Any]]:
        return self._found.long_rows()

    def _page(self) -> Page:
        return compare_page.page(self._found)

    def _drawing(self) -> "Drawing":
        from sim.report.figures import bars

        return bars.comparison(self._found)

    def _report(self) -> "Report":
        from sim.report.html.compare import report

        return report(self._found)


def compare(
    scenarios: Sequence[ScenarioLike] | Mapping[str, ScenarioLike] | Scenario | PathLike,
    vary: Vary = (),
    *,
    metrics: Iterable[str] = (),
    allow_discards: bool = False,
    policy: FunctionLike | None = None,
    engine: str = "fast",
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> CompareResult:
    """Simulate several scenarios with the same random numbers, and measure how each differs from the first.

    A mapping gives the scenarios their names, and `vary` makes several out of each. One scenario with a `policy`
    function and nothing to vary is compared with itself without the function. `metrics` are those to print and
    draw, and the headline is about the first. One that throws far more away than the current setting is called
    the cheapest only with `allow_discards`.
    """
    function = giving(policy)
    if isinstance(scenarios, Mapping):
        loaded = [replace(load(source, function), name=name) for name, source in scenarios.items()]
    else:
        loaded = [
            load(source, function)
            for source in ([scenarios] if isinstance(scenarios, str | os.PathLike | Scenario) else scenarios)
        ]
    spaces = [space_of(each, vary, fixed=("runs", "seed")) for each in loaded] if vary else []
    if spaces:
        loaded = _variants(spaces)
    elif len(loaded) == 1 and (named := loaded[0].policy_function):
        without = load(loaded[0], {"policy_function": "off"})
        loaded = [without, replace(loaded[0], name=f"{without.name} with {named.name}")]
    comparison.check_count(len(loaded))
    asked = _metrics_named(metrics, loaded[0])
    sides = comparison.sides_of(loaded, Compute(engine, jobs, scheduler, progress).able_to_run(*loaded))
    return CompareResult(comparison.Comparison(sides, asked, spaces, allow_discards))


def _metrics_named(metrics: Iterable[str], scenario: Scenario) -> Sequence[str]:
    names = [metrics] if isinstance(metrics, str) else metrics
    return list(dict.fromkeys(subject_of(scenario).metric_named(name, "--metric") for name in names))


def _variants(spaces: list[Space]) -> list[Scenario]:
    comparison.check_count(sum(len(space.grid()) for space in spaces))
    return [
        replace(
            varied, name=(f"{varied.name}, " if len(spaces) > 1 else "") + name_of_point(space.named(point))
        )
        for space in spaces
        for point, varied in zip(space.grid(), space.scenarios(space.grid()), strict=True)
    ]


class SweepResult(Analysed[sweeping.Sweep], Plottable, Reportable):
    """The result of `sim.sweep`.

    Its table has a row for each combination of values, with every metric and the ends of its interval.
    """

    @property
    def complete(self) -> bool:
        """Whether every combination was simulated. An interrupted sweep has only those that were finished."""
        return self._found.complete

    def _long_rows(self) -> Iterator[dict[str, Any]]:
        return self._found.long_rows()

    def _varied(self) -> Sequence[str]:
        return self._found.space.keys

    def _page(self) -> Page:
        return sweep_page.page(self._found)

    def _drawing(self) -> "Drawing":
        from sim.report.figures import sweep

        return sweep.drawing(self._found)

    def _report(self) -> "Report":
        from sim.report.html.sweep import report

        return report(self._found)


def sweep(
    scenario: ScenarioLike,
    vary: Vary,
    *,
    metrics: Iterable[str] = (),
    allow_discards: bool = False,
    checkpoint: PathLike | None = None,
    policy: FunctionLike | None = None,
    engine: str = "fast",
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> SweepResult:
    """Simulate a scenario at every combination of the values in `vary`.

    `metrics` are those to print and draw. The table at `checkpoint` is kept up to date as they finish.
    A setting that throws far more away than the current one counts as a saving only with `allow_discards`.
    """
    loaded = load(scenario, giving(policy))
    subject = subject_of(loaded)
    shown = _metrics_named(metrics, loaded)
    if checkpoint:
        check_table(checkpoint)
    next_save = 0.0

    def save(found: sweeping.Sweep) -> None:
        nonlocal next_save
        began = time.monotonic()
        if checkpoint and (began > next_save or found.complete):
            try:
                SweepResult(found).save_table(checkpoint)
            except InputError as error:  # a full disk must not cost the cells
                warn(f"{error}; the sweep goes on")
            next_save = began + max(SECONDS_BETWEEN_SAVES, 10 * (time.monotonic() - began))

    space = space_of(loaded, vary)
    if "cost_usd" in shown:
        shown = list(dict.fromkeys([*shown, spent(space.billings)]))
    shown = shown or subject.headline(spent(space.billings))
    compute = Compute(engine, jobs, scheduler, progress).able_to_run(loaded)
    return SweepResult(sweeping.sweep(space, shown, compute, save, allows_discards=allow_discards))


class SensitivityResult(Analysed[sobol.Sensitivity], Plottable):
    """The result of `sim.sensitivity`.

    Its table has a row of Sobol indices for each key, the most important first.
    """

    def samples(self) -> "pd.DataFrame":
        """Return a DataFrame of the points that were sampled, with each key's value and the metric there."""
        return frame_of(columns_of(self._found.sample_rows()), self._found.space.keys)

    def _long_rows(self) -> Iterator[dict[str, Any]]:
        return self._found.long_rows()

    def _page(self) -> Page:
        return sensitivity_page.page(self._found)

    def _drawing(self) -> "Drawing":
        from sim.report.figures import bars

        return bars.indices(self._found)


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
    name = _measurable(name, space)
    return SensitivityResult(
        sobol.analyse(space, name, samples, Compute(engine, jobs, scheduler, progress).able_to_run(loaded))
    )


def _measurable(metric: str, space: Space) -> str:
    """Put tokens in the place of a cost that has no price."""
    if metric != "cost_usd" or (instead := spent(space.billings)) == metric:
        return metric
    warn(f"a model has no price, so {instead} is used in the place of {metric}")
    return instead


class TuneResult(Analysed[tuning.Tuning], Plottable, Reportable):
    """The result of `sim.tune`. Its table has a row for each policy that was tried."""

    def __init__(self, found: tuning.Tuning, max_runs: int | None = None) -> None:
        super().__init__(found)
        self._max_runs = max_runs

    @property
    def best(self) -> dict[str, Any] | None:
        """The winning values by key, ready for `sim.load`; None if nothing was within the limits."""
        return self._found.space.named(self._found.best.point) if self._found.best else None

    def _document(self) -> dict[str, Any]:
        space, best = self._found.space, self._found.best
        return {
            **self._found.to_dict(),
            "yaml": lines_to_paste(space.for_a_file(best.point)) if best else None,
        }

    def _long_rows(self) -> Iterator[dict[str, Any]]:
        return self._found.long_rows()

    def _varied(self) -> Sequence[str]:
        return self._found.space.keys

    def _page(self) -> Page:
        return tune_page.page(self._found)

    def _drawing(self) -> "Drawing":
        from sim.report.figures import front

        return front.drawing(self._found)

    def _report(self) -> "Report":
        from sim.report.html.tune import report

        return report(self._found, self._max_runs)


def tune(
    scenario: ScenarioLike,
    vary: Vary,
    *,
    minimize: str | None = None,
    maximize: str | None = None,
    require: Iterable[str] = (),
    allow_discards: bool = False,
    max_runs: int | None = None,
    policy: FunctionLike | None = None,
    engine: str = "fast",
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> TuneResult:
    """Search for the values of the keys in `vary` that give the best result within some limits.

    By default it minimises cost. `require` lists the limits, such as `overflow_rate<=1%`. A setting that throws
    far more away than the current one can win only with `allow_discards`, or a limit on `discarded_share`.
    """
    loaded = load(scenario, giving(policy))
    goal = goal_of(minimize, maximize, require, subject_of(loaded))
    space = space_of(loaded, vary, fixed=("runs", "seed"))
    check_priced(goal.limits, space.billings)
    goal = goal._replace(metric=_measurable(goal.metric, space), allows_discards=allow_discards)
    return TuneResult(
        tuning.tune(space, goal, max_runs, Compute(engine, jobs, scheduler, progress).able_to_run(loaded)),
        max_runs,
    )
