"""The results of `sim replay`: logged sessions under their own policy and others, beside what was recorded."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from sim import text
from sim.errors import InputError
from sim.harnesses.catalogue import CatalogueHarness
from sim.harnesses.known import harness_of
from sim.harnesses.models import keys_of_server
from sim.logged.inference import InferredPolicy, listed_window, with_window
from sim.logged.replaying.player import Alteration, Replayer, SessionMeasures
from sim.logged.replaying.reconciling import bill_error
from sim.logged.replaying.sums import A_REQUEST, summed
from sim.results.checks.bills import check_replay
from sim.results.checks.failure import Failure, as_keys
from sim.results.checks.work import check_discards, left_out
from sim.results.metrics import as_plain, as_row
from sim.results.statistics import Estimate, OverSessions
from sim.scenario.function import FunctionKeys
from sim.scenario.loading import load
from sim.scenario.schema import Scenario
from sim.scenario.values import assignments
from sim.scenario.workload import USUAL_REWORK
from sim.workload.source import source_of

MOST_CELLS = 400
COMPARED = (
    "requests",
    "subagent_requests",
    "compactions",
    "input_tokens",
    "cache_read_tokens",
    "cache_write_tokens",
    "input_cost_usd",
)
Asked = Callable[[Scenario, InferredPolicy, int], Scenario]
"""An `Alteration` that must also be told the largest window that any model in the logs can have."""


def differences(
    over: OverSessions, outcome: SessionMeasures, baseline: SessionMeasures
) -> dict[str, Estimate]:
    """Estimate how far each measure moves from the baseline: in total, or a request for `A_REQUEST`."""
    change = {name: outcome[name] - baseline[name] for name in outcome}
    return {
        name: over.ratio(values, baseline["requests"]) if name in A_REQUEST else over.total(values)
        for name, values in change.items()
    }


def cut_short(outcome: SessionMeasures, baseline: SessionMeasures) -> int:
    """Count the sessions whose main thread or subagents stall sooner than on the baseline."""
    does_less = [outcome[name] < baseline[name] - 1e-9 for name in ("requests", "subagent_requests")]
    return int(np.any(does_less, axis=0).sum())


def check_work_done(outcome: SessionMeasures, baseline: SessionMeasures) -> list[Failure]:
    """Check that an outcome does all the work of the baseline, and throws little more away."""
    if sessions := cut_short(outcome, baseline):
        cause = f"Work stalls in {text.plural(sessions, 'session')}, so a lower cost is for less work and is no saving."
        return [Failure("stalls", cause, withholds=True)]
    after, before = (
        float(side["discarded_tokens"].sum() / max(1, side["added_tokens"].sum()))
        for side in (outcome, baseline)
    )
    return check_discards({"discarded_share": Estimate(after)}, before)


@dataclass(frozen=True)
class Variant:
    """The sessions replayed with some keys changed, and the difference that it makes."""

    values: dict[str, Any]
    outcome: SessionMeasures
    differences: dict[str, Estimate]
    """From the sessions' own policy."""
    failures: list[Failure]
    """Why what it saves is no saving."""


@dataclass(frozen=True)
class Replay:
    """Logged sessions as they were recorded, as simulated under their own policy, and under each change.

    It holds no change if the replay with none misses the logged bill.
    """

    replayer: Replayer
    untold: SessionMeasures
    """Under their own policy, and not told where the cache missed. The error is measured on this."""
    bill_error: float | None
    """The share by which the replay with no change misses the logged bill.

    It is of the replay that changes are measured on, in which each miss of a live cache stays where it fell.
    """
    own: SessionMeasures
    """What the changes are set against."""
    changed: Variant | None
    """Under the overrides, if there are any."""
    cells: list[Variant]
    seed: int
    other_models: Sequence[str] = ()
    """Those that the changes name."""
    held_models: Sequence[str] = ()
    """Those that could not be given as large a window as a change asked for."""
    policy_function: FunctionKeys | None = None
    """The code that the changes were made with."""
    doubts: Sequence[Failure] = ()
    """On the best cell, such as that it is at the end of its range."""

    @property
    def spent(self) -> str:
        """The measure by which the variants are compared: dollars, or tokens if a model has no price."""
        outcomes = [self.own, self.simulated, *(cell.outcome for cell in self.cells)]
        return "total_tokens" if any(np.isnan(each["cost_usd"]).any() for each in outcomes) else "cost_usd"

    @property
    def caveats(self) -> dict[str, Any]:
        """The notes on prices that are assumed or missing, as keys of a JSON document."""
        return self.replayer.corpus.caveats(self.other_models)

    @property
    def recorded(self) -> SessionMeasures:
        """The measures that the logs themselves hold, by session."""
        return self.replayer.recorded

    @property
    def simulated(self) -> SessionMeasures:
        """The measures under the overrides or, with none, under the sessions' own policy."""
        return self.changed.outcome if self.changed else self.own

    @property
    def variants(self) -> list[Variant]:
        """The cells or, with none, the one change if there is one."""
        return self.cells or ([self.changed] if self.changed else [])

    @property
    def best(self) -> Variant | None:
        """The variant that spends least, of those that pass their checks."""
        sound = [variant for variant in self.variants if not variant.failures]
        return min(sound, key=lambda variant: variant.differences[self.spent].mean or 0, default=None)

    @property
    def idle_keys(self) -> set[str]:
        """The varied keys of which another value spends just what the best cell does."""
        if not (best := self.best):
            return set()
        alike = (cell for cell in self.cells if cell.differences[self.spent] == best.differences[self.spent])
        return {key for cell in alike for key, value in cell.values.items() if value != best.values[key]}

    @property
    def failures(self) -> list[Failure]:
        """The checks that its answer fails."""
        if failure := check_replay(self.bill_error):
            return [failure]
        if self.cells:
            named = [(assignments(cell.values), cell.failures) for cell in self.cells]
            return [*left_out(named, withholds=not self.best), *self.doubts]
        return self.changed.failures if self.changed else []

    @cached_property
    def errors(self) -> dict[str, Any]:
        """How far the replay with no change is from the record: in total, and in each session's cost."""
        over, cost = OverSessions(len(self.replayer.sessions), self.seed), self.recorded["input_cost_usd"]
        misses = np.abs(self.untold["input_cost_usd"][cost > 0] / cost[cost > 0] - 1)
        median, p90 = map(float, np.quantile(misses, (0.5, 0.9))) if len(misses) else (None, None)
        totals = {
            name: over.ratio(self.untold[name] - self.recorded[name], self.recorded[name])
            for name in COMPARED
            if name != "input_tokens"
        }
        bill = bill_error(self.replayer, self.untold)
        return {"total": totals, "bill": bill, "median_session": median, "p90_session": p90}

    def to_dict(self) -> dict[str, Any]:
        """Return the document that `sim replay --json` prints."""

        def sides(sessions: Any) -> dict[str, Any]:
            simulated = summed(self.simulated, sessions)
            return {
                "recorded": summed(self.recorded, sessions),
                "simulated": {name: simulated.pop(name) for name in COMPARED},
                "side_calls": {
                    "cost_usd": simulated.pop("side_cost_usd"),
                    "wait_s": simulated.pop("compaction_wait_s"),
                },
                "outcome": simulated,
            }

        def variant(each: Variant) -> dict[str, Any]:
            differences = as_plain(each.differences)
            return {
                "values": each.values,
                "simulated": summed(each.outcome),
                "differences": differences,
                **as_keys(each.failures),
            }

        replayer = self.replayer
        return {
            "engine": replayer.engine,
            "seed": self.seed,
            "policy_function": self.policy_function and asdict(self.policy_function),
            **as_keys(self.failures),
            "bill_error": self.bill_error,
            **self.caveats,
            **sides(slice(None)),
            "unchanged": summed(self.own),
            "error": {**self.errors, "total": as_plain(self.errors["total"])},
            "differences": as_plain(self.changed.differences) if self.changed else None,
            "best": self.best.values if self.cells and self.best else None,
            "cells": [variant(each) for each in self.cells],
            "fitted": {harness: observed.parameters() for harness, observed in replayer.observed.items()},
            "sessions": [
                {"file": each.session.file, "setup": setup._asdict(), **sides([index])}
                for index, (each, setup) in enumerate(zip(replayer.sessions, replayer.policies, strict=True))
            ],
        }

    def rows(self) -> Iterator[dict[str, Any]]:
        """Yield a row for each cell if there are any, and otherwise for each session."""
        for cell in self.cells:
            changes = {f"{name}_difference": estimate for name, estimate in cell.differences.items()}
            failed = " ".join(failure.check for failure in cell.failures)
            yield {**cell.values, **summed(cell.outcome), **as_row(changes), "failed_checks": failed}
        for index, each in enumerate(() if self.cells else self.replayer.sessions):
            recorded = {f"recorded_{name}": value for name, value in summed(self.recorded, [index]).items()}
            yield {"file": each.session.file, **recorded, **summed(self.simulated, [index])}

    def long_rows(self) -> Iterator[dict[str, Any]]:
        """Yield a row for each measure of each cell if there are any, and otherwise of each session."""
        for cell in self.cells:
            for name, value in summed(cell.outcome).items():
                change = as_row({"difference": cell.differences[name]})
                yield {**cell.values, "metric": name, "value": value, **change}
        for index, each in enumerate(() if self.cells else self.replayer.sessions):
            recorded = summed(self.recorded, [index])
            for name, value in summed(self.simulated, [index]).items():
                yield {
                    "file": each.session.file,
                    "metric": name,
                    "value": value,
                    "recorded": recorded.get(name),
                }


def changing(layers: Sequence[Any], seed: int) -> Asked:
    """Return the change that some overrides make to each session's own scenario.

    Overrides of what the logs fix, such as the workload, are refused. A subagent keeps its model, base and cache
    lifetime. No thread gets a larger window than its model can have, unless no model in the logs can have it.
    Each compaction that the change adds costs the usual rework, unless the overrides give another figure.
    """
    plain, changed = load(), load(None, layers)
    if (changed.turns, changed.runs, source_of(changed)) != (plain.turns, plain.runs, source_of(plain)):
        raise InputError(
            "the logs are the workload, so a replay cannot change turns, runs, or any key under workload "
            "but reread, rework, estimate_ratio and heeds_warning; use `sim fit` for that"
        )
    if changed.base.parts:
        raise InputError(
            "base: a log does not show its parts; set the whole, such as base=30K, or see what `sim advise` "
            "saves for each 10K"
        )

    def change(own: Scenario, ran: InferredPolicy, largest_in_logs: int) -> Scenario:
        usual = {"seed": seed, "policy.output_slot": own.policy.output_slot, "workload.rework": USUAL_REWORK}
        scenario = load(own, [*usual.items(), *layers])
        if ran.is_subagent:
            cache = replace(scenario.cache, ttl=own.cache.ttl)
            scenario = replace(scenario, model=own.model, prices=own.prices, base=own.base, cache=cache)
        if scenario.window == own.window:
            return scenario
        is_what_if = changed.server.window or scenario.window > largest_in_logs
        largest = (not is_what_if and _largest_window(ran, scenario.model)) or scenario.window
        moved = with_window(own, scenario.window, largest)
        if changed.policy.auto_compact == plain.policy.auto_compact:
            scenario = replace(
                scenario, policy=replace(scenario.policy, auto_compact=moved.policy.auto_compact)
            )
        blocking = changed.policy.blocking_window or moved.policy.blocking_window
        return replace(
            scenario,
            window=moved.window,
            server=replace(scenario.server, window=changed.server.window or moved.server.window),
            policy=replace(scenario.policy, blocking_window=blocking),
        )

    return change


def _largest_window(ran: InferredPolicy, model: str) -> int:
    """The most that a model can be given in a thread's harness, or 0 if the model is not known."""
    known, harness = keys_of_server(model).get("server.window", 0), harness_of(ran.preset)
    if isinstance(harness, CatalogueHarness) and model == ran.model:
        is_known = known or harness.listed(ran.listed_as)
        return listed_window(ran.preset, ran.listed_as) if is_known else 0
    return int(known and ((harness and harness.largest_window(model)) or known))


def replay(
    replayer: Replayer, change: Asked | None, cells: Sequence[tuple[dict[str, Any], Asked]], seed: int
) -> Replay:
    """Play the sessions under their own policy, under `change`, and under each cell's change."""
    named = [*([({}, change)] if change else []), *cells]
    held_models: dict[str, None] = {}
    largest = max(_largest_window(each, each.model) for each in replayer.policies)
    other_models: dict[str, None] = {}

    def repriced(change: Asked, own: Scenario, ran: InferredPolicy) -> Scenario:
        """Another model comes with the prices that were given for it."""
        scenario = change(own, ran, largest)
        if not ran.is_subagent and scenario.window < change(own, ran, 0).window:
            held_models[scenario.model] = None
        if scenario.model == own.model or scenario.prices:
            return scenario
        other_models[scenario.model] = None
        return replace(scenario, prices=replayer.corpus.given.billing(scenario.model).given)

    changes: list[Alteration] = [
        lambda scenario, _: scenario,
        *(partial(repriced, each) for _, each in named),
    ]
    (untold,) = replayer.keeping_misses(False).play(changes[:1])
    # As in advice, each miss stays where it was recorded, unless the change is to the rate of misses itself.
    rates = {each(*replayer.scenarios[0]).cache.miss_rate for each in changes}
    keeps_misses = len(rates) == 1
    own, *others = replayer.keeping_misses(keeps_misses).play(changes)
    (told,) = [own] if keeps_misses else replayer.keeping_misses(True).play(changes[:1])
    error = bill_error(replayer, told)
    if check_replay(error) or not named:
        return Replay(replayer, untold, error, untold, None, [], seed)
    over = OverSessions(len(replayer.sessions), seed)
    variants = [
        Variant(values, outcome, differences(over, outcome, own), check_work_done(outcome, own))
        for (values, _), outcome in zip(named, others, strict=True)
    ]
    return Replay(
        replayer,
        untold,
        error,
        own,
        variants.pop(0) if change else None,
        variants,
        seed,
        list(other_models),
        list(held_models),
    )
