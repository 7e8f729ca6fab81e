"""The remedy of a lower limit on output, which frees the room that is set aside for a response."""

from collections.abc import Iterator
from dataclasses import replace

from sim.capacity.changes import Change, Changes
from sim.capacity.formula import Formula
from sim.capacity.setup import Setup
from sim.harnesses.harness import LIMIT_OUTPUT
from sim.problems.cases import Stalled
from sim.problems.remedies.remedy import Proposal, Remedy, rounded_down
from sim.scenario import derived
from sim.scenario.schema import Scenario

FAIR_SHARE = 1 / 8
"""Assumed: the share of the window that is enough for a response."""
LEAST_OUTPUT = 8192
"""Assumed: with a lower limit on output, summaries and long edits are cut short."""


def share_for_output(scenario: Scenario) -> float:
    """Return the share of the server's window that the server or the harness keeps for a response."""
    kept = derived.reserve(scenario)
    if scenario.server.reserves_output:
        kept = max(kept, derived.room_for_output(scenario))
    return kept / derived.server_window(scenario)


def reserve_eats_the_window(scenario: Scenario) -> bool:
    """Say whether the reserve for output takes over half of the window, and leaves no more than the base."""
    return derived.lines(scenario).effective <= min(scenario.base.tokens, scenario.window / 2)


def fair_output(setup: Setup, formula: Formula) -> Proposal:
    """Propose to limit a response to its fair share of the window."""
    return _limited_to(setup, formula, max(1, int(FAIR_SHARE * formula.scenario.window)))


def least_output(setup: Setup, formula: Formula) -> Iterator[Proposal]:
    """Propose the lowest limit that is still of use."""
    yield _limited_to(setup, formula, LEAST_OUTPUT)


def _limited_to(setup: Setup, formula: Formula, most: int) -> Proposal:
    advice = setup.harness.how_to_limit_output(most) if setup.harness else LIMIT_OUTPUT.format(most)
    return Proposal(advice, formula.of(replace(formula.scenario, max_output=most)))


def _for_room(setup: Setup, formula: Formula) -> Iterator[Proposal]:
    if derived.reserve(formula.scenario) > formula.scenario.window / 4:
        yield fair_output(setup, formula)


def _for_stall(stalled: Stalled) -> Iterator[Changes]:
    if share_for_output(stalled.scenario) < 1 / 5:
        return
    fair = FAIR_SHARE * derived.server_window(stalled.scenario)
    yield (Change("max_output", "lower", max(1, rounded_down(fair))),)
    if fair > LEAST_OUTPUT:
        yield (Change("max_output", "lower", LEAST_OUTPUT),)


LESS_OUTPUT = Remedy(for_stall=_for_stall, for_room=_for_room)
