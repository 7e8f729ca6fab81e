"""The table of `sim logs --by`."""

from collections.abc import Mapping
from typing import Any

from sim import text
from sim.logged.totals import TOKENS
from sim.page.parts import PageItem, Table

_HEADINGS = {"day": "day (UTC)", "week": "week from Monday (UTC)", "block": "five-hour block (UTC)"}


def group_blocks(by: str, groups: list[dict[str, Any]]) -> list[PageItem]:
    """Return the table of `--by`, and a note on what it counts."""
    columns = [_HEADINGS.get(by, by), "sessions", "requests", "tokens", "cost"]
    rows = [_row(by, group) for group in groups]
    note = "This table includes subagents and side calls."
    if by == "block":
        note += " A subscription's allowance is counted in such blocks."
    if any(group["limit_hits"] for group in groups):
        columns.append("limit hits")
        for row, group in zip(rows, groups, strict=True):
            row.append(_hits(group["limit_hits_by_kind"]))
        note += (
            " A limit hit is a time that your plan's allowance ran out, however often you then tried again."
        )
    else:
        note += " The logs record no time that you hit your plan's limit."
    return [Table(tuple(columns), rows), note]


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
