"""The function `sim.compare`, and its result."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sim.commands.compare import comparison
from sim.commands.compare import page as compare_page
from sim.experiments.chosen_metrics import metrics_named
from sim.experiments.space import Space
from sim.experiments.vary import Vary, space_of
from sim.files import PathLike
from sim.page.parts import Page
from sim.page.result import Analysed, Plottable, Reportable
from sim.page.values import name_of_point
from sim.runner.tasks import Compute, Progress
from sim.scenario.function import FunctionLike
from sim.scenario.loading import ScenarioLike, giving, load
from sim.scenario.schema import Scenario

if TYPE_CHECKING:
    from sim.page.drawing import Drawing
    from sim.page.html.parts import Report


class CompareResult(Analysed[comparison.Comparison], Plottable, Reportable):
    """The result of `sim.compare`.

    Its table has a row for each scenario, with its differences from the first.
    """

    def _long_rows(self) -> Iterator[dict[str, Any]]:
        return self._analysis.long_rows()

    def _page(self) -> Page:
        return compare_page.page(self._analysis)

    def _drawing(self) -> "Drawing":
        from sim.commands.compare.charts import drawing

        return drawing(self._analysis)

    def _report(self) -> "Report":
        from sim.commands.compare.charts import report

        return report(self._analysis)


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
    asked = metrics_named(metrics, loaded[0])
    sides = comparison.sides_of(loaded, Compute(engine, jobs, scheduler, progress).able_to_run(*loaded))
    return CompareResult(comparison.Comparison(sides, asked, spaces, allow_discards))


def _variants(spaces: list[Space]) -> list[Scenario]:
    comparison.check_count(sum(len(space.grid()) for space in spaces))
    return [
        replace(
            varied, name=(f"{varied.name}, " if len(spaces) > 1 else "") + name_of_point(space.named(point))
        )
        for space in spaces
        for point, varied in zip(space.grid(), space.scenarios(space.grid()), strict=True)
    ]
