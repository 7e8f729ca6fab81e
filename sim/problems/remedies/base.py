"""The remedy of a smaller base."""

from collections.abc import Iterator
from dataclasses import replace

from sim.capacity.changes import Change, Changes
from sim.capacity.formula import Formula
from sim.capacity.setup import Setup
from sim.notation.distributions import constant
from sim.problems.cases import Stalled
from sim.problems.remedies.remedy import Proposal, Remedy, rounded_down
from sim.scenario import derived
from sim.scenario.base import Base
from sim.text import tokens

DEEPEST_CUT = 3
"""Assumed: a base can be made at most so many times smaller."""
LEAST_BASE = 10_000
"""Assumed: to end a stall it may be cut deeper, if this much is left."""

CUTS = {
    "mcp_tools": "Load fewer MCP tools: turn off the servers that you do not need",
    "mcp_instructions": "Turn off the MCP servers with long instructions",
    "memory_files": "Shorten the memory files",
    "skills": "List fewer skills",
    "agents": "Define fewer custom agents",
    "output_style": "Shorten the output style",
}


def cut_to(formula: Formula, size: int) -> Proposal:
    """Propose a base of this size."""
    advice = f"Cut the base to {tokens(size)}"
    if dict(formula.scenario.base.parts).get("mcp_tools"):
        advice += ", MCP tools first"
    return Proposal(advice, _with_base(formula, size))


def _with_base(formula: Formula, size: int) -> Formula:
    return formula.of(replace(formula.scenario, base=Base(constant(size))))


def _without_a_part(setup: Setup, formula: Formula) -> Iterator[Proposal]:
    """Propose to do without each part of the base that is the user's to cut."""
    base = formula.scenario.base
    for part, size in base.parts:
        if part not in CUTS or not size:
            continue
        advice = CUTS[part]
        if part == "mcp_tools" and setup.harness and setup.harness.defer_tools:
            advice += f", or defer them with {setup.harness.defer_tools}"
        yield Proposal(f"{advice} (up to {tokens(size)})", _with_base(formula, base.tokens - size))


def _well_under_the_line(stalled: Stalled) -> Iterator[Changes]:
    """Cut the base to a half of the line, or to a quarter."""
    line = min(stalled.line, derived.lines(stalled.scenario).auto_compact)
    for size in (rounded_down(line / 2), rounded_down(line / 4)):
        if min(stalled.base / DEEPEST_CUT, LEAST_BASE) < size < stalled.base:
            yield (Change("base", "lower", size),)


SMALLER_BASE = Remedy(for_stall=_well_under_the_line, for_room=_without_a_part)
