"""A figure as named panels, which are drawn all together, alone, or into a user's own axes."""

import io
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Literal, NamedTuple

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from sim.errors import InputError
from sim.files import PathLike, replacing
from sim.page.export import FIGURE_SUFFIXES, suffix_of
from sim.page.figures.style import is_set, label, our_look, wrapped

POINTS = 11
"""The font size for which sizes in inches are given. A figure grows and shrinks with the user's font."""


class Panel(NamedTuple):
    """One chart of a figure."""

    title: str
    draw: Callable[[Axes], None]
    titles: Literal["xlabel", "ylabel"] | None = None
    """The axis label that the title becomes when the panel stands alone."""
    size: tuple[float, float] = (7.5, 4.5)
    """Its width and height when it stands alone."""


class Drawing(NamedTuple):
    """A result's figure, before it is drawn."""

    title: str
    size: tuple[float, float]
    panels: Mapping[str, Panel]
    arrange: Callable[[Figure], Iterable[Axes]] = lambda figure: [figure.subplots()]
    """Adds the axes of the whole figure. The first panels fill them, and any others are drawn only alone."""
    one_legend: bool = False
    note: str = ""
    """What the title says that a panel must not be shown without."""


class _Figure(Figure):
    """Shows itself in a notebook, which an ordinary figure does only once pyplot is imported."""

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
    kind = None if path is None else suffix_of(path, FIGURE_SUFFIXES)[1:]
    if axes is not None:
        figure = axes.figure.figure  # the root, even from a subfigure
        _alone(axes, drawing.panels[name or names[0]], drawing.note)
    with our_look():
        if axes is None and name is None:
            figure = _whole(drawing)
        elif axes is None and name is not None:
            figure = _new_figure(drawing.panels[name].size)
            _alone(figure.subplots(), drawing.panels[name], drawing.note)
        if path is not None:
            with replacing(path) as draft:
                figure.savefig(draft, format=kind)
    return figure


def grid(count: int, columns: int) -> Callable[[Figure], Sequence[Axes]]:
    """Return an arrangement of `count` axes in rows of at most `columns`."""
    shape = -(-count // columns), min(count, columns)
    return lambda figure: [figure.add_subplot(*shape, index + 1) for index in range(count)]


def _new_figure(size: tuple[float, float]) -> Figure:
    scale = mpl.rcParams["font.size"] / POINTS
    ours = (size[0] * scale, size[1] * scale)
    return _Figure(figsize=None if is_set("figure.figsize") else ours, layout="constrained")


def _whole(drawing: Drawing) -> Figure:
    figure = _new_figure(drawing.size)
    with _as_plain_text(figure):
        # Matplotlib's own wrapping reads dollar signs as mathematics, whatever the settings say.
        title = figure.suptitle("", x=0.01, ha="left")
        letters = int(figure.get_figwidth() * 112 / float(title.get_fontsize()))
        title.set_text(textwrap.fill(label(drawing.title, 500), max(1, letters)))
        marks: dict[str, Artist] = {}
        for axes, panel in zip(drawing.arrange(figure), drawing.panels.values(), strict=False):
            axes.set_title(panel.title)
            panel.draw(axes)
            if len(axes.get_shared_x_axes().get_siblings(axes)) > 1:
                axes.label_outer()
            if drawing.one_legend and (own := axes.get_legend()):
                own.remove()
                marks |= {name: mark for mark, name in zip(*axes.get_legend_handles_labels(), strict=True)}
        if marks:
            figure.legend(marks.values(), marks.keys(), loc="outside lower center", ncols=min(3, len(marks)))
    return figure


def _alone(axes: Axes, panel: Panel, note: str) -> None:
    with _as_plain_text(axes):
        panel.draw(axes)
        if panel.titles:
            axes.set(**{panel.titles: wrapped(panel.title, axes, upright=panel.titles == "ylabel")})
        if title := ", ".join(filter(None, ["" if panel.titles else panel.title, label(note, 300)])):
            axes.set_title(wrapped(title, axes))


@contextmanager
def _as_plain_text(artist: Artist) -> Iterator[None]:
    """Keep what is written in the block from being read as mathematics or TeX, and leave other text alone."""
    before = {each: each.get_text() for each in artist.findobj(Text)}
    yield
    for axes in artist.findobj(Axes):
        for tick in (*axes.get_xticklabels(), *axes.get_yticklabels()):  # later ticks copy these
            tick.set_usetex(False)
    for each in artist.findobj(Text):
        if each.get_text() != before.get(each, ""):
            each.set_usetex(False)
            if "$" in each.get_text():
                each.set_parse_math(False)
