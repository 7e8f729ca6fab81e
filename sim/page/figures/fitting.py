"""Fitting words to the room that they have, once the axes have their size."""

import math
import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FixedLocator

from sim.page.chart import Chart

SHORTEST_LINE = 8
SLANT = 40
"""In degrees, of names that have no room to lie level."""


def width_of(line: str, like: Text) -> float:
    """Return the pixels that a line would take in the type of some text."""
    points, _, _ = text_to_path.get_text_width_height_descent(line, like.get_fontproperties(), ismath=False)
    return _pixels(1.04 * points, like)  # hinting makes small type a little wider


def _pixels(points: float, words: Text) -> float:
    assert words.figure is not None
    return float(points * words.figure.dpi / 72)


def wrap(words: Text, room: float) -> None:
    """Break text into lines of at most so many pixels. Matplotlib's own wrapping reads $ as mathematics."""
    lines = []
    for paragraph in words.get_text().splitlines():
        broken, letters = [paragraph], len(paragraph)
        while (widest := max(width_of(line, words) for line in broken)) > room and letters > SHORTEST_LINE:
            letters = max(SHORTEST_LINE, min(letters - 1, int(max(map(len, broken)) * room / widest) + 1))
            broken = textwrap.wrap(paragraph, letters, break_long_words=letters > 2 * SHORTEST_LINE)
        lines += broken
    words.set_text("\n".join(lines))


def fit_ticks(axes: Axes, chart: Chart) -> None:
    """Slant the names along the x axis if they would touch, and leave out ticks until none do."""
    if chart.x.names and _crowding(axes.xaxis) > 1:
        for label in axes.get_xticklabels():
            label.set(rotation=SLANT, horizontalalignment="right", rotation_mode="anchor")
    for axis in (axes.xaxis,) if chart.has_bars else (axes.xaxis, axes.yaxis):
        places, step = _places(axis), 1
        while _crowding(axis) > 1:
            step += 1
            first = places.index(0) % step if 0 in places else 0
            axis.set_major_locator(FixedLocator(places[first::step]))


def _places(axis: Axis) -> list[float]:
    """Return the ticks that are between the ends of an axis."""
    low, high = sorted(axis.get_view_interval())
    return [place for place in axis.get_majorticklocs() if low <= place <= high]


def _crowding(axis: Axis) -> float:
    """Return the most room that two neighbouring ticks' labels need, as a multiple of what they have."""
    places = _places(axis)
    if len(places) < 2:
        return 0
    is_level = axis is axis.axes.xaxis
    positions = axis.axes.transData.transform(np.column_stack([places, places]))[:, 0 if is_level else 1]
    label = axis.get_major_ticks()[0].label1
    line = _pixels(1.15 * float(label.get_fontsize()), label)
    if not is_level:
        needs = np.full(len(places), line)
    elif label.get_rotation():
        needs = np.full(len(places), line / math.sin(math.radians(label.get_rotation())))
    else:
        written = axis.get_major_formatter().format_ticks(places)
        needs = np.array([width_of(words, label) + line / 3 for words in written])
    return float(np.max((needs[:-1] + needs[1:]) / 2 / np.abs(np.diff(positions))))
