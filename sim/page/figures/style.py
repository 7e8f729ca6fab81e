"""The look of the figures, which gives way to the user's rcParams, and helpers for labels and legends."""

import textwrap
from contextlib import AbstractContextManager
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_hex, to_rgb
from matplotlib.ticker import FuncFormatter, MaxNLocator
from matplotlib.transforms import ScaledTranslation

from sim import text
from sim.page.curves import time_unit
from sim.page.palette import BLUE, GREEN, INK, ORANGE, PINK, RED, SERIES, SKY, YELLOW
from sim.page.values import tick, unit_of

_CYCLE = (BLUE, ORANGE, GREEN, RED, PINK, YELLOW)
"""The colours that a user's cycle replaces, in its order."""
WIDE = 30
"""The width, in font sizes, from which axes have room for a legend at their side."""


def is_set(key: Any) -> bool:
    """Say whether the user has moved an rcParam from Matplotlib's default."""
    return bool(mpl.rcParams[key] != mpl.rcParamsDefault[key])


def our_look() -> AbstractContextManager[None]:
    """Return a context in which our settings hold, but for those that the user has set."""
    size = mpl.rcParams["font.size"]
    ours: Any = {
        "axes.titlesize": 1.1 * size,
        "axes.titleweight": "bold",
        "axes.titlelocation": "left",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "figure.titlesize": 1.27 * size,
        "figure.titleweight": "bold",
        "legend.frameon": False,
        "legend.fontsize": 0.9 * size,
        "savefig.dpi": "figure" if is_set("figure.dpi") else 143,
        "svg.hashsalt": "sim",
    }
    return mpl.rc_context({key: value for key, value in ours.items() if not is_set(key)})


def themed(colour: str) -> str:
    """Return a colour of our palette, or what takes its place under the user's rcParams."""
    paper = mpl.rcParams["axes.facecolor"]
    paper = mpl.rcParams["figure.facecolor"] if paper == "none" else paper
    if colour == "white":
        return to_hex(paper)
    if colour == INK and is_set("text.color"):
        return to_hex(mpl.rcParams["text.color"])
    if colour == SKY and is_set("axes.prop_cycle"):  # the pale form of the first colour
        return to_hex(tuple(np.average([to_rgb("C0"), to_rgb(paper)], axis=0, weights=(3, 2))))
    theirs = mpl.rcParams["axes.prop_cycle"].by_key().get("color", []) if is_set("axes.prop_cycle") else []
    # Past the end of a short cycle ours stay, or two parts of the context would look alike.
    return dict(zip(_CYCLE, map(to_hex, theirs), strict=False)).get(colour, colour)


def series_colour(index: int) -> str:
    """Return the colour of one of several lines, by its place among them."""
    return to_hex(f"C{index}") if is_set("axes.prop_cycle") else themed(SERIES[index % len(SERIES)])


def label(words: str, most: int = 48) -> str:
    """Return text as one printable line, cut to at most `most` characters."""
    words = " ".join(text.printable(words).split())
    return words if len(words) <= most else words[: most - 1] + "…"


def _in_fonts(pixels: float, axes: Axes) -> float:
    return float(pixels / axes.figure.dpi * 72 / mpl.rcParams["font.size"])


def wrapped(words: str, axes: Axes, *, upright: bool = False) -> str:
    """Break text into lines about as long as some axes are wide, or high if the text stands upright."""
    room = _in_fonts(axes.bbox.height if upright else axes.bbox.width, axes)
    return textwrap.fill(words, max(16, int(2 * room)), break_long_words=False)


def legend(axes: Axes, **style: Any) -> None:
    """Add a legend, if anything drawn has a name."""
    if style.get("handles") or axes.get_legend_handles_labels()[0]:
        axes.legend(**style)


def legend_outside(axes: Axes, *, beside: bool = True, **style: Any) -> None:
    """Add a legend at the side of wide axes, or else under them."""
    if beside and _in_fonts(axes.bbox.width, axes) >= WIDE:
        legend(axes, loc="upper left", bbox_to_anchor=(1, 1.03), **style)
        return
    past_labels = ScaledTranslation(0, -3.9 * mpl.rcParams["font.size"] / 72, axes.figure.dpi_scale_trans)
    place = {"bbox_to_anchor": (1, 0), "bbox_transform": axes.transAxes + past_labels, "borderaxespad": 0}
    legend(axes, loc="upper right", ncols=2, columnspacing=0.8, handlelength=1.5, **place, **style)


class _RoundTimes(MaxNLocator):
    """Ticks at round numbers of seconds, minutes or hours."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        size, _ = time_unit(max(abs(vmin), abs(vmax)))
        return size * np.asarray(super().tick_values(vmin / size, vmax / size))


def in_values_of(axis: Axis, key: str) -> None:
    """Make an axis show its ticks as the values of a varied key."""
    if unit_of(key) == "seconds":
        in_unit(axis, "seconds")
    else:
        axis.set_major_formatter(FuncFormatter(lambda value, _: tick(key, value)))


def in_unit(axis: Axis, unit: str) -> None:
    """Make an axis show its ticks in a metric's unit, such as tokens or dollars."""

    def written(value: float, _: object) -> str:
        if unit in ("turns", "count"):
            return f"{value:,g}"
        if unit == "seconds":
            size, suffix = time_unit(np.abs(axis.get_view_interval()).max())
            return f"{value / size:z,g}{suffix}"
        if unit in ("share", "rate"):
            return f"{100 * value:z.6g}%"
        return text.amount(value, unit).removesuffix(".00")

    axis.set_major_formatter(FuncFormatter(written))
    if unit == "seconds":
        axis.set_major_locator(_RoundTimes(5, steps=[1, 2, 5, 10]))
