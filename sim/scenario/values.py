"""The values of a scenario's keys, as people read them."""

import re
from collections.abc import Mapping
from typing import Any

_STRING = re.compile(r'"((?:[^"\\]|\\.)*)"')
_WORD = re.compile(r"(?!null$|Null$|NULL$)[\w$][\w.%/-]*")


def unit_of(key: str) -> str:
    """Return how a scenario key's numbers are shown: as "seconds" or as a plain "number"."""
    if key.startswith("params."):  # their names are the user's, and they would read 5m as five million
        return "number"
    *_, name = (part for part in key.split(".") if part not in ("components", "mean", "median", "min", "max"))
    return (
        "seconds"
        if name.endswith(("ttl", "keep_alive", "idle", "duration", "_time", "after", "start"))
        else "number"
    )


def shown(key: str, value: Any) -> str:
    """Format a key's value briefly, but exactly enough to paste into a scenario.

    >>> shown("window", 200_000), shown("base", 13_250), shown("cache.ttl", 3600), shown("policy.snip", "off")
    ('200K', '13.25K', '1h', 'off')
    """
    if isinstance(value, str) and value.startswith("{"):
        # A mapping, which is held as JSON. Only plain words can do without their quotes.
        return _STRING.sub(lambda found: found[1] if _WORD.fullmatch(found[1]) else found[0], value)
    if type(value) not in (int, float):
        return "unset" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
    if key == "seed":
        return str(value)
    if unit_of(key) == "seconds":
        size, suffix = (3600, "h") if value % 3600 == 0 else (60, "m") if value % 60 == 0 else (1, "s")
        return f"{value / size:.10g}{suffix}" if value else "0s"
    size, suffix = (10**6, "M") if value >= 1e6 else (1000, "K") if value >= 1e3 else (1, "")
    return f"{value / size:.10g}{suffix}"


def assignments(values: Mapping[str, Any]) -> str:
    """Format keys and their values as `key=value, key=value`."""
    return ", ".join(f"{key}={shown(key, value)}" for key, value in values.items())
