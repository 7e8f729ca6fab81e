"""The results of `sim replay`: logged sessions under their own policy and others, beside what was recorded."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sim.logged.replaying.player import Replayer, SessionMeasures
from sim.logged.replaying.reconciling import bill_error
from sim.logged.replaying.sums import summed
from sim.results.checks.bills import check_replay
from sim.results.checks.failure import Failure, as_keys
from sim.results.checks.work import left_out
from sim.results.metrics import as_plain, as_row
from sim.results.statistics import Estimate, OverSessions
from sim.scenario.function import FunctionKeys
from sim.scenario.values import assignments

COMPARED = (
    "requests",
    "subagent_requests",
    "compactions",
    "input_tokens",
    "cache_read_tokens",
    "cache_write_tokens",
    "input_cost_usd",
)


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
        return (
            "total_tokens" if any(np.isnan(outcome["cost_usd"]).any() for outcome in outcomes) else "cost_usd"
        )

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
        if self.cells:
            return self.cells
        return [self.changed] if self.changed else []

    @property
    def best(self) -> Variant | None:
        """The variant that spends least, of those that pass their checks."""
        sound = [variant for variant in self.variants if not variant.failures]
        return min(sound, key=lambda variant: variant.differences[self.spent].mean or 0, default=None)

    @property
    def idle_keys(self) -> set[str]:
        """The varied keys of which another value spends just what the best cell does."""
        best = self.best
        if best is None:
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

        def plain(variant: Variant) -> dict[str, Any]:
            differences = as_plain(variant.differences)
            return {
                "values": variant.values,
                "simulated": summed(variant.outcome),
                "differences": differences,
                **as_keys(variant.failures),
            }

        replayer = self.replayer
        return {
            "engine": replayer.engine.name,
            "seed": self.seed,
            "policy_function": asdict(self.policy_function) if self.policy_function else None,
            **as_keys(self.failures),
            "bill_error": self.bill_error,
            **self.caveats,
            **sides(slice(None)),
            "unchanged": summed(self.own),
            "error": {**self.errors, "total": as_plain(self.errors["total"])},
            "differences": as_plain(self.changed.differences) if self.changed else None,
            "best": self.best.values if self.cells and self.best else None,
            "cells": [plain(cell) for cell in self.cells],
            "fitted": {harness: observed.parameters() for harness, observed in replayer.observed.items()},
            "sessions": [
                {"file": rebuilt.session.file, "setup": setup._asdict(), **sides([index])}
                for index, (rebuilt, setup) in enumerate(
                    zip(replayer.sessions, replayer.policies, strict=True)
                )
            ],
        }

    def rows(self) -> Iterator[dict[str, Any]]:
        """Yield a row for each cell if there are any, and otherwise for each session."""
        for cell in self.cells:
            changes = {f"{name}_difference": estimate for name, estimate in cell.differences.items()}
            failed = " ".join(failure.check for failure in cell.failures)
            yield {**cell.values, **summed(cell.outcome), **as_row(changes), "failed_checks": failed}
        if self.cells:
            return
        for index, rebuilt in enumerate(self.replayer.sessions):
            recorded = {f"recorded_{name}": value for name, value in summed(self.recorded, [index]).items()}
            yield {"file": rebuilt.session.file, **recorded, **summed(self.simulated, [index])}

    def long_rows(self) -> Iterator[dict[str, Any]]:
        """Yield a row for each measure of each cell if there are any, and otherwise of each session."""
        for cell in self.cells:
            for name, value in summed(cell.outcome).items():
                change = as_row({"difference": cell.differences[name]})
                yield {**cell.values, "metric": name, "value": value, **change}
        if self.cells:
            return
        for index, rebuilt in enumerate(self.replayer.sessions):
            recorded = summed(self.recorded, [index])
            for name, value in summed(self.simulated, [index]).items():
                yield {
                    "file": rebuilt.session.file,
                    "metric": name,
                    "value": value,
                    "recorded": recorded.get(name),
                }
