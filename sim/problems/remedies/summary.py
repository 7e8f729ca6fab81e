"""The remedies that let the call for a summary succeed."""

from collections.abc import Iterator

from sim.capacity.changes import Change, Changes
from sim.capacity.formula import Formula, summary_output
from sim.problems.cases import Stalled
from sim.problems.remedies.remedy import Remedy, rounded_up
from sim.scenario import derived

SAFE_OVERSHOOTS = 8
"""Assumed: where a summary call gets no second try, it needs room for so many mean overshoots."""
RETRIES = (3, 20)
"""As many as the preset `reference` has, and then far more."""


def spare_room(formula: Formula) -> float:
    """Return the room that a summary call needs beyond its mean size.

    Without a second try, one large round is fatal.
    """
    summary = formula.scenario.policy.summary
    if summary.max_retries or summary.result_cap is not None:
        return 0
    return (SAFE_OVERSHOOTS - 1) * formula.growth.overshoot


def _never_failing(stalled: Stalled) -> Iterator[Changes]:
    if stalled.scenario.policy.summary.failure_rate:
        yield (Change("policy.summary.failure_rate", "lower", 0),)


def _smaller_reserve(stalled: Stalled) -> Iterator[Changes]:
    scenario = stalled.scenario
    enough = rounded_up(2 * summary_output(scenario))
    if scenario.server.reserves_output and 0 < enough < derived.summary_reserve(scenario):
        yield (Change("policy.summary.max_output", "lower", enough),)


def _more_retries(stalled: Stalled) -> Iterator[Changes]:
    for retries in RETRIES:
        if retries > stalled.scenario.policy.summary.max_retries:
            yield (Change("policy.summary.max_retries", "raise", retries),)


RELIABLE_SUMMARY = Remedy(for_stall=_never_failing)
SMALLER_SUMMARY_RESERVE = Remedy(for_stall=_smaller_reserve)
RETRY_SUMMARY = Remedy(for_stall=_more_retries)
