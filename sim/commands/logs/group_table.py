"""The table of `sim logs --by`."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from sim import text
from sim.logged.totals import TOKENS
from sim.page.parts import PageItem, Table

_HEADINGS = {"day": "day (UTC)", "week": "week from Monday (UTC)", "block": "five-hour block (UTC)"}
MOST_ROWS = 10


class Grouped(NamedTuple):
    """What `--by` puts on a page, and in its explanation."""

    blocks: list[PageItem]
    explanation: list[PageItem]


def tabulated(by: str, groups: list[dict[str, Any]]) -> Grouped:
    """Tabulate the groups. Of many, the page has the latest periods, or else the dearest groups."""
    columns = [_HEADINGS.get(by, by), "sessions", "requests", "tokens", "cost"]
    rows = [_row(by, group) for group in groups]
    note = "The groups include subagents and side calls."
    if by == "block":
        note += " A subscription's allowance is counted in such blocks."
    hits = sum(group["limit_hits"] for group in groups)
    if hits:
        columns.append("limit hits")
        for row, group in zip(rows, groups, strict=True):
            row.append(_hits(group["limit_hits_by_kind"]))
        note += (
            " A limit hit is a time that your plan's allowance ran out, however often you then tried again."
        )
    whole = Table(columns, rows)
    if len(rows) <= MOST_ROWS:
        return Grouped([whole], [note])
    which, shown = ("latest", rows[-MOST_ROWS:]) if by in _HEADINGS else ("dearest", rows[:MOST_ROWS])
    rest = f"These are the {which} {MOST_ROWS} of {len(rows):,}; --explain and --out give them all."
    if hits:
        rest += f" They have {text.plural(hits, 'limit hit')} in all."
    return Grouped([Table(columns, shown), rest], [whole, note])


def _row(by: str, group: dict[str, Any]) -> list[str]:
    label = group[by]
    if by == "block":
        day, start = label.removesuffix("Z").split("T")
        _, end = group["ends"].removesuffix("Z").split("T")
        label = f"{day} {start} to {end}"
    return [
        label,
        text.count(group["sessions"]),
        text.count(group["requests"]),
        text.tokens(sum(group[name] for name in TOKENS)),
        text.amount(group["cost_usd"], "usd"),
    ]


def _hits(kinds: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {kind.replace('_', '-')}" for kind, count in kinds.items())
