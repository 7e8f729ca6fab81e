"""Small pictures in text, for a terminal: a chart's first line as an area, and a whole as one bar."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from sim import text
from sim.page.chart import Chart, Line, Markers, Scale
from sim.page.ticks import tick_text

ROWS, MOST_COLUMNS, FEWEST_COLUMNS = 4, 60, 12
EIGHTHS, ASCII_EIGHTHS = " ▁▂▃▄▅▆▇█", " ...::###"
SHADES, ASCII_SHADES = "█▓░▒", "#=.x"


class Share(NamedTuple):
    """A part of a whole."""

    name: str
    tokens: int


class Bar(NamedTuple):
    """A whole of up to four parts, drawn from left to right."""

    shares: Sequence[Share]


def sketch_bar(bar: Bar, width: int, *, has_unicode: bool = True) -> str:
    """Draw a whole as one bar, with the size of each part below it.

    >>> print(sketch_bar(Bar([Share("base", 20_000), Share("used", 0), Share("free", 80_000)]), 20))
    ████░░░░░░░░░░░░░░░░
    █ base 20K
    ░ free 80K
    """
    shades = SHADES if has_unicode else ASCII_SHADES
    shown = [(shade, share) for shade, share in zip(shades, bar.shares, strict=False) if share.tokens > 0]
    columns, whole = min(MOST_COLUMNS, width), sum(share.tokens for _, share in shown)
    drawn, so_far = "", 0
    for shade, share in shown:
        so_far += share.tokens
        drawn = drawn.ljust(max(len(drawn) + 1, round(columns * so_far / whole)), shade)
    keys = [f"{shade} {share.name} {text.tokens(share.tokens)}" for shade, share in shown]
    between = "   " if len("   ".join(keys)) <= width else "\n"
    return f"{drawn[:width]}\n{between.join(keys)}"


def sketch_chart(chart: Chart, width: int, *, has_unicode: bool = True) -> str:
    """Draw the area under a chart's first line, from the y scale's `low` or else 0. A marker is an arrow below it.

    >>> rising = Chart("Cost", Scale("runs", ticks=[0, 9]), Scale(unit="usd"), [Line([0, 9], [0, 8])])
    >>> print(sketch_chart(rising, 22, has_unicode=False))
    Cost
    $8 |         .:#
       |      .:####
       |   .:#######
    $0 |.:##########
       +0----------9 runs
    """
    points = _points_of(next(series for series in chart.series if isinstance(series, Line)), chart.x)
    bottom = chart.y.low or 0
    top = chart.y.high if chart.y.high is not None else max(height for _, height in points)
    labels = [_height_text(top, chart.y), *[""] * (ROWS - 2), _height_text(bottom, chart.y)]
    margin = max(map(len, labels))
    columns = max(FEWEST_COLUMNS, min(MOST_COLUMNS, width - margin - len(chart.x.label) - 4))
    eighths, upright = (EIGHTHS, "┤") if has_unicode else (ASCII_EIGHTHS, "|")
    levels = [_level(height, bottom, top) for height in _heights(points, columns)]
    lines = [chart.title] if chart.title else []
    for row, label in zip(reversed(range(ROWS)), labels, strict=True):
        cells = "".join(eighths[min(8, max(0, level - 8 * row))] for level in levels)
        lines.append(f"{label:>{margin}} {upright}{cells}".rstrip())
    ends = points[0][0], points[-1][0]
    axis = _axis(chart.x, ends, columns, "─" if has_unicode else "-")
    lines.append(f"{'':{margin}} {'└' if has_unicode else '+'}{axis} {chart.x.label}".rstrip())
    for markers in (series for series in chart.series if isinstance(series, Markers)):
        column = _column(_placed(markers.x[0] or 0, chart.x), ends, columns)
        lines.append(f"{'':{margin + 2 + column}}^ {markers.name}")
    return "\n".join(lines)


def _height_text(value: float, scale: Scale) -> str:
    return tick_text(float(f"{value:.3g}"), scale, value)


def _placed(value: float, scale: Scale) -> float:
    return math.log(value) if scale.is_log else value


def _points_of(line: Line, scale: Scale) -> list[tuple[float, float]]:
    """Return the place and the height of each point that has both, from left to right."""
    pairs = ((x, y) for x, y in zip(line.x, line.y, strict=True) if x is not None and y is not None)
    points = [(_placed(float(x), scale), float(y)) for x, y in pairs if not math.isnan(y)]
    return sorted(points, key=lambda point: point[0])


def _column(place: float, ends: tuple[float, float], columns: int) -> int:
    left, right = ends
    share = (place - left) / (right - left) if right > left else 0
    return min(columns - 1, max(0, round(share * (columns - 1))))


def _heights(points: list[tuple[float, float]], columns: int) -> list[float]:
    """Return the height of the line in the middle of each column, between the points on either side."""
    places = [place for place, _ in points]
    heights = []
    for column in range(columns):
        place = places[0] + (places[-1] - places[0]) * (column + 0.5) / columns
        after = min(max(1, bisect_left(places, place)), len(points) - 1)
        (left, low), (right, high) = points[after - 1], points[after]
        heights.append(low + (high - low) * (place - left) / (right - left) if right > left else high)
    return heights


def _level(height: float, bottom: float, top: float) -> int:
    """Return a height in eighths of a row. The lowest still shows."""
    share = (height - bottom) / (top - bottom) if top > bottom else 1
    return max(1, round(8 * ROWS * share))


def _axis(scale: Scale, ends: tuple[float, float], columns: int, rule: str) -> str:
    """Write the scale's ticks, or else its ends, into a rule. One that would touch another is left out."""
    ticks = scale.ticks
    if ticks is None:
        ticks = [math.exp(end) if scale.is_log else end for end in ends]
    axis = ""
    for tick in sorted(ticks):
        label = tick_text(float(f"{tick:.3g}"), scale, max(ticks))
        start = min(
            max(0, _column(_placed(tick, scale), ends, columns) - len(label) // 2), columns - len(label)
        )
        if not axis or start > len(axis):
            axis = axis.ljust(start, rule) + label
    return axis.ljust(columns, rule)
