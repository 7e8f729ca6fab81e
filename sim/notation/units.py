"""Numbers as people type them. Each parser returns the value, or raises ValueError with what would be right."""

import datetime
import math
import re
from collections.abc import Callable, Mapping
from typing import TypeVar

from sim.errors import InputError, suggest
from sim.notation import limits

T = TypeVar("T")
Parser = Callable[[object], T]

_NUMBER = re.compile(r"([+-]?(?:[1-9]\d{0,2}(?:[, ]\d{3})+|\d[\d_]*)?(?:\.\d*)?(?:e[+-]?\d+)?) ?([a-z%]*)")
_DOTTED_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_DECIMAL_COMMA = re.compile(r"\d+,\d+ ?[a-zA-Z%]*")
_SIZES = {"": 1, "k": 1e3, "m": 1e6}
_TIMES = {
    "": 1,
    "ms": 1e-3,
    **dict.fromkeys(("s", "sec", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hou", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86_400),
}


def _shown(value: object) -> str:
    """Quote a value for an error, cut short if it is long."""
    return "nothing" if value is None or value == "" else repr(str(value)[:40])


def _number(value: object, suffixes: Mapping[str, float], example: str, most: float) -> float:
    """Read a number from 0 to `most`, times what its suffix stands for. An error says to write `example`."""
    match = _NUMBER.fullmatch(" ".join(str(value).lower().split()))
    try:
        if match is None:
            raise ValueError
        number = float(re.sub("[, _]", "", match[1])) * suffixes[match[2]]
    except (KeyError, ValueError):
        hint = "; write decimals with a point, not a comma" if _DECIMAL_COMMA.fullmatch(str(value)) else ""
        raise ValueError(f"expected {example}, not {_shown(value)}{hint}") from None
    if number < 0:
        raise ValueError(f"cannot be negative; expected {example}, not {_shown(value)}")
    if number > most:
        raise ValueError(f"{_shown(value)} is over the limit of {most:,}; expected {example}")
    return float(f"{number:.15g}")  # 1.1k is 1100, not 1100.0000000000002


def size(value: object) -> float:
    """Read a number of tokens that may have a fraction, as the mean of a distribution may."""
    if isinstance(value, str) and _DOTTED_THOUSANDS.fullmatch(value.strip()):
        raise ValueError(f"{value!r} is ambiguous; for thousands write {value.replace('.', '')}")
    return _number(value, _SIZES, "a number of tokens such as 20000, 20K or 1M", limits.TOKENS)


def tokens(value: object) -> int:
    """Read a whole number of tokens.

    >>> [tokens(text) for text in ("200000", "200,000", "200_000", "200k", "2e5", "0.2M")] == [200_000] * 6
    True
    """
    number = size(value)
    if not number.is_integer():
        raise ValueError(f"expected a whole number of tokens such as 20000 or 20K, not {_shown(value)}")
    return int(number)


def seconds(value: object) -> float:
    """Read a duration, and return it in seconds.

    >>> seconds(90), seconds("90s"), seconds("5m"), seconds("1.5h")
    (90.0, 90.0, 300.0, 5400.0)
    """
    return _number(value, _TIMES, "a duration such as 90, 90s, 5m or 1.5h", limits.SECONDS)


def share(value: object) -> float:
    """Read a share from 0 to 1, written as 0.2 or 20%."""
    return _number(value, {"": 1, "%": 0.01}, "a share from 0 to 1, such as 0.2 or 20%", 1)


def weight(value: object) -> float:
    """Read a relative weight, such as 0.2, 20% or 3."""
    return _number(value, {"": 1, "%": 0.01}, "a weight such as 0.2, 20% or 3", 1_000_000_000)


def dollars(value: object) -> float:
    """Read a price in dollars a million tokens, such as 6.25 or $6.25."""
    return money(value, "dollars a million tokens, such as 6.25")


def money(value: object, example: str = "dollars, such as 40") -> float:
    """Read a sum of dollars, such as 40 or $40."""
    if "," in text(value):
        raise ValueError(f"{_shown(value)} is ambiguous; write a price with a decimal point, such as 6.25")
    return _number(text(value).removeprefix("$"), {"": 1}, example, 1_000_000)


def budget(value: object) -> float:
    """Read a large sum of dollars, such as 5000, $5,000 or $200K."""
    amount = text(value).removeprefix("$")
    if _DOTTED_THOUSANDS.fullmatch(amount):
        raise ValueError(f"{_shown(value)} is ambiguous; for thousands write {amount.replace('.', '')}")
    return _number(amount, _SIZES, "dollars, such as 5000 or $200K", 1_000_000_000)


def number(most: float) -> Parser[float]:
    """Return a parser of numbers from 0 to `most`."""
    return lambda value: _number(value, {**_SIZES, "%": 0.01}, "a number", most)


def count(least: int = 0, most: int = limits.COUNT) -> Parser[int]:
    """Return a parser of whole numbers from `least` to `most`."""

    def read(value: object) -> int:
        example = f"a whole number of at least {least}"
        amount = _number(value, _SIZES, example, most)
        if amount < least or not amount.is_integer() or _DOTTED_THOUSANDS.fullmatch(str(value)):
            raise ValueError(f"expected {example}, not {_shown(value)}")
        return int(amount)

    return read


def seed(value: object) -> int:
    """Read a random seed. It is read as digits, since a float would change a long one."""
    if not re.fullmatch(r"\d{1,30}", str(value).strip()):
        raise ValueError(f"expected a whole number of at least 0, not {_shown(value)}")
    return int(str(value))


def level(value: object) -> int | str:
    """Read a level of the context: a number of tokens, or a percentage of the window.

    A percentage stays text until the window is known; see `level_in`.
    """
    if str(value).strip().endswith("%"):
        return f"{share(value) * 100:.10g}%"
    return tokens(value)


def level_in(window: int, value: int | str) -> int:
    """Return a level in tokens, for a window of this size."""
    return value if isinstance(value, int) else math.floor(window * share(value) + 1e-6)


def is_off(value: object) -> bool:
    """Say whether a value turns something off: off, false, no or null."""
    return value is None or str(value).strip().lower() in ("off", "false", "no")


def is_on(value: object) -> bool:
    """Say whether a value turns something on: on, true or yes."""
    return str(value).strip().lower() in ("on", "true", "yes")


def switch(value: object) -> bool:
    """Read true or false, which may also be written on or off, yes or no."""
    if value is None or not (is_on(value) or is_off(value)):
        raise ValueError(f"expected true or false, not {_shown(value)}")
    return is_on(value)


def text(value: object) -> str:
    """Read a value as text, with no space around it. Null is the empty text."""
    return "" if value is None else str(value).strip()


def date(value: object) -> str:
    """Read an ISO date, and return it as YYYY-MM-DD."""
    try:
        return datetime.date.fromisoformat(text(value)).isoformat()
    except ValueError:
        raise ValueError(f"expected a date such as 2026-12-01, not {_shown(value)}") from None


def one_of(*names: str) -> Parser[str]:
    """Return a parser that takes only these names, in upper or lower case."""

    def read(value: object) -> str:
        name = text(value).lower()
        if name not in names:
            raise ValueError(f"unknown value {_shown(value)}; {suggest(name, names)}")
        return name

    return read


def or_off(read: Parser[T]) -> Parser[T | None]:
    """Return a parser like `read` that also takes `off`, and gives None for it."""

    def read_or_off(value: object) -> T | None:
        try:
            return None if is_off(value) else read(value)
        except ValueError as error:
            raise ValueError(f"{error} (or write off)") from None

    return read_or_off


def positive(read: Parser[float]) -> Parser[float]:
    """Return a parser like `read` that refuses 0."""

    def read_positive(value: object) -> float:
        amount = read(value)
        if amount == 0:
            raise ValueError("must be more than 0")
        return amount

    return read_positive


def argument(name: str, read: Parser[T], value: object) -> T:
    """Read the value of a flag or a function's argument. A bad one raises an `InputError` that names it."""
    try:
        return read(value)
    except ValueError as error:
        raise InputError(f"{name}: {error}") from None
