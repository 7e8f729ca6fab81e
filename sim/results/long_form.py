"""Tables in long form, which have a row for each metric of each thing that was measured."""

from collections.abc import Container, Iterable, Iterator, Mapping
from typing import Any

from sim.results.metrics import as_row
from sim.results.statistics import Estimate

Rows = Iterator[dict[str, Any]]


def of_estimates(
    labels: Mapping[str, Any],
    estimates: Mapping[str, Estimate],
    differences: Mapping[str, Estimate] | None = None,
) -> Rows:
    """Yield a row for each estimate: the labels, its metric, its parts, and any difference from a baseline."""
    for name, estimate in estimates.items():
        change = as_row({"difference": differences[name]}) if differences else {}
        yield {**labels, "metric": name, **estimate._asdict(), **change}


def of_values(rows: Iterable[Mapping[str, Any]], labels: Container[str]) -> Rows:
    """Yield a row for each number of each row. The columns named in `labels` are repeated beside it."""
    for row in rows:
        kept = {name: value for name, value in row.items() if name in labels}
        for name, value in row.items():
            if name not in labels:
                yield {**kept, "metric": name, "value": value}
