"""Numbers in a CSV file, in whichever convention the spreadsheet that saved it follows."""

import re
from collections.abc import Iterable

_GROUPED = r"[1-9]\d{0,2}(?:%s\d{3})+"
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_SPACES = re.compile(r"(?<=\d)[\s_'’](?=\d{3}(?!\d))")
_WITH_MARK = {
    ".": re.compile(rf"[+-]?(?:{_GROUPED % ','}|\d+|(?=\.\d))(?:\.\d*)?(?:[eE][+-]?\d+)?"),
    ",": re.compile(rf"[+-]?(?:{_GROUPED % '[.]'}|\d+|(?=,\d))(?:,\d*)?(?:[eE][+-]?\d+)?"),
}


def decimal_mark(cells: Iterable[str]) -> str | None:
    """Return the decimal mark that the first telling cell shows, if any does."""
    for cell in cells:
        if not cell.isdigit():
            marks = [mark for mark, pattern in _WITH_MARK.items() if pattern.fullmatch(_SPACES.sub("", cell))]
            if len(marks) == 1:
                return marks[0]
    return None


def thousands_mark(whole_numbers: Iterable[str]) -> str | None:
    """Return the mark that groups thousands, if a cell shows it. Among whole numbers, 3.250 can only be 3250."""
    for cell in whole_numbers:
        if _EITHER.fullmatch(cell) and not cell.endswith("000"):
            return cell[-4]
    return None


def read_number(cell: str, mark: str | None) -> float:
    """Read a cell as a number, given the file's decimal mark or None if that is not known.

    >>> read_number("1,234.5", "."), read_number("1.234,5", ","), read_number("1 234", None)
    (1234.5, 1234.5, 1234.0)
    """
    text = _SPACES.sub("", cell)
    if mark is None and _EITHER.fullmatch(text):
        raise ValueError(
            f"{cell!r} is ambiguous: thousands or a decimal? Save it without thousands separators"
        )
    if not _WITH_MARK[mark or "."].fullmatch(text):
        note = " (this file's decimal mark is a comma)" if mark == "," else ""
        raise ValueError(f"expected a number{note}, not {cell[:40]!r}")
    if mark == ",":
        return float(text.replace(".", "").replace(",", "."))
    return float(text.replace(",", ""))
