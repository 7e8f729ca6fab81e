"""One description of a chart gives the same numbers in each medium."""

import subprocess
import sys
from typing import get_args

import numpy as np
import pytest
from matplotlib.figure import Figure

from sim.mechanisms.registry import MARKS
from sim.page.chart import (
    AnySeries,
    Band,
    Bars,
    Chart,
    HeatMap,
    Histogram,
    Intervals,
    Layer,
    Line,
    Markers,
    Regions,
    Rule,
    Scale,
    Shape,
    Stack,
)
from sim.page.figures.chart import paint_chart as paint_in_axes
from sim.page.html.chart import paint_chart as paint_for_plotly
from sim.page.palette import BLUE, BY_NAME, RED
from sim.results.statistics import Estimate

LAYERS = [Layer("lower", BLUE, [1, 2]), Layer("upper", RED, [3, 5])]
NAMED = Scale(names=["a", "b"])
KINDS = np.ma.array([[0, 1]])
CASES = {
    Line: (Line([0, 1], [2, 3], intervals=Intervals([1, 2], [3, 7]), name="it"), Scale(), {"it"}),
    Markers: (Markers([0, 1], [2, 7], name="it"), Scale(), {"it"}),
    Band: (Band([0, 1], [1, 2], [3, 7], name="it"), Scale(), {"it"}),
    Rule: (Rule(7, name="it"), Scale(), {"it"}),
    Stack: (Stack([0, 1], LAYERS), Scale(), {"lower", "upper"}),
    Histogram: (Histogram([0, 0.5, 1], LAYERS), Scale(), {"lower", "upper"}),
    Bars: (Bars([Estimate(2, 1, 3), Estimate()], name="it"), NAMED, {"it"}),
    HeatMap: (HeatMap([[1, 2], [3, 7]], "count"), NAMED, set()),
    Regions: (Regions(np.arange(3), np.array([0, 7]), KINDS, ["p", "q"], [BLUE, RED]), Scale(), {"p", "q"}),
}
"""For each kind of series: one of them, its y scale, and its names. On a scale of numbers, each reaches 7."""


def painted(chart):
    axes = Figure().subplots()
    return axes, paint_in_axes(axes, chart), paint_for_plotly(chart)


@pytest.mark.parametrize("kind", get_args(AnySeries))
def test_every_kind_of_series_is_painted_in_both_media(kind):
    series, y, names = CASES[kind]
    x = NAMED if kind is HeatMap else Scale(low=0, high=3)
    axes, handles, plot = painted(Chart("", x, y, [series]))
    assert {handle.get_label() for handle in handles} == names
    assert {trace["name"].markup for trace in plot.traces if trace["showlegend"]} == names
    if not y.names:
        tops = [np.nanmax(np.array(trace["y"], float)) for trace in plot.traces]
        assert axes.dataLim.ymax == (sum(tops) if kind is Histogram else max(tops)) == 7


def test_plotly_knows_every_shape():
    graph_objects = pytest.importorskip("plotly.graph_objects")
    series = [Markers([0], [0], shape=shape) for shape in get_args(Shape)]
    axes, _, plot = painted(Chart("", Scale(), Scale(), series))
    assert len({line.get_marker() for line in axes.lines}) == len(series)
    for trace in plot.traces:
        graph_objects.scatter.Marker(trace["marker"])  # which refuses a symbol that it does not know


@pytest.mark.parametrize("mark", MARKS.values(), ids=list(MARKS))
def test_a_mechanisms_mark_can_be_drawn(mark):
    assert mark.colour in BY_NAME
    assert mark.shape in get_args(Shape)


def test_sliders_choose_among_series_and_a_figure_has_only_those_that_need_none():
    curve = Line([0, 1], [2, 3], intervals=Intervals([1, 2], [3, 4]), name="curve", chosen_at={1: 2})
    axes, _, plot = painted(Chart("", Scale(), Scale(), [curve, Markers([0], [9], shown_at={0: 1})]))
    assert axes.dataLim.ymax == 4
    thin, band, bold, ring = plot.traces
    assert [trace.get("when") for trace in (thin, band, bold, ring)] == [None, {1: 2}, {1: 2}, {0: 1}]
    assert thin["line"]["width"] < bold["line"]["width"]


def test_times_are_in_one_round_unit():
    chart = Chart("", Scale(unit="seconds"), Scale(), [Line([3600, 10_800], [1, 2])], cursor=[3600, 10_800])
    axes, _, plot = painted(chart)
    assert {"1h", "2h", "3h"} <= {tick.get_text() for tick in axes.get_xticklabels()}
    assert list(plot.traces[0]["x"]) == plot.cursor == [1, 3]
    assert plot.layout["xaxis"]["ticksuffix"] == "h"


def test_a_chart_is_described_without_a_painter_or_numpy():
    code = """if True:
        import sys, importlib, pathlib, sim.page.drawing, sim.page.keys, sim.page.ticks
        assert "numpy" not in sys.modules
        for path in pathlib.Path(sim.__file__).parent.glob("commands/*/charts.py"):
            importlib.import_module(f"sim.commands.{path.parent.name}.charts")
        print(*sys.modules)
    """
    imported = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "sim.commands.run.charts" in imported
    assert imported.isdisjoint({"matplotlib", "plotly", "sim.page.figures", "sim.page.html.series"})
