"""The changes that might end a stall, worked out from how the agents ended. `stalls.py` tries them in order."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from sim.capacity import formula
from sim.capacity.changes import Change
from sim.capacity.findings import LEAST_OUTPUT
from sim.engines.records import Records
from sim.scenario import derived
from sim.scenario.schema import Scenario
from sim.scenario.units import level_in

Remedy = tuple[Change, ...]

MARGINS = (1.25, 2.5)
"""Assumed: a trigger is put so many times the largest overshoot that was seen below what must not be passed."""
LEAST_BASE = 10_000
"""Assumed: a base cannot be cut to under a third, unless this much is left."""
RETRIES, REFILL_WITHIN = 3, 3
"""As in the preset `reference`."""


class Stalled(NamedTuple):
    """Some agents that stalled for one cause: the scenario that they worked in, and their last states."""

    scenario: Scenario
    cause: str
    states: Records

    @property
    def base(self) -> int:
        """The largest of their bases."""
        return int(self.states["base"].max())

    @property
    def context(self) -> int:
        """The largest context at which one of them stopped."""
        return int(self.states["context"].max())

    @property
    def ceiling(self) -> int:
        """The largest context that can be both sent and summarised."""
        scenario = self.scenario
        summary = scenario.policy.summary
        fits = -formula.summary_excess(scenario, summary.instruction) + (
            0 if summary.sends_base else self.base
        )
        return int(min(formula.stalls_at(scenario), fits))

    @property
    def line(self) -> int:
        """The context at which something compacts or, if nothing does, the session stops."""
        return formula.compacts_at(self.scenario) or formula.stalls_at(self.scenario)


def remedies(stalled: Stalled) -> list[Remedy]:
    """Return what might end a stall, with the likeliest culprit first. None enlarges the model's window."""
    freed_too_little = stalled.states["attempt"]["has_succeeded"].mean() > 1 / 2
    smaller = [_keep_less, _smaller_input, _smaller_base]
    if stalled.cause == "base_over_trigger":
        makers = [_compact_later, _less_output, _smaller_base]
    elif freed_too_little or stalled.cause in ("refills_at_once", "no_room_after_compaction"):
        makers = [
            _patient_guard,
            _true_window,
            _compact_later,
            _less_output,
            _huge_results,
            *smaller,
            _compact_sooner,
        ]
    else:
        misfits = [
            _reliable_summary,
            _block_later,
            _true_window,
            _huge_results,
            _less_output,
            _smaller_summary_reserve,
        ]
        makers = [*misfits, _compact_sooner, _retry_summary, *smaller]
    return list(dict.fromkeys(remedy for make in makers for remedy in make(stalled)))


def larger_windows(stalled: Stalled) -> Iterator[Remedy]:
    """Yield the last resort, a model with a larger window."""
    scenario = stalled.scenario
    for times in (1.5, 2.5, 4):
        size = _up(times * max(scenario.window, stalled.context + derived.reserve(scenario)))
        given = {
            "window": scenario.window,
            "server.window": scenario.server.window,
            "server.max_input": scenario.server.max_input,
        }
        yield tuple(Change(key, "raise", size) for key, now in given.items() if now and now < size)


def _up(tokens: float) -> int:
    return _step(tokens) * math.ceil(tokens / _step(tokens))


def _down(tokens: float) -> int:
    return _step(tokens) * math.floor(tokens / _step(tokens))


def _step(tokens: float) -> int:
    return 1000 if tokens >= 10_000 else 100 if tokens >= 200 else 1


def _reliable_summary(stalled: Stalled) -> Iterator[Remedy]:
    if stalled.scenario.policy.summary.failure_rate and stalled.cause == "compaction_failed":
        yield (Change("policy.summary.failure_rate", "lower", 0),)


def _true_window(stalled: Stalled) -> Iterator[Remedy]:
    if stalled.base < (true := derived.input_limit(stalled.scenario)) < stalled.scenario.window:
        yield (Change("window", "lower", true),)


def _compact_sooner(stalled: Stalled) -> Iterator[Remedy]:
    scenario, policy = stalled.scenario, stalled.scenario.policy
    on = (
        *([] if policy.auto_compact else [Change("policy.auto_compact", "set", True)]),
        *([Change("policy.reactive_only", "set", False)] if policy.reactive_only else []),
        *([Change("policy.collapse", "set", "off")] if policy.collapse else []),
    )
    if policy.collapse and (half := _down(stalled.ceiling / 2)) < level_in(
        scenario.window, policy.collapse.above
    ):
        yield (Change("policy.collapse.above", "lower", half),)
    if on:
        yield on
    if _output_share(scenario) > 1 / 3:
        return  # the limit on output is to blame, and a trigger that made up for it would leave no room
    # A harness that leaves the last round out of its estimate is late by one more.
    last = stalled.states["contents"]["unsent_result"] + stalled.states["contents"]["uncounted"]
    overshoot = max(stalled.context - stalled.line, int(last.max()))
    for margin in MARGINS:
        # A trigger that gives up over half of the room would only trade the stall for endless compactions.
        size = _down(max(stalled.ceiling - margin * overshoot, (stalled.base + stalled.ceiling) / 2))
        if stalled.base < size < derived.lines(scenario).auto_compact:
            way = "set" if policy.trigger.above is None else "lower"
            yield (*on, Change("policy.trigger.above", way, size))


def _compact_later(stalled: Stalled) -> Iterator[Remedy]:
    scenario, policy = stalled.scenario, stalled.scenario.policy
    effective, _, line, _ = derived.lines(scenario)
    latest = min(effective - policy.autocompact_buffer, stalled.ceiling)
    if policy.trigger.rounds:
        yield (Change("policy.trigger.rounds", "raise", 4 * policy.trigger.rounds),)
        yield (Change("policy.trigger.rounds", "set", "off"),)
    if policy.trigger.above is not None and level_in(scenario.window, policy.trigger.above) == line:
        for size in (_down(0.8 * latest), _down(0.9 * latest)):
            if size > line:
                yield (Change("policy.trigger.above", "raise", size),)
    elif line < effective - policy.autocompact_buffer:
        yield (Change("policy.trigger.effective_share", "set", "off"),)
    if policy.autocompact_buffer > scenario.window / 4:
        yield (Change("policy.autocompact_buffer", "lower", _down(scenario.window / 8)),)
    yield from _block_later(stalled)


def _block_later(stalled: Stalled) -> Iterator[Remedy]:
    scenario = stalled.scenario
    if (scenario.policy.blocking_buffer or 0) > scenario.window / 4:
        yield (Change("policy.blocking_buffer", "lower", _down(scenario.window / 40)),)


def _patient_guard(stalled: Stalled) -> Iterator[Remedy]:
    if (guard := stalled.scenario.policy.thrashing) and guard.within > 2 * REFILL_WITHIN:
        yield (Change("policy.thrashing.within", "lower", REFILL_WITHIN),)


def _output_share(scenario: Scenario) -> float:
    """The share of the server's window that the server or the harness keeps for a response."""
    asked = derived.room_for_output(scenario) * scenario.server.reserves_output
    return max(asked, derived.reserve(scenario)) / derived.server_window(scenario)


def _less_output(stalled: Stalled) -> Iterator[Remedy]:
    if _output_share(stalled.scenario) >= 1 / 5:
        window = derived.server_window(stalled.scenario)
        yield (Change("max_output", "lower", max(1, _down(window / 8))),)
        if window / 8 > LEAST_OUTPUT:
            yield (Change("max_output", "lower", LEAST_OUTPUT),)


def _smaller_summary_reserve(stalled: Stalled) -> Iterator[Remedy]:
    scenario = stalled.scenario
    enough = _up(2 * formula.summary_output(scenario))
    if scenario.server.reserves_output and 0 < enough < derived.summary_reserve(scenario):
        yield (Change("policy.summary.max_output", "lower", enough),)


def _retry_summary(stalled: Stalled) -> Iterator[Remedy]:
    retries = stalled.scenario.policy.summary.max_retries
    if stalled.cause == "compaction_failed":
        for more in (RETRIES, 20):
            if more > retries:
                yield (Change("policy.summary.max_retries", "raise", more),)


def _cap(stalled: Stalled, share: float) -> Iterator[Remedy]:
    """Cut tool results to an eighth of the room, if one took over this share of it."""
    room, cap = stalled.line - stalled.base, stalled.scenario.policy.result_cap
    largest = int(stalled.states["contents"]["unsent_result"].max())
    if room > 0 and largest > share * room and (size := _down(room / 8)) < (cap or math.inf):
        yield (Change("policy.result_cap", "lower" if cap else "set", size),)


def _huge_results(stalled: Stalled) -> Iterator[Remedy]:
    return _cap(stalled, 1 / 2)


def _smaller_input(stalled: Stalled) -> Iterator[Remedy]:
    yield from _cap(stalled, 1 / 8)
    room, workload = stalled.line - stalled.base, stalled.scenario.workload
    for key in () if workload.trace else ("prompt", "response"):
        if 0 < room / 4 < stalled.states["contents"][key].max():
            yield (
                Change(f"workload.{key}", "lower", _down(min(room / 8, getattr(workload, key).average()))),
            )


def _keep_less(stalled: Stalled) -> Iterator[Remedy]:
    """Cut each thing that a compaction leaves, the largest first, to an eighth of the room."""
    scenario, room = stalled.scenario, stalled.line - stalled.base
    if room <= 0:
        return
    summary, restore, memory = (
        scenario.policy.summary,
        scenario.policy.restore,
        scenario.policy.session_memory,
    )
    seen, size = stalled.states["restorable"], _down(room / 8)
    kept = {
        "policy.summary.keep_tokens": summary.keep_tokens,
        "policy.summary.tokens": min(summary.tokens.average(), derived.summary_reserve(scenario)),
        "workload.reread": scenario.workload.reread.average(),
    }
    if memory and memory.available:
        kept["policy.session_memory.keep_min"] = memory.keep_min
    if restore:
        files = min(restore.files, seen["reads"].max()) * restore.per_file
        kept["policy.restore.budget"] = min(restore.budget, files)
        kept["policy.restore.skills"] = min(restore.skills, seen["skills"].max())
        kept["policy.restore.prompts"] = min(restore.prompts, seen["prompts"].max())
        kept["policy.restore.other"] = restore.other.average()
    if summary.keep_share > 1 / 2:
        yield (Change("policy.summary.keep_share", "lower", 0.25),)
    if summary.keep_rounds > 1:
        yield (Change("policy.summary.keep_rounds", "lower", 1),)
    for key in sorted(kept, key=kept.__getitem__, reverse=True):
        if kept[key] > size:
            yield (Change(key, "lower", size),)


def _smaller_base(stalled: Stalled) -> Iterator[Remedy]:
    line = min(stalled.line, derived.lines(stalled.scenario).auto_compact)
    for size in (_down(line / 2), _down(line / 4)):
        if min(stalled.base / 3, LEAST_BASE) < size < stalled.base:
            yield (Change("base", "lower", size),)
