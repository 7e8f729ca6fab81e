"""A drawing's panels, painted all together, alone, or into a user's own axes."""

import io
import math
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase
from matplotlib.text import Text

from sim.errors import InputError
from sim.files import PathLike, replacing
from sim.page.chart import Bars, Chart
from sim.page.drawing import Drawing
from sim.page.export import FIGURE_SUFFIXES, suffix_of
from sim.page.figures.chart import paint_chart, paint_legend
from sim.page.figures.series import Handle
from sim.page.figures.style import font_size, is_set, our_look, wrapped
from sim.page.ticks import bar_names, shortened

POINTS = 11
"""The font size for which sizes in inches are given. A figure grows and shrinks with the user's font."""


class _Figure(Figure):
    """A figure that shows itself in a notebook, as an ordinary one does only once pyplot is imported."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=self.dpi if is_set("figure.dpi") else 88)
        return image.getvalue()


def plot(drawing: Drawing, path: PathLike | None, axes: Axes | None, name: str | None) -> Figure:
    """Draw the whole figure or the named panel, into `axes` if given, and save it if there is a path."""
    names = list(drawing.panels)
    if name is not None and name not in names:
        raise InputError(f"panel: this result has no panel {name!r}; its panels are {', '.join(names)}")
    if axes is not None and not isinstance(axes, Axes):
        raise InputError(f"ax: expected one Matplotlib Axes, such as axes[0], but got {type(axes).__name__}")
    kind = None if path is None else suffix_of(path, FIGURE_SUFFIXES).removeprefix(".")

    if axes is not None:
        figure = axes.figure.figure  # the root, even from a subfigure
        _paint_alone(axes, drawing.panels[name or names[0]](), drawing.note)
    elif name is not None:
        chart = drawing.panels[name]()
        with our_look():
            figure = _new_figure(*_size_alone(chart))
            _paint_alone(figure.subplots(), chart, drawing.note)
    else:
        with our_look():
            figure = _paint_whole(drawing)
    if path is not None:
        with our_look(), replacing(path) as draft:
            figure.savefig(draft, format=kind)
    return figure


def _new_figure(width: float, height: float) -> Figure:
    """Return an empty figure of this size at `POINTS`, unless the user has set a size."""
    if is_set("figure.figsize"):
        return _Figure(layout="constrained")
    growth = font_size() / POINTS
    return _Figure(figsize=(width * growth, height * growth), layout="constrained")


def _size_alone(chart: Chart) -> tuple[float, float]:
    """Return the width and height of a chart that is a figure by itself."""
    width = 11 if chart.is_wide else 7.5
    if not any(isinstance(series, Bars) for series in chart.series):
        return width, 4.5
    lines = max(map(len, bar_names(chart.y)), default=1)
    return width, 1.4 + (0.22 + 0.2 * lines) * len(chart.y.names)


def _paint_whole(drawing: Drawing) -> Figure:
    """Return a new figure with a drawing's title and main panels."""
    figure = _new_figure(*drawing.size)
    charts = [drawing.panels[name]() for name in drawing.whole or drawing.panels]
    with _as_plain_text(figure):
        # Matplotlib's own wrapping reads dollar signs as mathematics, whatever the settings say.
        title = figure.suptitle("", x=0.01, ha="left")
        letters = int(figure.get_figwidth() * 112 / float(title.get_fontsize()))
        title.set_text(textwrap.fill(shortened(drawing.title, 500), max(1, letters)))

        listed: dict[str, Handle] = {}
        for axes, chart in zip(_arrange(figure, charts, drawing), charts, strict=True):
            axes.set_title(chart.title)
            handles = paint_chart(axes, chart)
            if drawing.shared == "x":
                axes.label_outer()
            if drawing.has_one_legend:
                listed |= {str(handle.get_label()): handle for handle in handles}
            else:
                paint_legend(axes, handles, chart.legend)
        if listed:
            figure.legend(handles=listed.values(), loc="outside lower center", ncols=min(3, len(listed)))
    return figure


def _arrange(figure: Figure, charts: Sequence[Chart], drawing: Drawing) -> list[Axes]:
    """Add axes for each chart. If the first is wide, it has the top of the figure to itself."""
    first, *rest = charts
    if not (first.is_wide and rest):
        return _grid(figure, charts, drawing)
    top, bottom = figure.subfigures(2, 1, height_ratios=(1.25, 1), squeeze=False).flat
    return [top.subplots(), *_grid(bottom, rest, drawing)]


def _grid(figure: FigureBase, charts: Sequence[Chart], drawing: Drawing) -> list[Axes]:
    """Add axes for each chart, in rows of at most the drawing's columns."""
    columns = min(len(charts), drawing.columns)
    cells = figure.subplots(
        math.ceil(len(charts) / columns),
        columns,
        sharex=drawing.shared == "x",
        sharey=drawing.shared == "y",
        squeeze=False,
        width_ratios=[chart.breadth for chart in charts[:columns]],
    ).ravel()
    for spare in cells[len(charts) :]:
        spare.remove()
    return list(cells[: len(charts)])


def _paint_alone(axes: Axes, chart: Chart, note: str) -> None:
    """Draw a chart with no figure's title over it. Its own title goes to an axis that has no label."""
    with _as_plain_text(axes):
        paint_legend(axes, paint_chart(axes, chart), chart.legend)
        title = shortened(chart.title, 300)
        heading = [shortened(note, 300)]
        if not chart.x.label:
            axes.set_xlabel(wrapped(title, axes))
        elif not (chart.y.label or chart.y.names):
            axes.set_ylabel(wrapped(title, axes, upright=True))
        else:
            heading.insert(0, title)
        if any(heading):
            axes.set_title(wrapped(", ".join(filter(None, heading)), axes))


@contextmanager
def _as_plain_text(artist: Artist) -> Iterator[None]:
    """Keep what is written in the block from being read as mathematics or TeX, and leave other text alone."""
    before = {words: words.get_text() for words in artist.findobj(Text)}
    yield
    for axes in artist.findobj(Axes):
        for tick in (*axes.get_xticklabels(), *axes.get_yticklabels()):  # later ticks copy these
            tick.set_usetex(False)
    for words in artist.findobj(Text):
        if words.get_text() != before.get(words, ""):
            words.set_usetex(False)
            if "$" in words.get_text():
                words.set_parse_math(False)
