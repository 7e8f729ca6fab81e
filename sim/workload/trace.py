"""Traces: a session as a CSV file, with a row for each request."""

import csv
import io
import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, filterfalse, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sim.errors import MOST_PROBLEMS_SHOWN, InputError, closest, warn
from sim.files import read_text
from sim.model.tools import NO_TOOL, TOOLS, tool_kind
from sim.notation import limits, units
from sim.notation.fence import fence_problems
from sim.text import plural
from sim.workload.csv_numbers import decimal_mark, read_number, thousands_mark
from sim.workload.table import Ints, RequestTable, make_table

COLUMNS = ("turn", "wait_s", "prompt", "duration_s", "response", "tool", "result")
OPTIONAL = ("compact", "dropped")
SIZES = ("prompt", "response", "result", "dropped")
TIMES = ("wait_s", "duration_s")
MOST_LINES_ABOVE_HEADER = 20
MOST_PROBLEMS_KEPT = 1000  # in each column
ROWS_A_BATCH = 10_000
VALUES_REMEMBERED = 100_000
_SPREADSHEET_ERROR = re.compile(r"#+|#[A-Z/0]{2,}[!?]?")  # such as #N/A, which is no comment


class _Cells:
    """The cells of a column. Each batch is kept as one string, which takes a tenth of the memory of a list."""

    SEPARATOR = "\r"  # no cell holds one, since every line end is read as a line feed

    def __init__(self) -> None:
        self.batches: list[str] = []

    def extend(self, cells: Iterable[str]) -> None:
        """Add a batch of cells."""
        self.batches.append(self.SEPARATOR.join(cells))

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(batch.split(self.SEPARATOR) for batch in self.batches)


def read_trace(path: Path) -> RequestTable:
    """Read a trace, or raise an `InputError` that gives the line of each mistake."""
    lines, cells, delimiter = _read_cells(path)
    problems: list[tuple[int, str]] = []
    mark = _decimal_mark(cells, delimiter)

    def column(name: str, read: Callable[[str], int]) -> Ints:
        values = np.zeros(len(lines), np.int64)
        bad: set[str] = set()
        read = lru_cache(VALUES_REMEMBERED)(read)
        for row, text in enumerate(cells.get(name, ())):
            try:
                values[row] = read(text)
            except ValueError as error:
                values[row] = -1
                if text not in bad:
                    bad.add(text)
                    problems.append((lines[row], f"{name}: {error}"))
                if len(bad) == MOST_PROBLEMS_KEPT:
                    values[row:] = -1
                    break
        return values

    def size(text: str) -> int:
        if text[-1:].isalpha():
            return units.tokens(text)
        return units.tokens(read_number(text or "0", mark))

    def time(text: str) -> int:
        if text[-1:].isalpha():
            return round(1000 * units.seconds(text))
        return round(1000 * units.seconds(read_number(text or "0", mark)))

    def flag(text: str) -> int:
        if text.isalpha():
            return units.switch(text)
        return units.count(0, 1)(read_number(text or "0", mark))

    def kind(text: str) -> int:
        if text.isdigit():  # an unquoted 1,200 has pushed the cells along
            raise ValueError(
                f"expected a name such as read, not {text[:40]!r}; quote numbers that hold commas"
            )
        return tool_kind(text)

    turn = column("turn", lambda text: units.count(0, limits.TOKENS)(read_number(text, mark)))
    sizes = {name: column(name, size) for name in SIZES}
    wait, duration = (column(name, time) for name in TIMES)
    compact, tool = column("compact", flag), column("tool", kind)
    if turn.min() >= 0:
        for row in np.flatnonzero(np.diff(turn) < 0)[:MOST_PROBLEMS_SHOWN] + 1:
            problems.append((lines[row], f"turn: {turn[row]} follows {turn[row - 1]}; put the rows in order"))
    if problems:
        raise InputError(*(f"{path}:{line}: {problem}" for line, problem in sorted(problems)))

    tool[(tool == NO_TOOL) & (sizes["result"] > 0)] = TOOLS.index("other")
    _warn_of_unknown_tools(path, set(cells["tool"]))
    starts = np.flatnonzero(np.diff(turn, prepend=-1))
    cells.clear()  # to make room for the table
    return make_table(starts, wait=wait, duration=duration, tool=tool, compact=compact, **sizes)


def _warn_of_unknown_tools(path: Path, tools: set[str]) -> None:
    """Warn of tools whose names give no kind, as their results are never cleared."""
    unknown = [name for name in tools if TOOLS[tool_kind(name)] == "other" and name.lower() != "other"]
    if unknown:
        names = ", ".join(repr(name[:40]) for name in sorted(unknown)[:5])
        warn(f"{path}: results of {names} count as 'other' and are never cleared; the kinds are {TOOLS[1:]}")


def format_trace(table: RequestTable) -> str:
    """Return a session as the CSV text that `read_trace` reads."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(COLUMNS + OPTIONAL)
    tools = ["" if tool == NO_TOOL else TOOLS[tool] for tool in table.tool]
    columns = (table.turn + 1, table.wait / 1000, table.prompt, table.duration / 1000, table.response, tools)
    writer.writerows(zip(*columns, table.result, table.compact, table.dropped, strict=True))
    return text.getvalue()


def _decimal_mark(cells: dict[str, _Cells], delimiter: str) -> str | None:
    """Return the decimal mark that a trace's numbers show, or None if they leave it in doubt."""

    def cells_of(names: Iterable[str]) -> Iterator[str]:
        return chain.from_iterable(cells.get(name, ()) for name in names)

    sizes = filterfalse(str.isdigit, cells_of(SIZES))
    if mark := decimal_mark(cells_of(TIMES + SIZES)):
        return mark
    if delimiter == ",":  # which leaves the point as the decimal mark, unless the sizes cast doubt on it
        is_in_doubt = any(re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", cell) for cell in sizes)
        return None if is_in_doubt else "."
    return {".": ",", ",": "."}.get(thousands_mark(sizes) or "")


def _read_cells(path: Path) -> tuple[Sequence[int], dict[str, _Cells], str]:
    """Return the line of each row, the cells of each known column, and the delimiter."""
    # A StringIO would take four bytes for each character.
    text = io.TextIOWrapper(io.BytesIO(read_text(path, limits.TRACE_BYTES).encode()), "utf-8")
    header_line, delimiter, header = _find_header(path, text)
    text.seek(0)
    reader = csv.reader(
        islice(text, header_line, None), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    lines = array("i")
    batch: list[list[str]] = []
    some_short, maybe_split = False, 0
    cells = {name: _Cells() for name in header if name in COLUMNS + OPTIONAL}
    needed = max(index for index, name in enumerate(header) if name in COLUMNS) + 1

    def store_batch() -> None:
        for name, column in cells.items():
            index = header.index(name)
            column.extend([row[index].strip() if index < len(row) else "" for row in batch])
        batch.clear()

    try:
        for row in reader:
            line = header_line + reader.line_num
            if not "".join(row).strip():
                continue
            if row[0].startswith("#") and (len(row) < needed or not _SPREADSHEET_ERROR.fullmatch(row[0])):
                continue
            if len(row) < needed or "".join(row[len(header) :]).strip():
                hint = "; quote numbers that hold the separator" if len(row) > len(header) else ""
                uneven = f"{path}:{line}: {plural(len(row), 'cell')}, but the header has {len(header)}{hint}"
                raise InputError(*fence_problems(row[0], str(path), line) or [uneven])
            if len(lines) == limits.REQUESTS_A_SESSION:
                raise InputError(f"{path}: over the limit of {limits.REQUESTS_A_SESSION:,} requests")
            lines.append(line)
            some_short |= len(row) < len(header)
            may_spill = delimiter == "," and len(row) > needed
            if may_spill and not maybe_split and re.fullmatch(r"\d{3}", row[needed]):
                maybe_split = line
            if len(batch) == ROWS_A_BATCH:
                store_batch()
            batch.append(row)
    except csv.Error as error:
        raise InputError(f"{path}:{header_line + reader.line_num}: not valid CSV: {error}") from None
    if not lines:
        raise InputError(f"{path}: no requests below the header")
    store_batch()
    if some_short and maybe_split:  # an unquoted 3,250 can spill into an optional column
        warn(f"{path}:{maybe_split}: has more cells than other rows; if a number holds a comma, quote it")
    return lines, cells, delimiter


class _Header(NamedTuple):
    """A line of a file that may be its header, cut at one delimiter."""

    line: int
    delimiter: str
    names: list[str]


def _possible_headers(text: Iterable[str]) -> Iterator[_Header]:
    """Yield each line near the top, cut at each delimiter, with its cells written as we name columns."""
    for number, line in enumerate(islice(text, MOST_LINES_ABOVE_HEADER), 1):
        for delimiter in ",;\t|":
            for row in csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True):
                names = ["_".join(re.findall(r"[^\W_]+", cell.lower())) for cell in row]
                yield _Header(number, delimiter, names)


def _find_header(path: Path, text: Iterable[str]) -> _Header:
    """Return the line near the top that names the most columns, or refuse it if they are not the right ones."""
    best = max(
        _possible_headers(text),
        key=lambda candidate: len(set(candidate.names) & set(COLUMNS)),
        default=_Header(line=1, delimiter=",", names=[]),
    )
    number, header = best.line, best.names
    problems = [
        f"the column {name!r} is there twice" for name in COLUMNS + OPTIONAL if header.count(name) > 1
    ]
    absent = [name for name in COLUMNS + OPTIONAL if name not in header]
    unknown = [name for name in header if name and name not in COLUMNS + OPTIONAL]
    for name in unknown:
        if match := closest(name, absent, 0.75):
            problems.append(f"unknown column {name!r}; did you mean {match!r}?")
    if missing := [name for name in absent if name in COLUMNS]:
        problems.append(f"the header lacks {', '.join(missing)}; it must name {','.join(COLUMNS)}")
    if problems:
        raise InputError(*(f"{path}:{number}: {problem}" for problem in problems))
    if unknown:
        warn(f"{path}:{number}: ignored the columns {', '.join(repr(name[:40]) for name in unknown[:5])}")
    return best
