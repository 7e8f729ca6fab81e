"""What advice says of lock-outs."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from sim import text
from sim.phrases.allowance import describe_allowance

if TYPE_CHECKING:
    from sim.commands.advise.advice import Advice


def lock_out_blocks(advice: "Advice") -> Iterator[str]:
    """Say how often a subscriber would have hit the limit with the advice and without, and what that rests on."""
    plan = advice.subscription
    if plan is None:
        if advice.unit == "usd":
            yield (
                "On a subscription, add --allowance with the dollars of use that your plan allows in five hours, "
                "to see how often you would hit that limit."
            )
        elif advice.allowance:
            yield "--allowance is in dollars, and these sessions have no price. Add --prices to use it."
        return
    before = plan.unchanged
    after = plan.changed.get("balanced" if advice.prefers_balanced else "cheapest", before)
    allowance = describe_allowance(plan.allowance, advice.what_if.harness.title)
    blocks = text.plural(plan.blocks, "five-hour block")
    if not advice.advised or not (before.blocks or after.blocks):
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
