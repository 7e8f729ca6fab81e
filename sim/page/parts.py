"""A page is what a result says. It is plain text throughout, to be shown in a terminal, notebook or report."""

from collections.abc import Sequence
from html import escape
from itertools import chain
from typing import NamedTuple

from sim.page.glossary import explain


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


PageItem = Table | Verbatim | str


class Page(NamedTuple):
    """What a result says: a title, a headline that answers the question, and then paragraphs and tables."""

    title: str
    answer: str
    blocks: Sequence[PageItem]

    @property
    def glossary(self) -> str:
        """The meanings of the words on this page that a newcomer may not know."""
        said = [self.title, self.answer]
        for block in self.blocks:
            if isinstance(block, Table):
                said += chain(block.columns, *block.rows)
        said += [block for block in self.blocks if isinstance(block, str)]
        return explain(said)


def as_html(page: Page) -> str:
    """Return a page as HTML, for a notebook to display."""
    head = f"<p>{escape(page.title)}</p><p><strong>{escape(page.answer)}</strong></p>"
    # The classes keep a notebook from reading the text between two prices as mathematics.
    body = f"{head}{blocks_as_html(page.blocks)}<p><small>{escape(page.glossary)}</small></p>"
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def blocks_as_html(blocks: Sequence[PageItem]) -> str:
    """Return paragraphs, tables and verbatim text as HTML, with all their text escaped."""
    return "\n".join(_block_as_html(block) for block in blocks)


def _block_as_html(block: PageItem) -> str:
    if isinstance(block, str):
        return f"<p>{escape(block)}</p>"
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
