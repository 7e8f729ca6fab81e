"""The page of `sim calc`, and the scenario that it writes."""

from collections.abc import Iterator

from sim import text
from sim.capacity.changes import clause
from sim.capacity.formula import is_by_hand
from sim.commands.calc import away_page as away
from sim.commands.calc.calculator import Calculation
from sim.commands.calc.findings import Finding
from sim.commands.calc.grid import grid
from sim.page.parts import Page, PageItem, Table, Verbatim
from sim.page.scenario_text import changes_text
from sim.phrases.runs import (
    again_after,
    describe_lines,
    describe_preset,
    describe_prices,
    describe_settings,
    whole_turns,
)
from sim.scenario import derived
from sim.scenario.loading import load

TURNS = {
    "first_compaction_turns": "To the first compaction",
    "turns_left": "Left from now",
    "cycle_turns": "Between compactions",
}
SOURCES = {"the reference figure": "assumed", "from the mechanisms": "calculated"}
"""Plainer words for where the size that a compaction leaves came from."""


def page(found: Calculation) -> Page:
    """Build the page: a picture of the window, a table of room, turns and costs, and the findings.

    Before a break, the table of choices takes the place of the first two.
    """
    scenario = found.scenario
    capacity: list[PageItem] = [
        Verbatim(grid(scenario.window, found.formula.limit, scenario.base, found.used)),
        describe_lines(scenario),
        Table(("", "mean", "9 sessions in 10"), [*_room(found), *_turns(found), *_costs(found)]),
    ]
    blocks: list[PageItem] = [
        *(away.blocks(found.away) if found.away else capacity),
        *map(_finding, found.findings),
        *filter(None, ["\n".join(describe_settings(found.setup))]),
        " ".join([*_notes(found), *describe_preset(scenario)]),
    ]
    about = (
        found.setup.model,
        f"{text.tokens(scenario.window)} window",
        f"preset {scenario.policy.preset}",
        away.title(found.away) if found.away else None,
        "calculated, not simulated",
    )
    problems = [f"See {text.plural(len(found.findings), 'problem')} below."] * bool(found.findings)
    return Page(
        " · ".join(filter(None, about)), " ".join([*_target(found), answer(found), *problems]), blocks
    )


def answer(found: Calculation) -> str:
    """Return the headline: where the set-up compacts and after how many turns, or why it does not."""
    if found.away:
        return away.answer(found.away)
    first, cycle, left = found.turns.values()
    line = found.formula.limit
    room, limit = line - found.scenario.base.tokens, text.tokens(line)
    if room <= 0:
        return "There is no room to work in."
    if found.is_over_window:
        return "The context is already more than the server takes, so no turn can be sent."
    if first is None:
        if found.formula.is_put_off or found.scenario.policy.collapse:
            return "The harness makes room in small steps, which only `sim run` can follow."
        turns = whole_turns(room / max(1, found.formula.growth.per_turn))
        return f"Nothing compacts, so the session stops at {limit} tokens, after {turns}."
    at = f" at {limit} tokens," if found.formula.room == room else ""
    when = (
        f"after {whole_turns(first)}" if left is None else f"{whole_turns(left)} from now" if left else "now"
    )
    then = again_after(cycle) if cycle else "and has no room after that"
    if is_by_hand(found.scenario):
        return f"Auto-compact is off, so the session stops{at} {when}. Compact by hand there, {then}."
    if not derived.compacts_automatically(found.scenario):
        return f"The session compacts only when the server refuses a request:{at} {when}, {then}."
    return f"The session compacts{at} {when}, {then}."


def _finding(found: Finding) -> str:
    keys = f"\n  → In a scenario, {clause(found.keys)}." if found.keys else ""
    return f"Problem ({found.code}): {found.message}\n  → {found.fix}{keys}"


def _room(found: Calculation) -> Iterator[list[str]]:
    formula = found.formula
    yield ["Tokens"]
    yield ["Free in a new session", text.tokens(max(0, formula.limit - found.scenario.base.tokens)), ""]
    yield ["A turn adds", text.tokens(formula.growth.per_turn), ""]
    if formula.cadence.first_compaction_turns:
        yield [
            f"Left by compaction, above the base ({SOURCES.get(found.residual_source, found.residual_source)})",
            text.tokens(formula.residual),
            "",
        ]
        if formula.refill > formula.residual:
            yield ["Taken in again to find its place", text.tokens(formula.refill - formula.residual), ""]
        yield ["Free after a compaction", text.tokens(max(0, formula.cycle_room)), ""]


def _turns(found: Calculation) -> Iterator[list[str]]:
    known = {name: mean for name in TURNS if (mean := found.turns[name]) is not None}
    if known:
        yield ["Turns"]
    for name, mean in known.items():
        likely = found.ranges[name]
        yield [TURNS[name], text.turns(mean), text.span(*likely, "turns") if likely else ""]


def _costs(found: Calculation) -> Iterator[list[str]]:
    if not (costs := found.costs):
        return
    yield [
        f"Cost, at {'a mean' if found.used is None else 'the present'} context of {text.tokens(costs.context)}"
    ]
    yield ["One turn", text.dollars(costs.turn_usd), ""]
    if found.scenario.cache.ttl is not None:
        yield [
            f"The first request after a break of {text.duration(found.scenario.cache.ttl)}",
            text.dollars(costs.cold_return_usd),
            "",
        ]
        yield ["The same with no break, from the cache", text.dollars(costs.warm_return_usd), ""]
    if costs.compaction_usd is not None:
        rework = ", with its rework" if found.formula.rework else ""
        yield [f"One compaction by AI summary{rework}", text.dollars(costs.compaction_usd), ""]


def _target(found: Calculation) -> Iterator[str]:
    if not found.target:
        return
    turns, base, window = found.target
    ways = [
        "no base is small enough" if base is None else f"the base can be at most {base:,} tokens",
        "no window is large enough" if window is None else f"the window must be at least {window:,}",
    ]
    wanted = f"For {text.plural(turns, 'turn')} between compactions"
    yield f"{wanted}, {ways[0]} in this window; with this base, {ways[1]}."


def _notes(found: Calculation) -> Iterator[str]:
    yield from found.setup.assumptions
    if found.scenario.subagents:
        yield "A turn includes the subagents' reports, but not their cost; `sim run` has that."
    if found.scenario.policy_function:
        yield "The formula leaves out what the policy function does; `sim run --policy` follows that."
    growth = found.formula.growth
    if not found.away and any(found.ranges.values()):
        yield f"The ranges assume that a turn's size varies by about {growth.turn_variance**0.5 / growth.per_turn:.0%}."
    if not found.away and found.scenario.workload.tokens_per_turn == load().workload.tokens_per_turn:
        yield "What a turn adds is the default; give yours with --per-turn, which `sim logs` measures."
    if found.formula.is_put_off and found.formula.cadence.first_compaction_turns:
        yield "This harness also clears old results, which puts compaction off; `sim run` follows that."
    if found.costs or not derived.is_priced(found.scenario):
        yield describe_prices(found.scenario)


def scenario(found: Calculation) -> str:
    """Return the set-up as the YAML of a scenario."""
    heading = ["A set-up saved by `sim calc`."]
    if found.formula.given_residual is not None:
        heading.append(
            f"The summary and what is restored make a compaction leave {text.tokens(found.formula.residual)}."
        )
    return changes_text(heading, found.as_scenario())
