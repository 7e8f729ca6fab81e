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


def title(pause: Break) -> str:
    """Return the question in a few words."""
    length = f"{pause.away / 60:.0f}m" if 3600 < pause.away < 7200 else text.duration(pause.away)
    return f"at {text.tokens(pause.used)}, away for {length}"


def answer(pause: Break) -> str:
    """Return the headline: what to do, and what it costs beside the other choice that keeps the work."""
    verdict, costs = pause.verdict, {name: choice.cost_usd for name, choice in pause.choices.items()}
    if verdict == CLEAR:
        return f"Clear: this session cannot go on for {text.plural(pause.turns, 'more turn')}."
    rival, doing = (COMPACT_BEFORE, "compact first") if verdict == LEAVE else (LEAVE, "leave it")
    against = ""
    if costs[rival] is not None:
        against = f", against {text.amount(costs[rival], 'usd')} if you {doing}"
    turns = "turn costs" if pause.turns == 1 else f"{pause.turns} turns cost"
    return f"{LABELS[verdict]}: the next {turns} {text.amount(costs[verdict], 'usd')}{against}."


def blocks(pause: Break) -> list[PageItem]:
    """Return the table of choices, and what the reader must know to choose."""
    rows = [
        [
            LABELS[name],
            _forgets(name, choice),
            text.tokens(choice.resumes_at),
            text.amount(choice.cost_usd, "usd"),
        ]
        for name, choice in pause.choices.items()
    ]
    return [
        Table(("", "forgets", "context after", "cost"), rows, labels=2),
        " ".join([*_on_the_cache(pause), *_notes(pause)]),
        "Clear only if you come back to a new task, or have written down what this one needs.",
    ]


def _forgets(name: str, choice: Choice) -> str:
    if not choice.forgotten_tokens:
        return "nothing until it fills" if choice.later_compactions else "nothing"
    size = text.tokens(choice.forgotten_tokens)
    return f"all {size}" if name == CLEAR else f"{size}, except for a summary"


def _on_the_cache(pause: Break) -> Iterator[str]:
    """Yield how old the cache is, and what the break does to it."""
    ttl, pings = pause.formula.scenario.cache.ttl, text.plural(pause.pings, "ping")
    despite = f", after {pings}" if pause.pings else ""
    if pause.idle >= 60:
        days = pause.idle // 86_400
        idle = text.plural(days, "day") if days > 1 else text.duration(pause.idle)
        yield f"The last request was {idle} ago."
    if ttl is None:
        yield "Nothing is cached, so the break itself costs nothing."
    elif pause.pings and pause.is_warm(pause.away):
        yield f"The cache lasts {text.duration(ttl)}, and is kept warm by {pings}, which the costs include."
    elif pause.is_warm(pause.away):
        yield f"The cache lasts {text.duration(ttl)} and outlives the break, so the break itself costs nothing."
    elif pause.is_warm(0):
        yield (
            f"The cache lasts {text.duration(ttl)} and expires while you are away{despite}, "
            "so the history is paid for again."
        )
    else:
        yield f"The cache lasts {text.duration(ttl)} and has already expired, so it is no cheaper to compact now."


def _notes(pause: Break) -> Iterator[str]:
    """Yield what the costs include and leave out."""
    policy = pause.formula.scenario.policy
    if pause.compacts_itself_in is not None:
        yield f"If you leave it, the harness compacts by itself in {text.duration(pause.compacts_itself_in)}."
    if pause.choices[LEAVE].later_compactions:
        yield "If you leave it, it fills up and compacts within these turns, which its cost includes."
    if any(choice.cost_usd is None for choice in pause.choices.values()):
        yield "A dash means that the harness cannot do that, or that the session would fill up and stop."
    if policy.microcompact and pause.idle + pause.away >= (policy.microcompact.idle or float("inf")):
        yield "This policy also clears old tool results after such a break, which would make leaving it cheaper."


def method(pause: Break) -> Iterator[str]:
    """Yield what the costs assume."""
    if pause.is_warm(0) and not pause.is_warm(pause.away):
        yield "A summary made now still reads the history from the cache; later, it is paid for in full."
    growth = pause.formula.growth
    requests = text.plural(round(growth.requests_a_turn), "request")
    yield f"A turn is taken to add {text.tokens(growth.per_turn)} in {requests}."
    if rework := round(pause.formula.rework):
        yield f"A compaction is taken to cost {text.plural(rework, 'more request')}, to find the place again."
