"""Legends: where a chart wants its own if there is room, and otherwise underneath."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.transforms import ScaledTranslation

from sim.page.chart import LegendPlace
from sim.page.figures.fitting import wrap
from sim.page.figures.series import Handle
from sim.page.figures.style import font_pixels, is_set

TIGHT: dict[str, Any] = {"labelspacing": 0.25, "handlelength": 1.5, "columnspacing": 1, "handletextpad": 0.5}
STYLES: dict[LegendPlace, dict[str, Any]] = {
    "best": {},
    "beside": {"loc": "upper left", "bbox_to_anchor": (1, 1.03)},
    "headroom": {"loc": "upper left", "borderaxespad": 0.1},
    "right margin": {"loc": "upper right", "fontsize": "small", "borderaxespad": 0},
    "upper left": {"loc": "upper left", "fontsize": "small", "borderaxespad": 0.1},
    "lower right": {"loc": "lower right"},
}
MOST_SHARES: dict[LegendPlace, tuple[float, float]] = {
    "best": (0.5, 0.4),
    "beside": (0.36, 1),
    "headroom": (1, 0.4),
    "right margin": (0.36, 1),
    "upper left": (0.62, 0.45),
    "lower right": (0.4, 0.35),
}
"""How much of the axes' width and height a legend may take in each place."""
MOST_COLUMNS = 4


def paint_legend(axes: Axes, handles: Sequence[Handle], place: LegendPlace) -> None:
    """Add a legend to axes that have their size, if anything in them has a name."""
    if handles and (place == "below" or not _paint_in_place(axes, handles, place)):
        _paint_below(axes, handles)


def paint_shared_legend(figure: Figure, handles: Sequence[Handle]) -> None:
    """Add one legend under all of a figure's panels."""
    _in_columns(partial(figure.legend, loc="outside lower center"), handles, 0.95 * figure.bbox.width, figure)


def _paint_in_place(axes: Axes, handles: Sequence[Handle], place: LegendPlace) -> bool:
    """Add a legend in a place, and say whether it had the room."""
    legend = _plain(axes.legend(handles=handles, **TIGHT, **STYLES[place]))
    box = legend.get_window_extent()
    width, height = box.width / axes.bbox.width, box.height / axes.bbox.height
    most_width, most_height = MOST_SHARES[place]
    if width > most_width or height > most_height:
        legend.remove()
        return False
    if place == "headroom":
        axes.set_ylim(top=axes.get_ylim()[1] / (1 - 1.15 * height))
    if place == "right margin":
        axes.set_xlim(right=axes.get_xlim()[1] / (1 - width))
    return True


def _paint_below(axes: Axes, handles: Sequence[Handle]) -> None:
    """Add a legend under the label of the x axis. It may reach as far left as the label of the y axis."""
    whole = axes.get_tightbbox(for_layout_only=True)
    assert whole is not None
    figure = axes.figure.figure
    drop = axes.bbox.y0 - whole.y0 + 0.3 * font_pixels(figure)
    past_labels = ScaledTranslation(0, -drop / figure.dpi, figure.dpi_scale_trans)
    below = partial(
        axes.legend,
        loc="upper right",
        bbox_to_anchor=(1, 0),
        bbox_transform=axes.transAxes + past_labels,
        borderaxespad=0,
        borderpad=0.2,
        fontsize=None if is_set("legend.fontsize") else "small",
    )
    _in_columns(below, handles, axes.bbox.x1 - whole.x0, figure)


def _in_columns(add: Callable[..., Legend], handles: Sequence[Handle], room: float, figure: Figure) -> None:
    """Add a legend with as many columns as fit in so many pixels. If only one does, its names are wrapped."""
    for columns in range(min(MOST_COLUMNS, len(handles)), 1, -1):
        legend = _plain(add(handles=handles, ncols=columns, **TIGHT))
        if legend.get_window_extent().width <= room:
            return
        legend.remove()
    for name in _plain(add(handles=handles, **TIGHT)).get_texts():
        wrap(name, room - 3 * font_pixels(figure))


def _plain(legend: Legend) -> Legend:
    """Keep a legend's names from being read as mathematics or TeX when it is measured."""
    for name in legend.get_texts():
        name.set(usetex=False, parse_math=False)
    return legend
