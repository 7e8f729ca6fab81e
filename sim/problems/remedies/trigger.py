"""The remedies that move the lines at which a harness compacts, blocks and gives up."""

from collections.abc import Iterator
from dataclasses import replace

from sim.capacity.changes import Change, Changes
from sim.capacity.formula import Formula, stalls_at, summary_excess, summary_input
from sim.capacity.setup import Setup
from sim.notation.units import level_in
from sim.problems.cases import Stalled
from sim.problems.remedies.output import share_for_output
from sim.problems.remedies.remedy import Proposal, Remedy, rounded_down, whole_thousands
from sim.problems.remedies.summary import spare_room
from sim.scenario import derived
from sim.scenario.loading import load
from sim.scenario.schema import Scenario
from sim.text import tokens

MARGINS = (1.25, 2.5)
"""Assumed: a trigger is put so many times the largest overshoot that was seen below what must not be passed."""
REFILL_WITHIN = 3
"""As in the preset `reference`."""


def compacting(scenario: Scenario, above: int | None = None) -> Scenario:
    """Return the scenario with auto-compact on, and at this trigger if one is given."""
    trigger = scenario.policy.trigger
    if above is not None:
        trigger = replace(trigger, above=above)
    policy = replace(scenario.policy, auto_compact=True, reactive_only=False, trigger=trigger)
    return replace(scenario, policy=policy)


def compact_by(formula: Formula, trigger: int) -> Proposal:
    """Propose this trigger."""
    return Proposal(f"Compact by {tokens(trigger)}", formula.of(compacting(formula.scenario, trigger)))


def margin(formula: Formula) -> float:
    """Return how far the formula puts a trigger below a size that must not be passed."""
    return max(formula.growth.overshoot, spare_room(formula))


def latest_trigger(formula: Formula) -> int:
    """Return the highest trigger that comes before a session stops, and at which the summary call fits."""
    scenario, growth = formula.scenario, formula.growth
    stop = stalls_at(scenario)
    excess = summary_excess(scenario, summary_input(scenario, growth, stop + growth.overshoot))
    return whole_thousands(stop - max(0, excess + margin(formula)))


def any_later_trigger(formula: Formula) -> Proposal:
    """Propose to raise the key that sets the trigger, where no value for it can be worked out."""
    trigger = formula.scenario.policy.trigger
    if trigger.rounds:
        key = "policy.trigger.rounds"
    elif trigger.above is not None:
        key = "policy.trigger.above"
    else:
        key = "policy.trigger.effective_share"
    return Proposal("Raise the trigger, or keep less through a compaction", formula, (Change(key, "raise"),))


def no_percentage(setup: Setup, formula: Formula) -> Iterator[Proposal]:
    """Propose to remove the setting that lowers the trigger to a share of the window."""
    policy = formula.scenario.policy
    trigger = replace(policy.trigger, effective_share=setup.given.policy.trigger.effective_share)
    for effect in setup.effects:
        if "policy.trigger.effective_share" in effect.keys:
            without = replace(formula.scenario, policy=replace(policy, trigger=trigger))
            yield Proposal(f"Remove {effect.setting}", formula.of(without))


def _usual_trigger(setup: Setup, formula: Formula) -> Iterator[Proposal]:
    """Propose the preset's own trigger, if the scenario has another."""
    scenario = formula.scenario
    usual = load(None, {"policy.preset": scenario.policy.preset}).policy.trigger
    if setup.given.policy.trigger != usual:
        as_usual = replace(scenario, policy=replace(scenario.policy, trigger=usual))
        yield Proposal("Leave the trigger where it usually is", formula.of(as_usual))


def _turning_on(scenario: Scenario) -> Changes:
    """Return the changes after which the harness compacts by itself."""
    policy, changes = scenario.policy, []
    if not policy.auto_compact:
        changes.append(Change("policy.auto_compact", "set", True))
    if policy.reactive_only:
        changes.append(Change("policy.reactive_only", "set", False))
    if policy.collapse:
        changes.append(Change("policy.collapse", "set", "off"))
    return tuple(changes)


def _compact_sooner(stalled: Stalled) -> Iterator[Changes]:
    scenario, policy = stalled.scenario, stalled.scenario.policy
    half = rounded_down(stalled.ceiling / 2)
    if policy.collapse and half < level_in(scenario.window, policy.collapse.above):
        yield (Change("policy.collapse.above", "lower", half),)
    turning_on = _turning_on(scenario)
    if turning_on:
        yield turning_on
    if share_for_output(scenario) > 1 / 3:
        return  # the limit on output is to blame, and a trigger that made up for it would leave no room
    # A harness that leaves the last round out of its estimate is late by one more.
    overshoot = max(stalled.context - stalled.line, stalled.unseen)
    # A trigger that gives up over half of the room would only trade the stall for endless compactions.
    lowest = (stalled.base + stalled.ceiling) / 2
    direction = "set" if policy.trigger.above is None else "lower"
    for times in MARGINS:
        size = rounded_down(max(stalled.ceiling - times * overshoot, lowest))
        if stalled.base < size < derived.lines(scenario).auto_compact:
            yield (*turning_on, Change("policy.trigger.above", direction, size))


def _compact_later(stalled: Stalled) -> Iterator[Changes]:
    scenario, policy = stalled.scenario, stalled.scenario.policy
    trigger, lines = policy.trigger, derived.lines(scenario)
    usual = lines.effective - policy.autocompact_buffer
    if trigger.rounds:
        yield (Change("policy.trigger.rounds", "raise", 4 * trigger.rounds),)
        yield (Change("policy.trigger.rounds", "set", "off"),)
    if trigger.above is not None and level_in(scenario.window, trigger.above) == lines.auto_compact:
        latest = min(usual, stalled.ceiling)
        for size in (rounded_down(0.8 * latest), rounded_down(0.9 * latest)):
            if size > lines.auto_compact:
                yield (Change("policy.trigger.above", "raise", size),)
    elif lines.auto_compact < usual:
        yield (Change("policy.trigger.effective_share", "set", "off"),)
    if policy.autocompact_buffer > scenario.window / 4:
        yield (Change("policy.autocompact_buffer", "lower", rounded_down(scenario.window / 8)),)


def _block_later(stalled: Stalled) -> Iterator[Changes]:
    scenario = stalled.scenario
    if (scenario.policy.blocking_buffer or 0) > scenario.window / 4:
        yield (Change("policy.blocking_buffer", "lower", rounded_down(scenario.window / 40)),)


def _give_up_later(stalled: Stalled) -> Iterator[Changes]:
    guard = stalled.scenario.policy.thrashing
    if guard and guard.within > 2 * REFILL_WITHIN:
        yield (Change("policy.thrashing.within", "lower", REFILL_WITHIN),)


COMPACT_SOONER = Remedy(for_stall=_compact_sooner)
COMPACT_LATER = Remedy(for_stall=_compact_later, for_room=_usual_trigger)
BLOCK_LATER = Remedy(for_stall=_block_later)
GIVE_UP_LATER = Remedy(for_stall=_give_up_later)
