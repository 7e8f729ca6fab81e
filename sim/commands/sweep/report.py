"""The report of `sim sweep`: a slider for each key, and the curves that pass through the chosen cell."""

from collections.abc import Iterator, Sequence
from itertools import chain, product

from sim import text
from sim.commands.sweep.curves import scales
from sim.commands.sweep.sweep import Sweep
from sim.experiments.subject import ALL_METRICS
from sim.page.curves import Scale
from sim.page.estimates import with_interval
from sim.page.html.drawing import (
    FIXED_LEGEND,
    STALL,
    axis,
    band,
    error_bars,
    interval,
    key_axis,
    layout,
    plain,
    trace,
)
from sim.page.html.parts import Chart, Paste, Reading, Report, Slider, Spec
from sim.page.palette import BLUE, GREY, SERIES
from sim.page.values import assignments
from sim.phrases.about import about
from sim.phrases.experiments import ways
from sim.phrases.recipe import recipe, run_command, vary_flags
from sim.results.checks.failure import Failure
from sim.results.statistics import Estimate

MOST_COLOURS = 6
DODGE = 0.1
SYMBOLS = ("circle", "square", "triangle-up", "diamond", "triangle-down", "pentagon")

Cells = dict[tuple[int, ...], dict[str, Estimate]]
"""By the stop of each slider."""
Failing = dict[tuple[int, ...], list[Failure]]
"""Likewise, the failed checks of the cells that have any."""


def report(found: Sweep) -> Report:
    """Build the report: a chart for each metric to show, with sliders that choose a cell."""
    # The first goes across, the second makes the curves, and the others choose which curves are drawn.
    ordered = sorted(
        scales(found), key=lambda each: (len(each.values) == 1, not each.numeric, -len(each.values))
    )
    ordered = ordered[: max(1, sum(len(each.values) > 1 for each in ordered))]
    stops = [{value: stop for stop, value in enumerate(each.values)} for each in ordered]
    points = {
        tuple(
            stop[found.space.named(point)[each.key]] for each, stop in zip(ordered, stops, strict=True)
        ): point
        for point in found.cells
    }
    cells = {at: found.cells[point] for at, point in points.items()}
    failing = {at: failures for at, point in points.items() if (failures := found.failures_at[point])}
    names = found.shown
    flags = [
        *vary_flags(found.space),
        *(("--metric", name) for name in names if names != found.space.subject.usual),
        ("--allow-discards", found.allows_discards),
    ]
    start = min(cells, key=lambda at: (at in failing, at))
    again = recipe("sweep", [found.space.scenario], flags, found.space.axes)
    caption = "To simulate these values alone, save scenario.yaml from the end of this report and run:"
    return Report(
        about([found.space.scenario], found.space.keys),
        [_chart(cells, name, ordered, failing)._replace(wide=len(names) == 1) for name in names],
        again,
        [Slider(each.key, each.labels, stop) for each, stop in zip(ordered, start, strict=True)],
        {
            at: _reading(
                cells[at],
                names,
                failing.get(at, []),
                Paste(caption, run_command(found.space, point, again.paths)),
            )
            for at, point in points.items()
        },
    )


def _reading(
    cell: dict[str, Estimate], names: Sequence[str], failures: Sequence[Failure], paste: Paste
) -> Reading:
    return Reading(
        {ALL_METRICS[name].label: with_interval(cell[name], ALL_METRICS[name].unit) for name in names},
        " ".join(failure.cause for failure in failures),
        paste,
    )


def _chart(cells: Cells, name: str, ordered: Sequence[Scale], failing: Failing) -> Chart:
    (label, unit, _), (across, *others) = ALL_METRICS[name], ordered
    traces = [
        each
        for at in product(*(range(len(scale.values)) for scale in others))
        for each in _curve(cells, name, ordered, at, failing)
    ]
    frame = layout(
        key_axis(across),
        axis("", unit, rangemode="tozero" if unit == "rate" else "normal"),
        legend=FIXED_LEGEND,
    )
    note = "with 95% intervals"
    if not any(cell[name].mean is not None for cell in cells.values()):
        note = "no figure; the notes say why"
    elif failing:
        note += f"; ✕ is no saving: {ways(chain.from_iterable(failing.values()))}"
    return Chart(label, traces, frame, note, cursor=across.places)


def _curve(
    cells: Cells, name: str, ordered: Sequence[Scale], at: tuple[int, ...], failing: Failing
) -> Iterator[Spec]:
    """Thin while it is one of the curves on show, and bold with its intervals once it is the chosen one."""
    unit, (across, *others) = ALL_METRICS[name].unit, ordered
    row = [cells.get((stop, *at), {}) for stop in range(len(across.values))]
    estimates = [cell.get(name, Estimate()) for cell in row]
    places, means = across.places, [each.mean for each in estimates]
    series = assignments({others[0].key: others[0].values[at[0]]}) if others else ""
    told = [
        plain(f"{across.key}={label}", series, text.amount(each.mean, unit), interval(each, unit))
        for label, each in zip(across.labels, estimates, strict=True)
    ]
    chosen, on_show = dict(enumerate(at, 1)), dict(enumerate(at[1:], 2))
    named = bool(others) and len(others[0].values) <= MOST_COLOURS
    colour, symbol = (SERIES[at[0]], SYMBOLS[at[0]]) if named else (BLUE, "circle")
    if named and not across.numeric:  # with no line to tell them apart, marks would hide one another
        places = [place + DODGE * (at[0] - (len(others[0].values) - 1) / 2) for place in places]
    mode = "lines+markers" if across.numeric else "markers"
    if others:
        line = {"color": colour if named else GREY, "width": 1}
        marker = {"size": 6 if named else 3, "symbol": symbol}
        yield trace(places, means, series * named, told, mode=mode, line=line, marker=marker, when=on_show)
    line, marker = {"color": colour, "width": 3}, {"size": 9 if len(places) < 30 else 4, "symbol": symbol}
    bold = trace(places, means, hover=told, mode=mode, line=line, marker=marker, zorder=1, when=chosen)
    if across.numeric and len(places) > 1:
        yield from (band(places, estimates, colour, when=chosen), bold)
    else:
        yield bold | {"error_y": error_bars(estimates, colour)}
    if fails := [stop for stop in range(len(row)) if (stop, *at) in failing]:
        x, y = [places[stop] for stop in fails], [means[stop] for stop in fails]
        yield trace(x, y, mode="markers", marker=STALL | {"size": 7}, when=on_show)
        yield trace(x, y, mode="markers", marker=STALL, zorder=2, when=chosen)
