"""What a check says of an answer that does not pass it."""

from collections.abc import Iterable
from typing import Any, NamedTuple


class Failure(NamedTuple):
    """A check that an answer failed."""

    check: str
    """Its name in JSON."""
    cause: str
    """What is wrong, as a sentence that can stand in a headline."""
    withholds: bool
    """Whether the answer is not to be given at all. Otherwise it is given as less than it seemed."""


def withheld(failures: Iterable[Failure]) -> str | None:
    """Return why an answer is not given, or None if it is."""
    return " ".join(failure.cause for failure in failures if failure.withholds) or None


def as_keys(failures: Iterable[Failure]) -> dict[str, Any]:
    """Return the keys that the JSON of every checked answer has."""
    failures = list(failures)
    return {"withheld": withheld(failures), "failed_checks": [failure._asdict() for failure in failures]}
