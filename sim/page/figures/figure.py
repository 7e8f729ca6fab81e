"""A drawing's panels, painted all together, alone, or into a user's own axes."""

import io
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase
from matplotlib.text import Text

from sim.errors import InputError
from sim.files import PathLike, replacing
from sim.page.chart import Chart
from sim.page.drawing import Drawing
from sim.page.export import FIGURE_SUFFIXES, suffix_of
from sim.page.figures.chart import paint_chart
from sim.page.figures.fitting import fit_ticks, wrap
from sim.page.figures.legends import paint_legend, paint_shared_legend
from sim.page.figures.series import Handle
from sim.page.figures.style import font_pixels, font_size, is_set, our_look
from sim.page.ticks import bar_names, shortened

POINTS = 11
"""The font size for which sizes in inches are given. A figure grows and shrinks with the user's font."""
PANEL_WIDTH, PLOT_HEIGHT, LINE, MARGINS = 20, 9, 1.3, 6
"""In font sizes: the narrowest panel, the lowest axes, a line of text, and the usual words over and under axes."""
LETTERS_OF_NAMES = 0.85
"""How many letters the name of a bar may have in a line, for each font size of its panel's width."""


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
        chart = _narrowed(drawing.panels[name or names[0]](), _panel_width(axes))
        _paint_alone(axes, chart, drawing.note)
    elif name is not None:
        chart = drawing.panels[name]()
        with our_look():
            figure = _new_figure(*_size_alone(chart))
            chart = _narrowed(chart, figure.bbox.width / font_pixels(figure))
            _heighten(figure, _least_height(chart) + MARGINS)
            _paint_alone(figure.subplots(), chart, drawing.note)
            _make_room(figure, [chart], 1)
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
    if not chart.has_bars:
        return width, 4.5
    lines = max(map(len, bar_names(chart.y)), default=1)
    return width, 1.4 + (0.22 + 0.2 * lines) * len(chart.y.names)


def _panel_width(axes: Axes) -> float:
    """Return the width that some axes have with their labels, in font sizes."""
    cell = axes.get_subplotspec()
    if cell is None:
        return axes.bbox.width / font_pixels(axes.figure)
    share = len(cell.colspan) / cell.get_gridspec().ncols
    return share * axes.figure.bbox.width / font_pixels(axes.figure)


def _narrowed(chart: Chart, width: float) -> Chart:
    """Return a chart whose names leave room for its bars, in a panel of so many font sizes."""
    letters = max(10, int(LETTERS_OF_NAMES * width))
    return replace(chart, y=replace(chart.y, letters=min(chart.y.letters, letters)))


def _least_height(chart: Chart) -> float:
    """Return the height that a chart's axes need, in font sizes."""
    if not chart.has_bars:
        return PLOT_HEIGHT
    lines = max(map(len, bar_names(chart.y)), default=1)
    return max(0.8 * PLOT_HEIGHT, len(chart.y.names) * (LINE * lines + 0.3))


def _heighten(figure: Figure, height: float) -> None:
    """Make a figure at least so many font sizes high."""
    figure.set_figheight(max(figure.get_figheight(), height * font_size() / 72))


def _make_room(figure: Figure, charts: Sequence[Chart], rows: int) -> None:
    """Make a figure high enough for its rows of charts and all their words."""
    margins: dict[int, float] = {}
    for axes in figure.axes:
        row, whole = round(axes.bbox.y1), axes.get_tightbbox(for_layout_only=True)
        assert whole is not None
        margins[row] = max(margins.get(row, 0), whole.height - axes.bbox.height)
    # Subfigures are of equal height, whatever is in them.
    words = rows * max(margins.values()) if figure.subfigs else sum(margins.values())
    words += sum(part.get_window_extent().height for part in (*figure.texts, *figure.legends))
    _heighten(figure, words / font_pixels(figure) + rows * (max(map(_least_height, charts)) + LINE))


def _paint_whole(drawing: Drawing) -> Figure:
    """Return a new figure with a drawing's title and main panels, in as many columns as its width allows."""
    figure = _new_figure(*drawing.size)
    charts = [drawing.panels[name]() for name in drawing.whole or drawing.panels]
    width = figure.bbox.width / font_pixels(figure)
    columns = max(1, min(drawing.columns, len(charts), int(width / PANEL_WIDTH)))
    has_banner = charts[0].is_wide and 1 < len(charts) <= 1 + columns
    rows = 2 if has_banner else math.ceil(len(charts) / columns)
    if not has_banner:
        columns = math.ceil(len(charts) / rows)
    charts = [
        _narrowed(chart, width / (min(2, columns) if drawing.shared == "y" else columns)) for chart in charts
    ]

    with _as_plain_text(figure):
        headline = figure.suptitle(shortened(drawing.title, 500), x=0.01, ha="left")
        wrap(headline, 0.98 * figure.bbox.width)
        title_height = 1.3 * LINE * len(headline.get_text().splitlines())
        _heighten(figure, title_height + rows * (max(map(_least_height, charts)) + MARGINS))
        if has_banner:
            top, bottom = figure.subfigures(2, 1, squeeze=False).flat
            cells = [top.subplots(), *_grid(bottom, charts[1:], drawing, len(charts) - 1)]
        else:
            cells = _grid(figure, charts, drawing, columns)
        handles = [paint_chart(axes, chart) for axes, chart in zip(cells, charts, strict=True)]
        titles = [_entitle(axes, chart.title, chart) for axes, chart in zip(cells, charts, strict=True)]
        if drawing.shared == "x":
            for axes in cells:
                axes.label_outer()

    _lay_out(figure)
    for axes, chart, title, named in zip(cells, charts, titles, handles, strict=True):
        _fit(axes, chart, title)
        if not drawing.has_one_legend:
            paint_legend(axes, named, chart.legend)
    listed: dict[str, Handle] = {str(handle.get_label()): handle for named in handles for handle in named}
    if drawing.has_one_legend and listed:
        paint_shared_legend(figure, list(listed.values()))
    _make_room(figure, charts, rows)
    return figure


def _grid(figure: FigureBase, charts: Sequence[Chart], drawing: Drawing, columns: int) -> list[Axes]:
    """Add axes for each chart, in rows of so many."""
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
    heading = [shortened(note, 300)]
    if not chart.x.label:
        chart = replace(chart, x=replace(chart.x, label=chart.title))
    elif not (chart.y.label or chart.y.names):
        chart = replace(chart, y=replace(chart.y, label=chart.title))
    else:
        heading.insert(0, shortened(chart.title, 300))
    with _as_plain_text(axes):
        handles = paint_chart(axes, chart)
        title = _entitle(axes, ", ".join(filter(None, heading)), chart)
    _lay_out(axes.figure.figure)
    _fit(axes, chart, title)
    paint_legend(axes, handles, chart.legend)


def _entitle(axes: Axes, heading: str, chart: Chart) -> Text | None:
    """Write a heading over axes, followed by the chart's finding, and return it if there are any words."""
    if not chart.finding:
        return axes.set_title(heading) if heading else None
    words = f"{heading}. {chart.finding}" if heading else chart.finding
    return axes.set_title(words, fontsize="medium", fontweight="normal")


def _lay_out(figure: Figure) -> None:
    """Give a figure's axes the size that they will have when it is drawn."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)


def _fit(axes: Axes, chart: Chart, title: Text | None) -> None:
    """Fit a chart's title, labels and ticks to the size of its axes."""
    if title:
        wrap(title, axes.bbox.width)
    wrap(axes.xaxis.label, axes.bbox.width)
    # The axes may yet lose height to a legend.
    wrap(axes.yaxis.label, max(0.7 * axes.bbox.height, (PLOT_HEIGHT + LINE) * font_pixels(axes.figure)))
    fit_ticks(axes, chart)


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
