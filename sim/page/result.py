"""The base classes of results, which print, convert, plot and save what a function found."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from sim.errors import InputError
from sim.files import PathLike, write_text
from sim.page import html
from sim.page.export import (
    TABLE_SUFFIXES,
    TYPESET,
    Columns,
    columns_of,
    frame_of,
    suffix_of,
    without_metrics,
    write_table,
)
from sim.page.parts import Page, as_html
from sim.version import FORMAT, __version__

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from sim.page.drawing import Drawing
    from sim.page.html.parts import Report


class Result(ABC):
    """What a public function returns. It prints as the command's output does, and displays in a notebook."""

    @abstractmethod
    def _document(self) -> dict[str, Any]: ...

    @abstractmethod
    def _columns(self) -> Columns: ...

    @abstractmethod
    def _page(self) -> Page: ...

    def _long_rows(self) -> Iterator[dict[str, Any]]:
        raise InputError("long=True: this result's table has no estimates of metrics, so it has no long form")

    def _varied(self) -> Sequence[str]:
        return ()

    def _unshown(self) -> set[str]:
        """Return the metrics that the page leaves out, for which a table in a document has no room either."""
        return set()

    def _table(self, long: bool) -> Columns:
        return columns_of(self._long_rows()) if long else self._columns()

    def to_dict(self) -> dict[str, Any]:
        """Return the document that `--json` prints."""
        return {"format": FORMAT, "version": __version__, **self._document()}

    def to_frame(self, *, long: bool = False) -> "pd.DataFrame":
        """Return the result's table as a pandas DataFrame. With `long`, each metric has rows instead of columns."""
        return frame_of(self._table(long), self._varied())

    def save_table(self, path: PathLike, *, long: bool = False) -> None:
        """Write `to_frame()` as CSV, TSV, JSON or JSON lines, or rounded as Markdown or LaTeX, by the suffix."""
        columns = self._table(long)
        if not long and suffix_of(path, TABLE_SUFFIXES) in TYPESET:
            columns = without_metrics(columns, self._unshown())
        write_table(path, columns)

    def explain(self) -> str:
        """Return what `--explain` prints: the page with its method, its minor notes and the meaning of its terms."""
        from sim.page.terminal import as_text

        return as_text(self._page().explained())

    def __repr__(self) -> str:
        from sim.page.terminal import as_text

        return as_text(self._page())

    def _repr_html_(self) -> str:
        return as_html(self._page())


class Analysis(Protocol):
    """What an analysis must offer to be wrapped as a result: a JSON document and the rows of a table."""

    def to_dict(self) -> dict[str, Any]: ...

    def rows(self) -> Iterator[dict[str, Any]]: ...


A = TypeVar("A", bound=Analysis)


class Analysed(Result, Generic[A]):
    """The result of an analysis that gives its own document and rows."""

    def __init__(self, analysis: A) -> None:
        self._analysis = analysis

    def _document(self) -> dict[str, Any]:
        return self._analysis.to_dict()

    def _columns(self) -> Columns:
        return columns_of(self._analysis.rows())


class Plottable(Result):
    """A result that can be drawn as a figure."""

    @abstractmethod
    def _drawing(self) -> "Drawing": ...

    @property
    def panels(self) -> tuple[str, ...]:
        """The names of the panels that `plot` can draw alone."""
        return tuple(self._drawing().panels)

    def plot(
        self, path: PathLike | None = None, *, ax: "Axes | None" = None, panel: str | None = None
    ) -> "Figure":
        """Draw and return the result's figure, and save it as PNG, SVG or PDF if a path is given.

        `panel` is one of `panels`, to draw it alone. With `ax`, that panel, or else the first, is drawn into
        your own Matplotlib axes, and their figure is returned. Fonts, sizes and colours follow your rcParams.
        Panels are rearranged to fit the width of `figure.figsize`, and the height grows if they need more.

        >>> import sim
        >>> result = sim.run(sim.load("light_chat", turns=3, runs=2), jobs=1)
        >>> result.plot(panel="context").axes[0].get_xlabel()
        'Turns'
        """
        from sim.page.figures.figure import plot

        return plot(self._drawing(), path, ax, panel)


class Reportable(Result):
    """A result that can be saved as an HTML report."""

    @abstractmethod
    def _report(self) -> "Report": ...

    def save_html(self, path: PathLike) -> None:
        """Write the report that `--html` does: one file that works offline. It needs the extra `html`."""
        suffix_of(path, html.SUFFIXES)
        html.check_extra()
        from sim.page.html.document import render

        write_text(path, render(self._page(), self._report()))
