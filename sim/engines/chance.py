"""The policy's randomness, drawn ahead so that the rules draw nothing and policies stay paired."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sim.engines.runs import DrawsBySession, Script
from sim.model.types import MOST_ATTEMPTS_A_REQUEST, Draws
from sim.scenario import derived
from sim.scenario.distributions import Distribution, constant
from sim.scenario.schema import Scenario
from sim.workload.sampling import Streams
from sim.workload.table import Sessions

NOTHING = constant(0)
_BY_ATTEMPT = (
    "summary_tokens",
    "summary_analysis",
    "summary_duration",
    "memory_tokens",
    "restore_other",
    "reread",
)
_BY_BACKGROUND_CALL = ("update_output", "update_duration", "collapse_tokens", "collapse_duration")


@dataclass(frozen=True)
class Chance:
    """All that the draws depend on, so that cells which agree on it can share them."""

    base: Distribution
    summary_tokens: Distribution
    summary_analysis: Distribution
    summary_duration: Distribution
    memory_tokens: Distribution
    restore_other: Distribution
    reread: Distribution
    rework: Distribution
    update_output: Distribution
    update_duration: Distribution
    collapse_tokens: Distribution
    collapse_duration: Distribution
    misses: bool
    heeds: bool
    fails: bool
    subagents: "Chance | None" = None

    @classmethod
    def of(cls, scenario: Scenario) -> "Chance":
        """Return what is random in a scenario's policy."""
        policy = scenario.policy
        memory, collapse = policy.session_memory, policy.collapse
        return cls(
            base=scenario.base.total,
            summary_tokens=policy.summary.tokens,
            summary_analysis=policy.summary.analysis,
            summary_duration=policy.summary.duration,
            memory_tokens=memory.tokens if memory else NOTHING,
            restore_other=policy.restore.other if policy.restore else NOTHING,
            reread=scenario.workload.reread,
            rework=scenario.workload.rework,
            update_output=memory.update_output if memory else NOTHING,
            update_duration=memory.duration if memory else NOTHING,
            collapse_tokens=collapse.tokens if collapse else NOTHING,
            collapse_duration=collapse.duration if collapse else NOTHING,
            misses=scenario.cache.miss_rate.first + scenario.cache.miss_rate.later > 0,
            heeds=scenario.workload.heeds_warning > 0,
            fails=policy.summary.failure_rate > 0,
            subagents=cls.of(derived.of_subagent(scenario)) if scenario.subagents else None,
        )

    @property
    def is_certain(self) -> bool:
        """Whether every size and time is a constant."""
        constants = all(each.is_constant for each in vars(self).values() if isinstance(each, Distribution))
        return constants and (self.subagents is None or self.subagents.is_certain)

    def script(self, streams: Streams, block: int, sessions: Sessions, attempts: int | None = None) -> Script:
        """Draw for a block of sessions, and for so many attempts at compaction in each: by default, for all."""
        longest, delegated = sessions.longest(), sessions.longest_delegated()
        draws = self._draw(streams, block, 1, longest, attempts or MOST_ATTEMPTS_A_REQUEST * longest)
        if not (self.subagents and delegated):
            return Script(sessions, draws, draws)
        # The last subagent starts near the end of its session's row, and may make every attempt there is.
        spare = MOST_ATTEMPTS_A_REQUEST * int((sessions.subagents["end"] - sessions.subagents["start"]).max())
        own = self.subagents._draw(streams.named("subagents"), block, delegated, delegated, delegated + spare)
        return Script(sessions, draws, own)

    def by_row(self, streams: Streams, rows: int) -> tuple[NDArray[Any], ...]:
        """Draw one of each quantity for each row of a table, so that any agent can have those of its own rows."""
        draws = self._draw(streams, 1, rows, rows, rows)
        return tuple(np.broadcast_to(column[0, :rows], rows) for column in draws)

    def _draw(
        self, streams: Streams, block: int, agents: int, requests: int, attempts: int
    ) -> DrawsBySession:
        def by_session(values: NDArray[Any]) -> NDArray[Any]:
            # Dealt out in turn, so that a longer draw gives each session the same numbers first.
            return np.ascontiguousarray(values.reshape(-1, block).T)

        def column(name: str, count: int) -> NDArray[Any]:
            quantity, timed = getattr(self, name), name.endswith("duration")
            if quantity.is_constant:
                return np.full((block, 1), round(quantity.average() * (1000 if timed else 1)), np.int64)
            draw = streams.milliseconds if timed else streams.tokens
            return by_session(draw(f"policy/{name}", quantity, count * block))

        def luck(name: str, count: int, needed: bool = True) -> NDArray[Any]:
            return (
                by_session(streams.luck(f"policy/{name}", count * block)) if needed else np.zeros((block, 1))
            )

        columns = {
            "base": column("base", agents),
            "inherited": np.zeros((block, 1), np.int64),
            "first_read": np.full((block, 1), -1, np.int64),
            "memory_luck": luck("memory", agents),
            "miss_luck": luck("miss", requests, self.misses),
            "heed_luck": luck("heed", requests, self.heeds),
            "failure_luck": luck("failure", attempts + 1, self.fails),
            "rework": column("rework", attempts + 1),
            **{name: column(name, attempts + 1) for name in _BY_ATTEMPT},
            **{name: column(name, requests + 1) for name in _BY_BACKGROUND_CALL},
        }
        return tuple(columns[name] for name in Draws._fields)
