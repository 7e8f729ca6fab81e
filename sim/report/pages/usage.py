"""The parts of pages that show use over time, and a subscriber's allowance."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from sim import text
from sim.analysis.logged.totals import TOKENS
from sim.analysis.usage.allowance import FROM_HITS, GIVEN, Allowance
from sim.report.page import PageItem, Table

if TYPE_CHECKING:
    from sim.analysis.advice.advice import Advice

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


def describe_allowance(allowance: Allowance, title: str) -> str:
    """Say how large the allowance of the harness with this title is, and how that is known."""
    size, blocks = text.dollars(allowance.usd), text.plural(allowance.blocks, "five-hour block")
    if allowance.source == GIVEN:
        return f"You gave the five-hour allowance as {size}."
    how = (
        "what you had used when you hit the limit"
        if allowance.source == FROM_HITS
        else "how fast its usage meter rose"
    )
    spread = text.span(allowance.least_usd, allowance.most_usd, "usd")
    sure = f", which gave {spread}" if spread else ", too little to say how much it varies"
    return (
        f"Your {title} plan allows about {size} of use in five hours. That is judged from {how} in {blocks}{sure}. "
        "If you also used the plan outside these logs, it allows more."
    )


def lock_out_blocks(found: "Advice") -> Iterator[str]:
    """Say how often a subscriber would have hit the limit with the advice and without, and what that rests on."""
    if not (plan := found.subscription):
        if found.unit == "usd":
            yield (
                "On a subscription, add --allowance with the dollars of use that your plan allows in five hours, "
                "to see how often you would hit that limit."
            )
        elif found.allowance:
            yield "--allowance is in dollars, and these sessions have no price. Add --prices to use it."
        return
    before = plan.unchanged
    after = plan.changed.get("balanced" if found.prefers_balanced else "cheapest", before)
    allowance = describe_allowance(plan.allowance, found.trials.harness.title)
    blocks = text.plural(plan.blocks, "five-hour block")
    if not found.advised or not (before.blocks or after.blocks):
        yield f"Your plan's allowance ran out in {before.blocks or 'none'} of {blocks}. {allowance}"
        return
    count = "as before" if after.blocks == before.blocks else f"instead of {before.blocks}"
    then, now = f"{after.hours:.1f}", f"{before.hours:.1f}"
    contrast = "as before" if then == now else f"instead of {now}"
    wait = f"You would have waited {then} hours in all for it to reset, {contrast}."
    if not (before.hours or after.hours):
        wait = "Credits or another way round the limit kept you working, so there was no wait."
    yield (
        f"With this change you would have hit your plan's limit in {after.blocks or 'none'} of {blocks}, {count}. "
        f"{wait} {allowance}"
    )
    yield (
        "Take those counts as rough. They assume that a plan measures use by its cost at list prices, which was 37% "
        "off for the two Codex accounts that we could test, and that work cut off by a limit would have gone on at "
        "the same pace. Weekly limits are left out."
    )
