"""Numbers and users' words as people read them."""

import unicodedata
from collections.abc import Sequence


def tokens(value: float) -> str:
    """Write a number of tokens to three digits, with K, M or B.

    >>> [tokens(n) for n in (450, 7_800, 967_000, 999_990, 1_250_000, 19_501_950)]
    ['450', '7.8K', '967K', '1M', '1.25M', '19.5M']
    """
    rounded = float(f"{value:.3g}")
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "K")):
        if abs(rounded) >= size:
            return f"{rounded / size:g}{suffix}"
    return f"{value:.0f}"


def duration(seconds: float) -> str:
    """Write a time in seconds, minutes or hours, whichever suits its size.

    >>> [duration(s) for s in (67, 300, 5400)]
    ['67s', '5m', '1.5h']
    """
    if abs(seconds) >= 3600:
        number, suffix = seconds / 3600, "h"
    elif abs(seconds) >= 120:
        number, suffix = seconds / 60, "m"
    else:
        number, suffix = seconds, "s"
    decimals = 0 if number >= 30 else 1
    return f"{round(number, decimals):,g}{suffix}"


def dollars(value: float) -> str:
    """Write a sum of money, with more decimals the smaller it is."""
    if abs(value) >= 1000:
        decimals = 0
    elif abs(value) >= 0.01 or value == 0:
        decimals = 2
    else:
        decimals = 4
    sign = "-" if value < 0 else ""
    return f"{sign}${abs(value):,.{decimals}f}"


def percent(share: float) -> str:
    """Write a share as a percentage."""
    return f"{share:.2%}" if 0 < abs(share) < 0.01 else f"{share:.1%}".replace(".0%", "%")


def count(value: float) -> str:
    """Write a count or a mean of counts, with decimals only where it is small and not whole."""
    if abs(value) >= 100 or value == int(value):
        return f"{value:,.0f}"
    if abs(value) >= 10:
        return f"{value:.1f}"
    return f"{value:.2f}" if abs(value) >= 0.1 else f"{value:.2g}"


def turns(value: float) -> str:
    """Write a number of turns to one decimal, or to two if it is below one."""
    return f"{value:,.2f}" if 0 < abs(value) < 1 else f"{value:,.1f}"


_BY_UNIT = {
    "turns": turns,
    "tokens": tokens,
    "count": count,
    "share": percent,
    "rate": percent,
    "usd": dollars,
    "seconds": duration,
}


def amount(value: float | None, unit: str) -> str:
    """Write a value in the style of its unit, or a dash for None."""
    return "–" if value is None else _BY_UNIT[unit](value)


def span(low: float | None, high: float | None, unit: str) -> str:
    """Write a range as "low to high", or nothing if neither end is known."""
    return "" if low is None and high is None else f"{amount(low, unit)} to {amount(high, unit)}"


def plural(number: float, noun: str) -> str:
    """Write a number with its noun, such as "1 turn" or "3 turns"."""
    return f"{count(number)} {noun}{'' if number == 1 else 's'}"


def listed(words: Sequence[str]) -> str:
    """Join words as a sentence does.

    >>> listed(["a", "b", "c"])
    'a, b and c'
    """
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def printable(text: str) -> str:
    r"""Spell out control characters, so that a name cannot drive the terminal.

    >>> printable("a\x1b[2Jb")
    'a\\x1b[2Jb'
    """
    return "".join(
        ascii(char)[1:-1] if char != "\n" and unicodedata.category(char) in ("Cc", "Cs") else char
        for char in text
    )
