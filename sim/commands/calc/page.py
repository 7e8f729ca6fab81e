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


def page(calculation: Calculation) -> Page:
    """Build the page: a picture of the window, a table of room, turns and costs, and the findings.

    Before a break, the table of choices takes the place of the first two.
    """
    blocks = away.blocks(calculation.away) if calculation.away else _capacity(calculation)
    blocks += map(_finding, calculation.findings)
    if settings := "\n".join(describe_settings(calculation.setup)):
        blocks.append(settings)
    blocks.append(" ".join([*_notes(calculation), *describe_preset(calculation.scenario)]))
    headline = [*_target(calculation), answer(calculation)]
    if calculation.findings:
        headline.append(f"See {text.plural(len(calculation.findings), 'problem')} below.")
    return Page(" · ".join(_about(calculation)), " ".join(headline), blocks)


def _about(calculation: Calculation) -> Iterator[str]:
    """Yield the parts of the title."""
    if calculation.setup.model:
        yield calculation.setup.model
    yield f"{text.tokens(calculation.scenario.window)} window"
    yield f"preset {calculation.scenario.policy.preset}"
    if calculation.away:
        yield away.title(calculation.away)
    yield "calculated, not simulated"


def _capacity(calculation: Calculation) -> list[PageItem]:
    """Return the picture of the window, its lines in words, and the table."""
    scenario = calculation.scenario
    return [
        Verbatim(grid(scenario.window, calculation.formula.limit, scenario.base, calculation.used)),
        describe_lines(scenario),
        Table(
            ("", "mean", "9 sessions in 10"),
            [*_room(calculation), *_turns(calculation), *_costs(calculation)],
        ),
    ]


def answer(calculation: Calculation) -> str:
    """Return the headline: where the set-up compacts and after how many turns, or why it does not."""
    if calculation.away:
        return away.answer(calculation.away)
    first, cycle = calculation.formula.cadence
    left = calculation.turns["turns_left"]
    line = calculation.formula.limit
    room, limit = line - calculation.scenario.base.tokens, text.tokens(line)
    if room <= 0:
        return "There is no room to work in."
    if calculation.is_over_window:
        return "The context is already more than the server takes, so no turn can be sent."
    if first is None:
        if calculation.formula.is_put_off or calculation.scenario.policy.collapse:
            return "The harness makes room in small steps, which only `sim run` can follow."
        turns = whole_turns(room / max(1, calculation.formula.growth.per_turn))
        return f"Nothing compacts, so the session stops at {limit} tokens, after {turns}."
    at = f" at {limit} tokens," if calculation.formula.room == room else ""
    if left is None:
        when = f"after {whole_turns(first)}"
    elif left:
        when = f"{whole_turns(left)} from now"
    else:
        when = "now"
    then = again_after(cycle) if cycle else "and has no room after that"
    if is_by_hand(calculation.scenario):
        return f"Auto-compact is off, so the session stops{at} {when}. Compact by hand there, {then}."
    if not derived.compacts_automatically(calculation.scenario):
        return f"The session compacts only when the server refuses a request:{at} {when}, {then}."
    return f"The session compacts{at} {when}, {then}."


def _finding(finding: Finding) -> str:
    lines = [f"Problem ({finding.code}): {finding.message}", f"  → {finding.fix}"]
    if finding.keys:
        lines.append(f"  → In a scenario, {clause(finding.keys)}.")
    return "\n".join(lines)


def _room(calculation: Calculation) -> Iterator[list[str]]:
    formula = calculation.formula
    yield ["Tokens"]
    yield ["Free in a new session", text.tokens(max(0, formula.limit - calculation.scenario.base.tokens)), ""]
    yield ["A turn adds", text.tokens(formula.growth.per_turn), ""]
    if formula.cadence.first_compaction_turns:
        source = SOURCES.get(calculation.residual_source, calculation.residual_source)
        yield [f"Left by compaction, above the base ({source})", text.tokens(formula.residual), ""]
        if formula.refill > formula.residual:
            yield ["Taken in again to find its place", text.tokens(formula.refill - formula.residual), ""]
        yield ["Free after a compaction", text.tokens(max(0, formula.cycle_room)), ""]


def _turns(calculation: Calculation) -> Iterator[list[str]]:
    if any(mean is not None for mean in calculation.turns.values()):
        yield ["Turns"]
    for name, label in TURNS.items():
        mean, likely = calculation.turns[name], calculation.ranges[name]
        if mean is not None:
            yield [label, text.turns(mean), text.span(likely.p5, likely.p95, "turns") if likely else ""]


def _costs(calculation: Calculation) -> Iterator[list[str]]:
    costs = calculation.costs
    if not costs:
        return
    which = "a mean" if calculation.used is None else "the present"
    yield [f"Cost, at {which} context of {text.tokens(costs.context)}"]
    yield ["One turn", text.dollars(costs.turn_usd), ""]
    if calculation.scenario.cache.ttl is not None:
        yield [
            f"The first request after a break of {text.duration(calculation.scenario.cache.ttl)}",
            text.dollars(costs.cold_return_usd),
            "",
        ]
        yield ["The same with no break, from the cache", text.dollars(costs.warm_return_usd), ""]
    if costs.compaction_usd is not None:
        rework = ", with its rework" if calculation.formula.rework else ""
        yield [f"One compaction by AI summary{rework}", text.dollars(costs.compaction_usd), ""]


def _target(calculation: Calculation) -> Iterator[str]:
    """Yield the sentence that answers `--cycle`, if that was asked."""
    target = calculation.target
    if not target:
        return
    base, window = "no base is small enough", "no window is large enough"
    if target.largest_base is not None:
        base = f"the base can be at most {target.largest_base:,} tokens"
    if target.smallest_window is not None:
        window = f"the window must be at least {target.smallest_window:,}"
    wanted = f"For {text.plural(target.cycle_turns, 'turn')} between compactions"
    yield f"{wanted}, {base} in this window; with this base, {window}."


def _notes(calculation: Calculation) -> Iterator[str]:
    yield from calculation.setup.assumptions
    if calculation.scenario.subagents:
        yield "A turn includes the subagents' reports, but not their cost; `sim run` has that."
    if calculation.scenario.policy_function:
        yield "The formula leaves out what the policy function does; `sim run --policy` follows that."
    growth = calculation.formula.growth
    if not calculation.away and any(calculation.ranges.values()):
        spread = growth.turn_variance**0.5 / growth.per_turn
        yield f"The ranges assume that a turn's size varies by about {spread:.0%}."
    if (
        not calculation.away
        and calculation.scenario.workload.tokens_per_turn == load().workload.tokens_per_turn
    ):
        yield "What a turn adds is the default; give yours with --per-turn, which `sim logs` measures."
    if calculation.formula.is_put_off and calculation.formula.cadence.first_compaction_turns:
        yield "This harness also clears old results, which puts compaction off; `sim run` follows that."
    if calculation.costs or not derived.is_priced(calculation.scenario):
        yield describe_prices(calculation.scenario)


def scenario(calculation: Calculation) -> str:
    """Return the set-up as the YAML of a scenario."""
    heading = ["A set-up saved by `sim calc`."]
    if calculation.formula.given_residual is not None:
        heading.append(
            f"The summary and what is restored make a compaction leave {text.tokens(calculation.formula.residual)}."
        )
    return changes_text(heading, calculation.as_scenario())
