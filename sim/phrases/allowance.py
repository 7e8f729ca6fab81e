"""How large a subscriber's allowance is, in words."""

from sim import text
from sim.logged.allowance import FROM_HITS, GIVEN, Allowance


def describe_allowance(allowance: Allowance, title: str) -> str:
    """Say how large the allowance of the harness with this title is, and how that is known."""
    size, blocks = text.dollars(allowance.usd), text.plural(allowance.blocks, "five-hour block")
    if allowance.source == GIVEN:
        return f"You gave the five-hour allowance as {size}."
    if allowance.source == FROM_HITS:
        how = "what you had used when you hit the limit"
    else:
        how = "how fast its usage meter rose"
    spread = text.span(allowance.least_usd, allowance.most_usd, "usd")
    sure = f", which gave {spread}" if spread else ", too little to say how much it varies"
    return (
        f"Your {title} plan allows about {size} of use in five hours. That is judged from {how} in {blocks}{sure}. "
        "If you also used the plan outside these logs, it allows more."
    )
