"""A chart's scales, as the ends and ticks of Matplotlib's axes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FixedLocator, FuncFormatter, LogLocator, MaxNLocator, NullFormatter, NullLocator

from sim.page.chart import Chart, HeatMap, Scale
from sim.page.palette import GREY
from sim.page.ticks import bar_names, shortened, tick_text, time_unit

ROUND_STEPS = [1, 2, 5, 10]
MOST_NAMES = 30
MOST_COLUMN_NAMES, MOST_ROW_NAMES = 8, 12
"""Of a heat map, which can have hundreds."""


def paint_scales(axes: Axes, chart: Chart) -> None:
    """Give axes the ends and ticks of a chart's scales, once its series are drawn."""
    x, y = chart.x, chart.y
    if x.is_log:
        axes.set_xscale("log")
    if y.is_log:
        axes.set_yscale("log")
    if x.marks_zero:
        axes.axvline(0, color=GREY, linewidth=0.8)
    if y.marks_zero:
        axes.axhline(0, color=GREY, linewidth=0.8)
    # Setting no end would still stop the axes from fitting what the user adds later.
    if (x.low, x.high) != (None, None):
        axes.set_xlim(x.low, x.high)
    if (y.low, y.high) != (None, None):
        axes.set_ylim(y.low, y.high)

    if any(isinstance(series, HeatMap) for series in chart.series):
        _name_ticks(axes.xaxis, x.names, MOST_COLUMN_NAMES)
        _name_ticks(axes.yaxis, y.names, MOST_ROW_NAMES)
    elif chart.has_bars:
        axes.set_yticks(range(len(y.names)), ["\n".join(lines) for lines in bar_names(y)])
        axes.set_ylim(len(y.names) - 0.5, -0.5)
        axes.xaxis.set_major_locator(MaxNLocator(8 if chart.is_wide else 4, steps=[1, 2, 2.5, 5, 10]))
        write_ticks_in_unit(axes.xaxis, x)
    elif x.names:
        _name_ticks(axes.xaxis, x.names, MOST_NAMES)
        axes.set_xlim(-0.5, len(x.names) - 0.5)
        _number_ticks(axes.yaxis, y)
    else:
        _number_ticks(axes.xaxis, x)
        _number_ticks(axes.yaxis, y)


def _name_ticks(axis: Axis, names: Sequence[str], most: int) -> None:
    """Write at most `most` of some names along an axis, evenly spread."""
    step = math.ceil(len(names) / most)
    axis.set_ticks(range(0, len(names), step), [shortened(name, 24) for name in names[::step]])


def _number_ticks(axis: Axis, scale: Scale) -> None:
    """Place and write the ticks of a scale of numbers."""
    write_ticks_in_unit(axis, scale)
    if scale.ticks is not None:
        axis.set_major_locator(FixedLocator(scale.ticks))
        axis.set_minor_locator(NullLocator())
    elif scale.is_log:
        axis.set_minor_formatter(NullFormatter())
        least, most = axis.get_data_interval()
        if most < 100 * least:  # powers of ten alone would be too few
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    elif scale.is_whole:
        axis.set_major_locator(MaxNLocator("auto", steps=ROUND_STEPS, integer=True))
    elif scale.unit == "share" and axis is axis.axes.yaxis:
        axis.set_major_locator(MaxNLocator(6, steps=ROUND_STEPS))


def write_ticks_in_unit(axis: Axis, scale: Scale) -> None:
    """Make an axis write its ticks in a scale's unit, such as tokens or dollars."""

    def written(value: float, _position: object) -> str:
        return tick_text(value, scale, largest=np.abs(axis.get_view_interval()).max())

    axis.set_major_formatter(FuncFormatter(written))
    if scale.unit == "seconds":
        axis.set_major_locator(_RoundTimes(5, steps=ROUND_STEPS))


class _RoundTimes(MaxNLocator):
    """Ticks at round numbers of seconds, minutes or hours."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        size = time_unit(max(abs(vmin), abs(vmax))).seconds
        return size * np.asarray(super().tick_values(vmin / size, vmax / size))
