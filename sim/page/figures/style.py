"""The look of the figures, which gives way to the user's rcParams."""

from contextlib import AbstractContextManager
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import FigureBase

from sim.page.palette import BLUE, GREEN, INK, ORANGE, PAPER, PINK, RED, SKY, YELLOW

_CYCLE = (BLUE, ORANGE, GREEN, RED, PINK, YELLOW)
"""The colours that a user's cycle replaces, in its order."""


def is_set(key: Any) -> bool:
    """Say whether the user has moved an rcParam from Matplotlib's default."""
    return bool(mpl.rcParams[key] != mpl.rcParamsDefault[key])


def font_size() -> float:
    """Return the size of the user's type, in points."""
    return float(mpl.rcParams["font.size"])


def our_look() -> AbstractContextManager[None]:
    """Return a context in which our settings hold, but for those that the user has set."""
    ours: Any = {
        "axes.titlesize": 1.1 * font_size(),
        "axes.titleweight": "bold",
        "axes.titlelocation": "left",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "figure.titlesize": 1.27 * font_size(),
        "figure.titleweight": "bold",
        "legend.frameon": False,
        "legend.fontsize": 0.9 * font_size(),
        "savefig.dpi": "figure" if is_set("figure.dpi") else 143,
        "svg.hashsalt": "sim",
    }
    return mpl.rc_context({key: value for key, value in ours.items() if not is_set(key)})


def themed(colour: str) -> str:
    """Return a colour of our palette, or what takes its place under the user's rcParams."""
    if colour == PAPER:
        return _paper()
    if colour == INK and is_set("text.color"):
        return to_hex(mpl.rcParams["text.color"])
    if not is_set("axes.prop_cycle"):
        return colour
    if colour == SKY:  # the pale form of the first colour
        return to_hex(tuple(np.average([to_rgb("C0"), to_rgb(_paper())], axis=0, weights=(3, 2))))
    theirs = mpl.rcParams["axes.prop_cycle"].by_key().get("color", [])
    # Past the end of a short cycle ours stay, or two parts of the context would look alike.
    return dict(zip(_CYCLE, map(to_hex, theirs), strict=False)).get(colour, colour)


def _paper() -> str:
    """Return the colour behind a chart."""
    if mpl.rcParams["axes.facecolor"] == "none":
        return to_hex(mpl.rcParams["figure.facecolor"])
    return to_hex(mpl.rcParams["axes.facecolor"])


def font_pixels(figure: FigureBase) -> float:
    """Return the size of the user's type, in a figure's pixels."""
    return float(font_size() * figure.figure.dpi / 72)
