"""The pieces from which a report's charts are built, in one style.

Users' words reach plotly only through `plain`.
"""

import html
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sim import text
from sim.page.curves import Scale, bands, time_unit, whiskers
from sim.page.estimates import with_interval
from sim.page.html.parts import Chart, Spec
from sim.page.palette import GREY, GRID, INK
from sim.page.values import unit_of
from sim.results.statistics import Estimate

LINE_OF_TEXT = 36
"""Characters; as many as fit across a phone."""
STALL = {"symbol": "x", "color": INK, "size": 10}

_LEGEND: Spec = {
    "orientation": "h",
    "x": 0,
    "y": 0,
    "xref": "container",
    "yref": "container",
    "traceorder": "normal",
    "maxheight": 0.6,
    "font": {"size": 12},
}
FIXED_LEGEND = _LEGEND | {"itemclick": False, "itemdoubleclick": False}
"""For curves that a slider chooses among. A click would hide a curve but not its band."""

_TICKS: dict[str, Spec] = {
    "tokens": {"tickformat": "~s"},
    "usd": {"tickformat": "$,~f"},
    "share": {"tickformat": "~%"},
    "rate": {"tickformat": "~%"},
    "seconds": {"tickformat": ",~f", "ticksuffix": "s"},
}


@dataclass(frozen=True)
class Words:
    """Lines of text in a chart. They stay whole until the report is written, so that paths can be taken out."""

    lines: Sequence[str]

    @property
    def markup(self) -> str:
        """The lines, escaped and wrapped. Plotly reads `%{y}` only in its templates, so no chart uses those.

        >>> plain("<b>x</b>", "R&D").markup
        '&lt;b&gt;x&lt;/b&gt;<br>R&amp;D'
        """
        wrapped = (part for line in self.lines for part in textwrap.wrap(text.printable(line), LINE_OF_TEXT))
        return "<br>".join(html.escape(part, quote=False) for part in wrapped)


def plain(*lines: str) -> Words:
    """Return lines as the text of a chart."""
    return Words(lines)


def axis(title: str = "", unit: str = "count", **more: Any) -> Spec:
    """Return the layout of an axis, with a title and ticks in a metric's unit."""
    return {
        "title": {"text": plain(title), "standoff": 8, "font": {"size": 13}},
        "automargin": True,
        "gridcolor": GRID,
        "zerolinecolor": GREY,
        **_TICKS.get(unit, {"tickformat": ",~f"}),
        **more,
    }


def key_axis(scale: Scale) -> Spec:
    """Return the layout of an axis that shows the values of a varied key."""
    if scale.numeric and unit_of(scale.key) == "number":
        return axis(scale.key, "tokens" if max(scale.values) >= 1000 else "count")
    if scale.numeric:
        return axis(scale.key, "seconds")
    ticks = {"tickvals": scale.places, "ticktext": [plain(word) for word in scale.labels]}
    ends = {"range": [-0.5, len(scale.values) - 0.5], "zeroline": False}
    return axis(scale.key, "count", ticklabeloverflow="allow", **ticks, **ends)


def layout(x: Spec, y: Spec, **more: Any) -> Spec:
    """Return a chart's layout with these two axes, in the shared style."""
    return {
        "xaxis": x,
        "yaxis": y,
        "font": {"family": "system-ui, sans-serif", "size": 13, "color": INK},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "margin": {"l": 10, "r": 15, "t": 28, "b": 10},
        "legend": _LEGEND,
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "white", "align": "left", "font": {"color": INK}},
        **more,
    }


def trace(x: Any, y: Any, name: str = "", hover: Iterable[Words] | None = None, **style: Any) -> Spec:
    """Return one series of a chart, by default a scatter.

    It is in the legend if it has a name. `hover` is the text for each point.
    """
    told = {"hoverinfo": "skip"} if hover is None else {"hoverinfo": "text", "hovertext": list(hover)}
    return {"type": "scatter", "x": x, "y": y, "name": plain(name), "showlegend": bool(name), **told, **style}


def band(x: Sequence[float], estimates: Sequence[Estimate], colour: str, **style: Any) -> Spec:
    """Return a series that shades the intervals of estimates along the x axis."""
    _, low, high = bands(estimates)
    # An outline for each unbroken stretch, so that no band is drawn over a cell that has no interval.
    known = np.flatnonzero(np.isfinite(low + high))
    across: list[float | None] = []
    up: list[float | None] = []
    for stretch in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1):
        across += [*(x[index] for index in (*stretch, *stretch[::-1])), None]
        up += [*low[stretch], *high[stretch[::-1]], None]
    return trace(across, up, mode="none", fill="toself", fillcolor=colour, opacity=0.18, **style)


def error_bars(estimates: Sequence[Estimate], colour: str = INK, width: int = 3) -> Spec:
    """Return plotly's error bars for the intervals of estimates."""
    below, above = whiskers(estimates)
    return {"array": above, "arrayminus": below, "color": colour, "thickness": 1, "width": width}


def bars(
    title: str, names: Sequence[str], estimates: Sequence[Estimate], unit: str, colours: Sequence[str]
) -> Chart:
    """Return a chart of horizontal bars with their intervals.

    Each name stands over its bar, where a phone has room for it.
    """
    labels = [plain(f"{name}: {_unbroken(each, unit)}") for name, each in zip(names, estimates, strict=True)]
    row = 32 + 18 * max(1 + label.markup.count("<br>") for label in labels)
    places, (means, low, high) = list(range(len(names))), bands(estimates)
    drawn = trace(
        means,
        places,
        hover=(
            plain(name, text.amount(each.mean, unit), interval(each, unit))
            for name, each in zip(names, estimates, strict=True)
        ),
        type="bar",
        orientation="h",
        width=16 / row,
        marker={"color": list(colours)},
        error_x=error_bars(estimates),
    )
    style = {"xref": "paper", "x": 0, "yanchor": "bottom", "yshift": 8, "align": "left", "showarrow": False}
    flat = {} if np.nan_to_num([means, low, high]).any() else {"range": [0, 1]}
    return Chart(
        title,
        [drawn],
        layout(
            axis("", unit, rangemode="tozero", nticks=6, zeroline=False, **flat),
            {"visible": False, "range": [len(names) - 1 + 14 / row, 14 / row - 1]},
            annotations=[{"text": label, "y": place, **style} for place, label in enumerate(labels)],
        ),
        "with 95% intervals" if any(each.low is not None for each in estimates) else "",
        height=60 + row * len(names),
    )


def in_round_times(chart: Chart) -> Chart:
    """Return a chart with its times in minutes or hours where that suits them, so that its ticks are round."""
    for side in "xy":
        if (frame := chart.layout[f"{side}axis"]).get("ticksuffix") != "s":
            continue
        seconds = np.concatenate([np.array(each[side], float) for each in chart.traces])
        size, suffix = time_unit(np.nan_to_num(np.abs(seconds)).max(initial=0))
        chart = chart._replace(
            traces=[_divided(each, side, size) for each in chart.traces],
            layout=chart.layout | {f"{side}axis": frame | {"ticksuffix": suffix}},
            cursor=[at and at / size for at in chart.cursor] if side == "x" else chart.cursor,
        )
    return chart


def _divided(series: Spec, side: str, size: int) -> Spec:
    series = series | {side: np.array(series[side], float) / size}
    if errors := series.get(f"error_{side}"):
        series[f"error_{side}"] = errors | {end: errors[end] / size for end in ("array", "arrayminus")}
    return series


def _unbroken(estimate: Estimate, unit: str) -> str:
    said = "too few compact to tell" if estimate.mean is None else with_interval(estimate, unit)
    return said.replace(" ", "\N{NO-BREAK SPACE}")


def interval(estimate: Estimate, unit: str) -> str:
    """Put an estimate's 95% interval in words, or return an empty text if it has none."""
    span = text.span(estimate.low, estimate.high, unit)
    return span and f"95% interval {span}"
