"""One chart in Matplotlib's axes: its series, scales, words and legend."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.transforms import ScaledTranslation

from sim.page.chart import Chart, LegendPlace
from sim.page.figures.scales import paint_scales
from sim.page.figures.series import Handle, paint_series
from sim.page.figures.style import font_size, in_fonts, wrapped
from sim.page.ticks import shortened

WIDE = 30
"""The width, in font sizes, from which axes have room for a legend at their side."""


def paint_chart(axes: Axes, chart: Chart) -> list[Handle]:
    """Draw all of a chart but its title and legend, and return what the legend should list."""
    handles = paint_series(axes, chart)
    if chart.series:
        paint_scales(axes, chart)
    else:
        axes.text(0.5, 0.5, chart.if_empty, ha="center", transform=axes.transAxes)
        axes.set(xticks=[], yticks=[])
    below = [wrapped(shortened(words, 300), axes) for words in (chart.x.label, chart.footnote) if words]
    axes.set_xlabel("\n".join(below))
    axes.set_ylabel(shortened(chart.y.label))
    if chart.finding:
        axes.set_title(wrapped(chart.finding, axes), loc="right", fontsize="small", fontweight="normal")
    return handles


def paint_legend(axes: Axes, handles: Sequence[Handle], place: LegendPlace) -> None:
    """Add a legend to axes, if anything in them has a name."""
    if not handles:
        return
    if place == "beside" and in_fonts(axes.bbox.width, axes) < WIDE:
        place = "below"
    style: dict[str, Any]
    match place:
        case "beside":
            style = {"loc": "upper left", "bbox_to_anchor": (1, 1.03)}
        case "below":
            style = _under_the_labels(axes)
        case "headroom":
            axes.set_ylim(top=1.22 * axes.get_ylim()[1])
            style = {"loc": "upper left", "borderaxespad": 0.1}
        case "right margin":
            axes.set_xlim(right=1.5 * axes.get_xlim()[1])
            style = {"loc": "upper right", "fontsize": "x-small"}
        case "upper left":
            style = {"loc": place, "fontsize": "small", "borderaxespad": 0.1}
            style |= {"labelspacing": 0.25, "handlelength": 1.3}
        case "lower right":
            style = {"loc": place}
        case "best":
            style = {}
    axes.legend(handles=handles, **style)


def _under_the_labels(axes: Axes) -> dict[str, Any]:
    """Return the style of a legend in two columns, under the label of the x axis."""
    past_labels = ScaledTranslation(0, -3.9 * font_size() / 72, axes.figure.dpi_scale_trans)
    return {
        "loc": "upper right",
        "bbox_to_anchor": (1, 0),
        "bbox_transform": axes.transAxes + past_labels,
        "borderaxespad": 0,
        "ncols": 2,
        "columnspacing": 0.8,
        "handlelength": 1.5,
    }
