"""A page is what a result says. It is plain text throughout, to be shown in a terminal, notebook or report."""

from collections.abc import Callable, Sequence
from html import escape
from itertools import chain
from typing import NamedTuple

from sim.page.chart import Chart
from sim.page.glossary import explain
from sim.page.sketch import Bar, sketch_bar, sketch_chart

WIDTH = 100
"""A page fits a screen of so many columns."""


class Table(NamedTuple):
    """A table of text, with the headings of its columns.

    The first `labels` columns hold words and the rest numbers. A row of one cell is a heading.
    """

    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1


class Verbatim(NamedTuple):
    """Text to copy or a drawing, which must not be wrapped."""

    text: str


PageItem = Table | Verbatim | Chart | Bar | str
"""A chart or a bar on a page is a small sketch in text."""


class Page(NamedTuple):
    """What a result says: a title, a headline that answers the question, and then paragraphs and tables."""

    title: str
    answer: str
    blocks: Sequence[PageItem]
    """What could change a decision. With the title and the answer, it fits 40 lines and 250 words."""
    explanation: Sequence[PageItem] = ()
    """The method and the minor notes, which `--explain` adds."""
    slow_explanation: Callable[[], Sequence[PageItem]] = tuple
    """Works out more of that, which the page should not wait for."""

    def explained(self) -> "Page":
        """Return the page with its explanation and the meanings of its words."""
        blocks = [*self.blocks, *self.slow_explanation(), *self.explanation]
        whole = self._replace(blocks=blocks, explanation=(), slow_explanation=tuple)
        return whole._replace(blocks=[*whole.blocks, *filter(None, [whole.glossary])])

    @property
    def glossary(self) -> str:
        """The meanings of the words on this page that a newcomer may not know."""
        said = [self.title, self.answer]
        blocks = [*self.blocks, *self.explanation]
        for block in blocks:
            if isinstance(block, Table):
                said += chain(block.columns, *block.rows)
        said += [block for block in blocks if isinstance(block, str)]
        return explain(said)


def as_html(page: Page) -> str:
    """Return a page as HTML, for a notebook to display."""
    head = f"<p>{escape(page.title)}</p><p><strong>{escape(page.answer)}</strong></p>"
    # The classes keep a notebook from reading the text between two prices as mathematics.
    body = f"{head}{blocks_as_html(page.blocks)}"
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def blocks_as_html(blocks: Sequence[PageItem]) -> str:
    """Return paragraphs, tables and verbatim text as HTML, with all their text escaped."""
    return "\n".join(_block_as_html(block) for block in blocks)


def _block_as_html(block: PageItem) -> str:
    if isinstance(block, str):
        return f"<p>{escape(block)}</p>"
    if isinstance(block, Chart):
        return f"<pre>{escape(sketch_chart(block, WIDTH))}</pre>"
    if isinstance(block, Bar):
        return f"<pre>{escape(sketch_bar(block, WIDTH))}</pre>"
    if isinstance(block, Verbatim):
        return f"<pre>{escape(block.text)}</pre>"
    head = _row_as_html(block, block.columns, "th") if any(block.columns) else ""
    body = "".join(_row_as_html(block, cells, "td") for cells in block.rows)
    return f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"


def _row_as_html(table: Table, cells: Sequence[str], tag: str) -> str:
    """Return one row of a table, with words to the left and numbers to the right."""
    if len(cells) == 1:
        return f'<tr><th colspan="{len(table.columns)}" style="text-align:left">{escape(cells[0])}</th></tr>'
    tagged = []
    for index, cell in enumerate(cells):
        side = "left" if index < table.labels else "right"
        tagged.append(f'<{tag} style="text-align:{side}">{escape(cell)}</{tag}>')
    return f"<tr>{''.join(tagged)}</tr>"
