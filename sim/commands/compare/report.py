"""The report of `sim compare`."""

from sim.commands.compare.comparison import Comparison
from sim.experiments.subject import ALL_METRICS
from sim.page.html.drawing import bars
from sim.page.html.parts import Recipe, Report
from sim.page.palette import GREY, SKY
from sim.phrases.about import about
from sim.phrases.experiments import marked
from sim.phrases.recipe import recipe, vary_flags


def report(found: Comparison) -> Report:
    """Build the report: bars for each scenario's main metrics, and for its differences from the first."""
    sides = found.sides
    names = [marked(side.scenario.name, found.failures_of(side)) for side in sides]
    colours = [GREY if found.failures_of(side) else SKY for side in sides]
    charts = [
        bars(
            ALL_METRICS[name].label,
            names,
            [side.metrics[name] for side in sides],
            ALL_METRICS[name].unit,
            colours,
        )
        for name in found.shown
    ]
    for name in (found.spent, found.subject.traded):
        label, unit, _ = ALL_METRICS[name]
        chart = bars(label, names[1:], [each[name] for each in found.differences], unit, colours[1:])
        charts.append(
            chart._replace(
                title=f"{label}: the difference", note=f"from {sides[0].scenario.name}, run by run"
            )
        )
    scenarios = [side.scenario for side in sides]
    return Report(about(scenarios), charts, _recipe(found))


def _recipe(found: Comparison) -> Recipe:
    flags = [*(("--metric", name) for name in found.asked), ("--allow-discards", found.allows_discards)]
    if not found.spaces:
        return recipe("compare", [side.scenario for side in found.sides], flags)
    # The checks need the current setting, which may be none of those compared.
    first, unvaried = found.spaces[0], [space.scenario for space in found.spaces]
    return recipe("compare", unvaried, [*vary_flags(first), *flags], first.axes)
