"""Tables for a document, in Markdown or LaTeX. Their figures are rounded, and their text stays text."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from sim.text import printable

DIGITS = 4
LATEX_WORDS = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    # The \\ that ends a row would take these from the start of the next.
    **{sign: f"{{{sign}}}" for sign in "[*"},
}

Values = Mapping[str, Sequence[Any]]


class Column(NamedTuple):
    """A column as it is written, with its heading first."""

    cells: list[str]
    is_numeric: bool


def as_markdown(values: Values) -> str:
    """Return columns as a table in GitHub's Markdown."""
    columns = _columns(values, _markdown_text, minus="-")
    head, *rows = _rows(columns)
    rule = ["---:" if column.is_numeric else ":---" for column in columns]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (head, rule, *rows))


def as_latex(values: Values) -> str:
    """Return columns as a LaTeX `tabular`, which needs the package booktabs."""
    columns = _columns(values, _latex_text, minus="$-$")
    head, *rows = (" & ".join(cells) + r" \\" for cells in _rows(columns))
    sides = "".join("r" if column.is_numeric else "l" for column in columns)
    opening = [r"% Needs \usepackage{booktabs}", rf"\begin{{tabular}}{{{sides or 'l'}}}", r"\toprule"]
    return "\n".join([*opening, head, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", ""])


def rounded(number: float) -> str:
    """Write a number to four digits, or whole if it has more before the point.

    >>> [rounded(number) for number in (1234567.8, 12.34567, 0.000012345678, 0.5, -0.0)]
    ['1,234,568', '12.35', '0.00001235', '0.5', '0']
    """
    if isinstance(number, int):
        return f"{number:,}"
    if abs(number) < 1e-12 or not math.isfinite(number):  # what is so small is an error of rounding
        return f"{number:z.0f}"
    decimals = max(0, DIGITS - 1 - math.floor(math.log10(abs(number))))
    written = f"{number:,.{decimals}f}"
    return written.rstrip("0").removesuffix(".") if decimals else written


def _rows(columns: Sequence[Column]) -> list[tuple[str, ...]]:
    """Return the headings and then each row. A table with no columns still has a line for headings."""
    return list(zip(*(column.cells for column in columns), strict=True)) or [()]


def _columns(values: Values, escaped: Callable[[str], str], minus: str) -> list[Column]:
    """Write each column, with the two ends of an estimate's interval in the cell of its mean."""

    def written(value: Any) -> str:
        if type(value) in (int, float):
            return rounded(value).replace("-", minus)
        return "" if value is None else escaped(printable(str(value)).replace("\n", r"\n"))

    estimates = [name for name in values if f"{name}_low" in values and f"{name}_high" in values]
    ends = {f"{name}_{end}" for name in estimates for end in ("low", "high")}
    columns = []
    for name, column in values.items():
        if name in ends:
            continue
        cells = [written(value) for value in column]
        if name in estimates:
            for row, (low, high) in enumerate(
                zip(values[f"{name}_low"], values[f"{name}_high"], strict=True)
            ):
                if low != high:
                    cells[row] += f" ({written(low) or '?'} to {written(high) or '?'})"
        is_numeric = all(value is None or type(value) in (int, float) for value in column)
        columns.append(Column([written(name), *cells], is_numeric))
    return columns


def _markdown_text(words: str) -> str:
    """Escape all that could be markup. An underscore inside a word cannot."""
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", words)


def _latex_text(words: str) -> str:
    """Escape all that LaTeX would obey, and keep hyphens from joining into a dash."""
    return re.sub("-(?=-)", "-{}", words.translate(str.maketrans(LATEX_WORDS)))
