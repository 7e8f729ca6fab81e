"""Dataclasses of numbers as NumPy records, which the fast engine works on and both engines hand back."""

from collections.abc import Iterable, Iterator
from dataclasses import fields
from functools import cache
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sim.model.types import MOST_NUMBERS, Numbers

Records = NDArray[np.void]


@cache
def record_type(cls: type) -> np.dtype[Any]:
    """Return the record with the same fields as a dataclass, its groups included."""
    kinds: dict[Any, Any] = {
        int: np.int64,
        float: np.float64,
        bool: np.bool_,
        Numbers: (np.float64, MOST_NUMBERS),
    }
    hints: dict[str, Any] = {item.name: item.type for item in fields(cls)}
    return np.dtype(
        [(name, kinds.get(hint) or record_type(hint)) for name, hint in hints.items()], align=True
    )


def as_records(cls: type, instances: Iterable[Any]) -> Records:
    """Return instances of a dataclass as an array of its records."""
    flat = _flat_type(cls)
    return np.array(list(map(attrgetter(*flat.names or ()), instances)), flat).view(record_type(cls))


@cache
def _flat_type(cls: type) -> np.dtype[Any]:
    """Return a record of the same bytes as the nested record, with a dotted name for each number."""

    def leaves(record: np.dtype[Any], prefix: str, start: int) -> Iterator[tuple[str, np.dtype[Any], int]]:
        for name, (kind, offset, *_) in (record.fields or {}).items():
            if kind.fields:
                yield from leaves(kind, f"{prefix}{name}.", start + offset)
            else:
                yield prefix + name, kind, start + offset

    names, formats, offsets = zip(*leaves(record_type(cls), "", 0), strict=True)
    return np.dtype(
        {"names": names, "formats": formats, "offsets": offsets, "itemsize": record_type(cls).itemsize}
    )
