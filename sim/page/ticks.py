"""The words along a chart's scales, in any medium."""

import textwrap
from typing import NamedTuple

from sim import text
from sim.page.chart import Scale
from sim.scenario.values import shown

UNIT_NAMES = {
    "tokens": "Tokens",
    "turns": "Turns",
    "usd": "US dollars",
    "share": "Share",
    "rate": "Share",
    "seconds": "Time",
}


class TimeUnit(NamedTuple):
    """A unit in which to mark a scale of times."""

    seconds: int
    suffix: str


def time_unit(longest: float) -> TimeUnit:
    """Return the one unit that suits a scale of times up to `longest` seconds.

    >>> [time_unit(longest).suffix for longest in (100, 500, 9000)]
    ['s', 'm', 'h']
    """
    if longest >= 7200:
        return TimeUnit(3600, "h")
    if longest >= 120:
        return TimeUnit(60, "m")
    return TimeUnit(1, "s")


def tick_text(value: float, scale: Scale, largest: float) -> str:
    """Write a tick in its scale's unit. `largest` is the largest size that the scale shows.

    >>> tick_text(1800, Scale(unit="seconds"), 9000), tick_text(0.25, Scale(unit="share"), 1)
    ('0.5h', '25%')
    """
    match scale.unit:
        case "turns" | "count":
            return f"{value:,g}"
        case "thousands":
            return shown("", float(f"{value:.4g}"))
        case "seconds" if scale.is_log:
            return "1m" if value == 60 else text.duration(value)
        case "seconds":
            unit = time_unit(largest)
            return f"{value / unit.seconds:z,g}{unit.suffix}"
        case "share" | "rate":
            return f"{100 * value:z.6g}%"
    return text.amount(value, scale.unit).removesuffix(".00")


def with_unit(label: str, unit: str) -> str:
    """Return a label with its unit, unless it names that already or the ticks do.

    >>> [with_unit(label, "tokens") for label in ("Peak context", "Tokens saved")], with_unit("Cost", "usd")
    (['Peak context, tokens', 'Tokens saved'], 'Cost')
    """
    return f"{label}, {unit}" if unit in ("tokens", "turns") and unit not in label.lower() else label


def shortened(words: str, most: int = 48) -> str:
    """Return text as one printable line, cut to at most `most` characters."""
    words = " ".join(text.printable(words).split())
    return words if len(words) <= most else words[: most - 1] + "…"


def bar_names(scale: Scale) -> list[list[str]]:
    """Return the lines of each bar's name. Names are wrapped, since many differ only at their ends."""
    return [textwrap.wrap(shortened(name, 160), scale.letters) for name in scale.names]
