"""The page of `sim calc --away`."""

from collections.abc import Iterator

from sim import text
from sim.commands.calc.away import CLEAR, COMPACT_AFTER, COMPACT_BEFORE, LEAVE, Break, Choice
from sim.page.parts import PageItem, Table

LABELS = {
    LEAVE: "Leave it",
    COMPACT_BEFORE: "Compact before you go",
    COMPACT_AFTER: "Compact when you are back",
    CLEAR: "Clear",
}


def title(found: Break) -> str:
    """Return the question in a few words."""
    length = f"{found.away / 60:.0f}m" if 3600 < found.away < 7200 else text.duration(found.away)
    return f"at {text.tokens(found.used)}, away for {length}"


def answer(found: Break) -> str:
    """Return the headline: what to do, and what it costs beside the other choice that keeps the work."""
    verdict, costs = found.verdict, {name: each.cost_usd for name, each in found.choices.items()}
    if verdict == CLEAR:
        return f"Clear: this session cannot go on for {text.plural(found.turns, 'more turn')}."
    other, doing = (COMPACT_BEFORE, "compact first") if verdict == LEAVE else (LEAVE, "leave it")
    against = "" if costs[other] is None else f", against {text.amount(costs[other], 'usd')} if you {doing}"
    turns = "turn costs" if found.turns == 1 else f"{found.turns} turns cost"
    return f"{LABELS[verdict]}: the next {turns} {text.amount(costs[verdict], 'usd')}{against}."


def blocks(found: Break) -> list[PageItem]:
    """Return the table of choices, and what the reader must know to choose."""
    rows = [
        [LABELS[name], _forgets(name, each), text.tokens(each.resumes_at), text.amount(each.cost_usd, "usd")]
        for name, each in found.choices.items()
    ]
    clearing = (
        "Clearing applies only if you come back to a new task, or have written down what this one needs."
    )
    return [
        Table(("", "forgets", "context after", "cost"), rows, labels=2),
        " ".join(_notes(found)),
        clearing,
    ]


def _forgets(name: str, choice: Choice) -> str:
    if not choice.forgotten_tokens:
        return "nothing until it fills" if choice.later_compactions else "nothing"
    size = text.tokens(choice.forgotten_tokens)
    return f"all {size}" if name == CLEAR else f"{size}, except for a summary"


def _notes(found: Break) -> Iterator[str]:
    policy, ttl = found.formula.scenario.policy, found.formula.scenario.cache.ttl
    pings = text.plural(found.pings, "ping")
    despite = f", after {pings}" if found.pings else ""
    if found.idle >= 60:
        days = found.idle // 86_400
        yield f"The last request was {text.plural(days, 'day') if days > 1 else text.duration(found.idle)} ago."
    if ttl is None:
        yield "Nothing is cached, so the break itself costs nothing."
    elif found.pings and found.is_warm(found.away):
        yield f"The cache lasts {text.duration(ttl)}, and is kept warm by {pings}, which the costs include."
    elif found.is_warm(found.away):
        yield f"The cache lasts {text.duration(ttl)} and outlives the break, so the break itself costs nothing."
    elif found.is_warm(0):
        yield (
            f"The cache lasts {text.duration(ttl)} and expires while you are away{despite}. "
            "A summary made now still reads the history from it; later, the history is paid for in full."
        )
    else:
        yield f"The cache lasts {text.duration(ttl)} and has already expired, so it is no cheaper to compact now."
    if found.compacts_itself_in is not None:
        yield f"If you leave it, the harness compacts by itself in {text.duration(found.compacts_itself_in)}."
    if found.choices[LEAVE].later_compactions:
        yield "If you leave it, it fills up and compacts within these turns, which its cost includes."
    if any(each.cost_usd is None for each in found.choices.values()):
        yield "A dash means that the harness cannot do that, or that the session would fill up and stop."
    if policy.microcompact and found.idle + found.away >= (policy.microcompact.idle or float("inf")):
        yield "This policy also clears old tool results after such a break, which would make leaving it cheaper."
    growth = found.formula.growth
    requests = text.plural(round(growth.requests_a_turn), "request")
    yield f"A turn is taken to add {text.tokens(growth.per_turn)} in {requests}."
    if rework := round(found.formula.rework):
        yield f"A compaction is taken to cost {text.plural(rework, 'more request')}, to find the place again."
