"""Pages in a terminal. Every string goes through `plain`, so none is read as markup."""

import io

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from sim.page.parts import Page, Table, Verbatim
from sim.text import printable

WIDTH_OF_A_FILE = 110


def plain(text: str, style: str = "") -> Text:
    """Return a string as Rich text that is safe to print, and is never read as markup."""
    return Text(printable(text), style)


def console(*, stderr: bool = False) -> Console:
    """Return a console for standard output or error. It has a fixed width if it is not a terminal."""
    stream = Console(stderr=stderr, highlight=False)
    if not stream.is_terminal:
        stream.width = WIDTH_OF_A_FILE
    return stream


def show(page: Page, to: Console) -> None:
    """Print a page to a console."""
    to.print(plain(page.title, "dim"), soft_wrap=True)
    to.print(plain(page.answer, "bold"), soft_wrap=not to.is_terminal)
    for block in page.blocks:
        to.print()
        if isinstance(block, Table):
            to.print(_table(block))
        elif isinstance(block, Verbatim):
            to.print(plain(block.text), soft_wrap=True)
        else:
            to.print(plain(block), soft_wrap=not to.is_terminal)
    if page.glossary:
        to.print()
        to.print(plain(page.glossary, "dim"), soft_wrap=not to.is_terminal)


def as_text(page: Page) -> str:
    """Return a page as plain text, with no colour."""
    text = io.StringIO()
    show(page, Console(file=text, width=WIDTH_OF_A_FILE, force_jupyter=False, force_terminal=False))
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())


def _table(table: Table) -> RichTable:
    drawn = RichTable(
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
        show_header=any(table.columns),
    )
    for index, name in enumerate(table.columns):
        drawn.add_column(plain(name), justify="left" if index < table.labels else "right", overflow="fold")
    indent = "  " if any(len(row) == 1 for row in table.rows) else ""
    for first, *rest in table.rows:
        if rest:
            drawn.add_row(plain(indent + first), *map(plain, rest))
        else:
            drawn.add_row(plain(first, "bold"))
    return drawn
