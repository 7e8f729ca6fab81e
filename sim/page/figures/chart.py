"""One chart in Matplotlib's axes: its series, scales and words."""

from matplotlib.axes import Axes

from sim.page.chart import Chart, Scale
from sim.page.figures.scales import paint_scales
from sim.page.figures.series import Handle, paint_series
from sim.page.ticks import UNIT_NAMES, shortened, with_unit


def paint_chart(axes: Axes, chart: Chart) -> list[Handle]:
    """Draw all of a chart but its title and legend, and return what the legend should list."""
    handles = paint_series(axes, chart)
    if chart.series:
        paint_scales(axes, chart)
    else:
        axes.text(0.5, 0.5, chart.if_empty, ha="center", transform=axes.transAxes)
        axes.set(xticks=[], yticks=[])
    axes.set_xlabel("\n".join(filter(None, (_label(chart.x), shortened(chart.footnote, 300)))))
    axes.set_ylabel(_label(chart.y))
    return handles


def _label(scale: Scale) -> str:
    """Return what a scale measures with its unit, or the unit alone if the chart's title says the rest."""
    if scale.label:
        return with_unit(shortened(scale.label, 300), scale.unit)
    return UNIT_NAMES.get(scale.unit, "")
