"""The keys under `subagents`."""

from collections.abc import Iterator
from dataclasses import dataclass

from sim.notation import limits, units
from sim.notation.distributions import SIZE, Distribution
from sim.notation.fields import key, scalar
from sim.scenario.prices import model_name


def _read_ttl(value: object) -> float | str:
    """Read a cache's lifetime. Off stays "off", since None would mean the parent's."""
    return "off" if units.is_off(value) else units.seconds(value)


@dataclass(frozen=True)
class Subagents:
    """How often the main thread delegates, and what each subagent does. A key that is None follows the parent."""

    per_turn: float = scalar(units.number(limits.GROUPS_A_TURN))
    fan_out: int = scalar(units.count(1, limits.FAN_OUT))
    base: Distribution = key(SIZE)
    tokens: Distribution = key(SIZE)
    report: Distribution = key(SIZE)
    result: Distribution | None = key(SIZE, optional=True)
    fork: bool = scalar(units.switch)
    model: str | None = scalar(model_name, optional=True)
    window: int | None = scalar(units.positive(units.tokens), optional=True)
    ttl: float | str | None = scalar(_read_ttl, optional=True)

    def conflicts(self) -> Iterator[tuple[str, str]]:
        """Yield each key that cannot go with the others, and why."""
        if self.fork and self.model:
            yield (
                "model",
                "a fork reads its parent's cache, so it must have its parent's model; remove one of the two",
            )
        if self.result and self.result.average() < 1:
            yield "result", "must be at least 1 token on average, or a subagent's work might never end"
        if self.report.average() > self.tokens.average():
            yield "report", "is a subagent's last response, and so part of its tokens; make it the smaller"
