"""Tables as DataFrames, and tables and JSON as files. The kind of file follows from its suffix."""

import csv
import io
import json
import math
import re
from collections.abc import Container, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sim.errors import InputError
from sim.files import PathLike, check_writable, write_text
from sim.page.typeset import as_latex, as_markdown
from sim.text import printable

if TYPE_CHECKING:
    import pandas as pd

TABLE_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".md", ".tex")
FIGURE_SUFFIXES = (".png", ".svg", ".pdf")
TYPESET = {".md": as_markdown, ".tex": as_latex}

Columns = Mapping[str, Iterable[Any]]


def suffix_of(path: PathLike, allowed: tuple[str, ...]) -> str:
    """Return a path's suffix in lower case, or raise an `InputError` if it is not one of those allowed."""
    suffix = Path(path).suffix.lower()
    if suffix not in allowed:
        raise InputError(
            f"{path}: end the name with one of {', '.join(allowed)}, to say what kind of file to write"
        )
    return suffix


def check_table(path: PathLike) -> None:
    """Raise an `InputError` if a table could not be written to this path."""
    check_writable(Path(path))
    suffix_of(path, TABLE_SUFFIXES)


def as_json(document: Any) -> str:
    """Return a document as indented JSON. NaN and infinity are refused, as JSON has neither."""
    return json.dumps(document, indent=2, allow_nan=False)


def columns_of(rows: Iterable[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """Turn rows into columns by name, with None where a row lacks one."""
    rows = list(rows)
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}


def without_metrics(columns: Columns, metrics: Container[str]) -> Columns:
    """Return columns less those of some metrics, their intervals and their differences."""
    return {
        name: column
        for name, column in columns.items()
        if re.sub(r"(_difference)?(_low|_high)?$", "", name) not in metrics
    }


def frame_of(columns: Columns, varied: Container[str] = ()) -> "pd.DataFrame":
    """Return columns as a DataFrame in which each has one type. It imports pandas only now, as that is slow.

    In the columns of `varied` keys, None becomes the word "unset", since grouping would drop its rows.
    """
    import pandas as pd

    typed = {name: _of_one_type(column, is_varied=name in varied) for name, column in columns.items()}
    return pd.DataFrame(typed)


def _of_one_type(column: Any, *, is_varied: bool) -> Any:
    """Return a column in a form to which pandas gives one type. An array already has one."""
    import pandas as pd

    if not isinstance(column, list):
        return column
    if is_varied:
        column = ["unset" if value is None else value for value in column]
    if any(isinstance(value, str) for value in column):
        return [None if value is None else str(value) for value in column]
    if None not in column:
        return column
    kinds = {type(value) for value in column if value is not None}
    if not kinds:
        return [math.nan for _ in column]
    if kinds == {bool}:
        return pd.array(column, "boolean")
    return column


def write_table(path: PathLike, columns: Columns) -> None:
    """Write columns as CSV, TSV, JSON, JSON lines, Markdown or LaTeX, by the path's suffix."""
    suffix = suffix_of(path, TABLE_SUFFIXES)
    if typeset := TYPESET.get(suffix):
        write_text(
            path, typeset({name: list(map(_python_value, column)) for name, column in columns.items()})
        )
        return
    rows = zip(*(map(_python_value, column) for column in columns.values()), strict=True)
    if suffix in (".json", ".jsonl"):
        lines = [json.dumps(dict(zip(columns, row, strict=True))) for row in rows]
        if suffix == ".json":
            write_text(path, "[\n" + ",\n".join(lines) + "\n]\n")
        else:
            write_text(path, "".join(f"{line}\n" for line in lines))
        return
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t" if suffix == ".tsv" else ",")
    writer.writerow(map(_as_cell, columns))
    writer.writerows(map(_as_cell, row) for row in rows)
    write_text(path, text.getvalue())


def _python_value(value: Any) -> Any:
    """Return a value as one of Python's own types, with None for NaN."""
    if hasattr(value, "item"):
        value = value.item()
    if isinstance(value, float) and math.isnan(value):
        return None
    return value


def _as_cell(value: Any) -> Any:
    """Keep text as text: spell out control characters, and put an apostrophe before what looks like a formula."""
    if not isinstance(value, str):
        return value
    text = value if value.isprintable() else printable(value).replace("\n", r"\n")
    return f"'{text}" if value.lstrip().startswith(("=", "+", "-", "@")) else text
