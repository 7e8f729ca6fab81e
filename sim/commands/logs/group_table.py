"""The table of `sim logs --by`."""

from collections.abc import Mapping
from typing import Any

from sim import text
from sim.logged.totals import TOKENS
from sim.page.parts import PageItem, Table

_HEADINGS = {"day": "day (UTC)", "week": "week from Monday (UTC)", "block": "five-hour block (UTC)"}


def group_blocks(by: str, groups: list[dict[str, Any]]) -> list[PageItem]:
    """Return the table of `--by`, and a note on what it counts."""
    has_hits = any(each["limit_hits"] for each in groups)
    columns = (_HEADINGS.get(by, by), "sessions", "requests", "tokens", "cost", *["limit hits"] * has_hits)
    rows = [
        [
            f"{each[by][:10]} {each[by][11:16]} to {each['ends'][11:16]}" if by == "block" else each[by],
            text.count(each["sessions"]),
            text.count(each["requests"]),
            text.tokens(sum(each[name] for name in TOKENS)),
            text.amount(each["cost_usd"], "usd"),
            *[_hits(each["limit_hits_by_kind"])] * has_hits,
        ]
        for each in groups
    ]
    hits = (
        "A limit hit is a time that your plan's allowance ran out, however often you then tried again."
        if has_hits
        else "The logs record no time that you hit your plan's limit."
    )
    blocks = " A subscription's allowance is counted in such blocks." * (by == "block")
    return [
        Table(columns, rows),
        f"This table includes subagents and side calls.{blocks} {hits}",
    ]


def _hits(kinds: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {kind.replace('_', '-')}" for kind, count in kinds.items())
