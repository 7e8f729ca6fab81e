"""One chart as plotly.js reads it: its traces, its layout and its caption."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sim.page.arrays import floats
from sim.page.chart import Bars, Chart, Line, Points, Scale, Stack
from sim.page.estimates import with_interval
from sim.page.html.series import Spec, traces_of
from sim.page.html.words import Words, words
from sim.page.palette import GREY, GRID, INK, PAPER
from sim.page.ticks import tick_text, time_unit

HEIGHT, FOUR_NAMES, BAR, TEXT_ROW = 310, 60, 16, 18
"""In pixels: a chart, the room for each four names of its legend, a bar, and a line of text."""
TICK_FORMATS = {"tokens": "~s", "thousands": "~s", "usd": "$,~f", "share": "~%", "rate": "~%"}
LEGEND: Spec = {
    "orientation": "h",
    "x": 0,
    "y": 0,
    "xref": "container",
    "yref": "container",
    "traceorder": "normal",
    "maxheight": 0.6,
    "font": {"size": 12},
}


class Plot(NamedTuple):
    """A chart, ready for the report's template and script. Only its traces and layout hold markup."""

    title: str
    note: str
    traces: Sequence[Spec]
    layout: Spec
    height: int
    is_wide: bool
    has_bars: bool
    cursor: Sequence[float | None]


def paint_chart(chart: Chart) -> Plot:
    """Return a chart for Plotly."""
    traces: list[Spec] = []
    for series in chart.series:
        traces += traces_of(series, chart)
    names = {trace["name"] for trace in traces if trace["showlegend"]}
    plot = Plot(
        title=chart.title,
        note=_note(chart),
        traces=traces,
        layout=_layout(chart) | {"showlegend": bool(names)},
        height=HEIGHT + FOUR_NAMES * math.ceil(len(names) / 4),
        is_wide=chart.is_wide,
        has_bars=chart.has_bars,
        cursor=chart.cursor,
    )
    if chart.has_bars:
        plot = _with_names_over_bars(plot, chart)
    for side, scale in (("x", chart.x), ("y", chart.y)):
        if scale.unit == "seconds" and scale.ticks is None and traces:
            plot = _in_round_times(plot, side)
    return plot


def _is_stacked(chart: Chart) -> bool:
    return any(isinstance(series, Stack) for series in chart.series)


def _note(chart: Chart) -> str:
    """Return all that follows a chart's title."""
    sentences = [chart.note, chart.finding, chart.footnote]
    if not chart.series:
        sentences.append(chart.if_empty)
    if _is_stacked(chart):
        sentences.append("Click a name to hide it.")
    return " ".join(filter(None, sentences))


def _layout(chart: Chart) -> Spec:
    legend = LEGEND
    if any(isinstance(series, Points) and series.chosen_at for series in chart.series):
        # A click would hide a curve, but not its bold twin or its band.
        legend = LEGEND | {"itemclick": False, "itemdoubleclick": False}
    y = _axis(chart.y)
    if chart.y.unit == "rate" and any(isinstance(series, Line) for series in chart.series):
        y["rangemode"] = "tozero"  # but not for markers alone, which the edge would cut in half
    return {
        "xaxis": _axis(chart.x),
        "yaxis": y,
        "font": {"family": "system-ui, sans-serif", "size": 13, "color": INK},
        "paper_bgcolor": PAPER,
        "plot_bgcolor": PAPER,
        "margin": {"l": 10, "r": 15, "t": 28, "b": 10},
        "legend": legend,
        "barmode": "stack",
        "hovermode": "x" if _is_stacked(chart) else "closest",
        "hoverlabel": {"bgcolor": PAPER, "align": "left", "font": {"color": INK}},
    }


def _axis(scale: Scale) -> Spec:
    """Return the layout of the axis for a scale."""
    axis: Spec = {
        "title": {"text": words(scale.label), "standoff": 8, "font": {"size": 13}},
        "automargin": True,
        "gridcolor": GRID,
        "zerolinecolor": GREY,
        "tickformat": TICK_FORMATS.get(scale.unit, ",~f"),
    }
    if scale.names:
        return axis | {
            "tickvals": list(range(len(scale.names))),
            "ticktext": [words(name) for name in scale.names],
            "ticklabeloverflow": "allow",
            "range": [-0.5, len(scale.names) - 0.5],
            "zeroline": False,
        }
    if scale.is_log:
        axis["type"] = "log"
    elif scale.low is not None and scale.high is not None:
        axis["range"] = [scale.low, scale.high]
        if scale.is_whole and scale.high - scale.low < 8:
            axis["dtick"] = 1
    elif scale.low == 0:
        axis["rangemode"] = "tozero"
    if scale.ticks is not None:
        axis["tickvals"] = list(scale.ticks)
        if scale.unit == "seconds":
            axis["ticktext"] = [words(tick_text(tick, scale, max(scale.ticks))) for tick in scale.ticks]
    return axis


def _with_names_over_bars(plot: Plot, chart: Chart) -> Plot:
    """Give each row of bars its name and figures above it, where a phone has room for them."""
    groups = [series for series in chart.series if isinstance(series, Bars)]
    labels = [_row_label(chart, groups, row) for row in range(len(chart.y.names))]
    lines = max(1 + label.markup.count("<br>") for label in labels)
    row_height = BAR * (1 + len(groups)) + TEXT_ROW * lines
    thickness = BAR / row_height
    traces: list[Spec] = [
        trace | {"width": thickness, "offset": thickness * (place - 0.5)}
        for place, trace in enumerate(plot.traces)
    ]

    x = plot.layout["xaxis"] | {"rangemode": "tozero", "nticks": 6, "zeroline": False}
    reaches = [floats([*trace["x"], *trace["error_x"]["array"]]) for trace in traces]
    if not np.nan_to_num(reaches).any():
        x["range"] = [0, 1]
    bottom = len(labels) - 1 + thickness * (len(groups) - 0.125)
    y = {"visible": False, "range": [bottom, bottom - len(labels)]}
    above = {"xref": "paper", "x": 0, "yanchor": "bottom", "yshift": 8, "align": "left", "showarrow": False}
    annotations = [{"text": label, "y": row, **above} for row, label in enumerate(labels)]
    layout = plot.layout | {"xaxis": x, "yaxis": y, "annotations": annotations, "barmode": "overlay"}
    height = plot.height - HEIGHT + 60 + row_height * len(labels)
    return plot._replace(traces=traces, layout=layout, height=height)


def _row_label(chart: Chart, groups: Sequence[Bars], row: int) -> Words:
    """Return the name of one row of bars, with the figure of each bar unbroken."""
    figures = []
    for bars in groups:
        estimate = bars.estimates[row]
        figure = bars.unknown if estimate.mean is None else with_interval(estimate, chart.x.unit)
        figures.append(figure.replace(" ", "\N{NO-BREAK SPACE}"))
    return words(f"{chart.y.names[row]}: {', '.join(figures)}")


def _in_round_times(plot: Plot, side: str) -> Plot:
    """Put the times along one side in minutes or hours where that suits them, so that the ticks are round."""
    seconds = np.concatenate([floats(trace[side]) for trace in plot.traces])
    unit = time_unit(np.nan_to_num(np.abs(seconds)).max(initial=0))
    axis = plot.layout[f"{side}axis"] | {"ticksuffix": unit.suffix}
    if "range" in axis:
        axis["range"] = floats(axis["range"]) / unit.seconds
    plot = plot._replace(
        traces=[_divided(trace, side, unit.seconds) for trace in plot.traces],
        layout=plot.layout | {f"{side}axis": axis},
    )
    if side == "x":
        return plot._replace(cursor=list(floats(plot.cursor) / unit.seconds))
    return plot


def _divided(trace: Spec, side: str, size: int) -> Spec:
    """Return a trace with its values along one side, and their error bars, divided by `size`."""
    trace = trace | {side: floats(trace[side]) / size}
    if errors := trace.get(f"error_{side}"):
        trace[f"error_{side}"] = errors | {end: errors[end] / size for end in ("array", "arrayminus")}
    return trace
