"""Choosing among a problem's remedies by the formula, and saying what the choice does to a cycle."""

import math
from collections.abc import Container, Iterable
from typing import NamedTuple

from sim.capacity.backwards import target
from sim.capacity.changes import Changes, between
from sim.capacity.formula import Formula
from sim.problems.cases import Foreseen
from sim.problems.remedies import base, history, output, trigger, window
from sim.problems.remedies.remedy import Proposal, Remedy, whole_thousands
from sim.text import tokens, turns

WORKABLE_TURNS = 3
"""Assumed: the fewest turns in a cycle that are worth aiming for."""
AMONG_EQUALS = (
    base.SMALLER_BASE,
    window.WHOLE_WINDOW,
    output.LESS_OUTPUT,
    trigger.COMPACT_LATER,
    history.USUAL_RESIDUAL,
)
"""The remedies that make room. Of two that make as much, the first is advised."""


class Fix(NamedTuple):
    """What `sim calc` advises for a problem."""

    words: str
    keys: Changes = ()
    turns_gained: float | None = None
    """In a cycle."""


def most_room(case: Foreseen, remedies: Container[Remedy]) -> Proposal:
    """Return the proposal of these remedies that makes most room or, if that is too little, a harsher one."""
    formula, proposals = case.formula, list[Proposal]()
    for remedy in AMONG_EQUALS:
        if remedy in remedies:
            proposals += remedy.for_room(case.setup, formula)
    best = _roomiest(proposals)
    if best and best.formula.cycle_room >= max(formula.growth.per_turn, 1.2 * formula.cycle_room):
        return best
    wanted = target(formula, max(WORKABLE_TURNS, 1.5 * (formula.cadence.cycle_turns or 0)))
    size = whole_thousands(wanted.largest_base or 0)
    if size >= case.scenario.base.tokens / base.DEEPEST_CUT:
        return base.cut_to(formula, size)
    if best and best.formula.cycle_room > 0:
        return best
    if wanted.smallest_window is None:
        return trigger.any_later_trigger(formula)
    return _last_resort(case, 1000 * math.ceil(wanted.smallest_window / 1000))


def _roomiest(proposals: Iterable[Proposal]) -> Proposal | None:
    return max(proposals, key=lambda proposal: proposal.formula.cycle_room, default=None)


def _last_resort(case: Foreseen, size: int) -> Proposal:
    """Propose a model with a window of this size, unless it is the limit on output that takes the room."""
    larger = window.larger_model(case.formula, size)
    if not output.reserve_eats_the_window(case.scenario):
        return larger
    lower = output.fair_output(case.setup, case.formula)
    if lower.formula.room > 0:
        return lower
    both = f"both cut the base and lower the limit on output to {lower.formula.scenario.max_output:,}"
    return larger._replace(advice=f"{larger.advice}; or {both}")


def fix_by(case: Foreseen, proposal: Proposal) -> Fix:
    """Turn a proposal into a fix, with whatever else it takes to leave room, and its effect on a cycle."""
    proposal = _with_room(case, proposal)
    before, after = case.formula.cadence.cycle_turns or 0, proposal.formula.cadence.cycle_turns or 0
    gained = after - before
    words = f"{proposal.advice}."
    if proposal.formula.thrashes:
        words += f" That alone is not enough: {_shortfall(proposal.formula)}."
    elif round(gained, 2) > 0:
        words += f" That gains {turns(gained)} turns, for {turns(after)} between compactions."
    elif round(gained, 2) < 0:
        words += f" The price is {turns(-gained)} turns, which leaves {turns(after)} between compactions."
    return Fix(words, (*between(case.scenario, proposal.formula.scenario), *proposal.loose), gained)


def _with_room(case: Foreseen, first: Proposal) -> Proposal:
    """Add to a proposal that would thrash the further ones that make room, the least painful first."""
    formula, further = first.formula, []
    for propose in (trigger.no_percentage, output.least_output, base.SMALLER_BASE.for_room):
        if not formula.thrashes:
            break
        best = _roomiest(propose(case.setup, formula))
        if best and best.formula.cycle_room > formula.cycle_room:
            formula = best.formula
            further.append(best.advice[0].lower() + best.advice[1:])
    if not further:
        return first
    return Proposal(f"{first.advice}. To make room, also {', and '.join(further)}", formula, first.loose)


def _shortfall(formula: Formula) -> str:
    """Say what else has to give before there is room for one turn."""
    one_turn, left = target(formula, 1), formula.cycle_room
    ways = []
    if one_turn.largest_base:
        ways.append(f"a base of at most {one_turn.largest_base:,}")
    if left > 0:
        ways.append("smaller turns")
    if one_turn.smallest_window:
        ways.append(f"a model with a window of at least {one_turn.smallest_window:,}")
    free = tokens(left) if left > 0 else "nothing"
    return (
        f"a compaction would leave {free} free, and a turn adds {tokens(formula.growth.per_turn)}. "
        f"It also takes {', or '.join(ways) or 'a later trigger'}"
    )
