"""Session memory: notes kept up in the background, which can stand in for a summary."""

from collections.abc import Sequence
from dataclasses import dataclass

from sim.mechanisms import Luck, Mechanism, Quantity
from sim.model import events, policy, state, types
from sim.model.cache import describe_side_call
from sim.model.draws import drawn, happens
from sim.model.types import NEVER, History
from sim.notation import units
from sim.notation.distributions import SIZE, TIME, Distribution
from sim.notation.fields import key, scalar

EVENT = events.new_kind("memory_update")
CALL = events.new_call("memory_update")
UNUSABLE = -1


@dataclass(frozen=True)
class Keys:
    """Notes that are updated in the background, so that a compaction can use them and make no summary call."""

    available: float = scalar(units.share, default="0.5", mark="ours")
    update_every: int = scalar(units.tokens, default="10K", mark="ours")
    keep_min: int = scalar(units.tokens, default="10K", mark="told")
    keep_max: int = scalar(units.tokens, default="40K", mark="told")
    tokens: Distribution = key(SIZE, default="5K", mark="ours")
    update_output: Distribution = key(SIZE, default="500", mark="ours")
    duration: Distribution = key(TIME, default="20s", mark="ours")


@dataclass(frozen=True, slots=True)
class Rules:
    available: float = 0.0
    update_every: int = NEVER
    keep_min: int = 0
    keep_max: int = 0

    @classmethod
    def of(cls, keys: Keys, window: int) -> "Rules":
        return cls(
            available=keys.available,
            update_every=keys.update_every,
            keep_min=keys.keep_min,
            keep_max=keys.keep_max,
        )


@dataclass(slots=True)
class Totals:
    is_available: bool = False
    covers: int = 0  # the rows before this one
    updates: int = 0
    # The update that was last begun
    is_updating: bool = False
    appended_before: int = 0
    update_covers: int = 0


class State(state.State):
    session_memory: Totals


class Policy(policy.Policy):
    session_memory: Rules


class Draws(types.Draws):
    memory_luck: Sequence[float]
    memory_tokens: Sequence[int]
    update_output: Sequence[int]
    update_duration: Sequence[int]


def open_memory(s: State, p: Policy, d: Draws) -> None:
    """Settle whether a new session has session memory."""
    s.session_memory.is_available = happens(p.session_memory.available, d.memory_luck, 0)


def update_due(s: State, p: Policy, d: Draws) -> bool:
    """Say whether enough has been added for the notes to be brought up to date."""
    memory = s.session_memory
    return (
        memory.is_available
        and s.contents.appended - memory.appended_before >= p.session_memory.update_every
        and not memory.is_updating
        and s.context + drawn(d.update_output, memory.updates) <= p.server.window
    )


def prepare_update(s: State, p: Policy, d: Draws) -> None:
    """Describe the background call that updates the notes. It covers the rounds so far."""
    memory = s.session_memory
    use = memory.updates
    memory.updates += 1
    memory.is_updating = True
    memory.appended_before = s.contents.appended
    memory.update_covers = s.row
    describe_side_call(s, p, s.context, s.context, drawn(d.update_output, use), drawn(d.update_duration, use))


def end_update(s: State) -> None:
    """Put the updated notes to use."""
    s.session_memory.is_updating = False
    s.session_memory.covers = s.session_memory.update_covers


def first_kept_with_memory(s: State, p: Policy, h: History, new_head: int) -> int:
    """Return the oldest slot that compacting from memory would keep, or UNUSABLE."""
    if s.session_memory.covers == 0:
        return UNUSABLE
    rules = p.session_memory
    first = s.contents.first
    start = s.row
    kept = 0
    while start > first and h.row[start - 1] >= s.session_memory.covers:
        start -= 1
        kept += h.size[start]
        if kept > rules.keep_max:
            return UNUSABLE
    while start > first and kept < rules.keep_min and kept + h.size[start - 1] <= rules.keep_max:
        start -= 1
        kept += h.size[start]
    if s.base + new_head + kept + s.contents.prompt >= p.lines.auto_compact:
        return UNUSABLE
    return start


MECHANISM = Mechanism(
    step=4.1,
    keys=Keys,
    for_subagents=False,
    rules=Rules,
    totals=Totals,
    draws=(
        Luck("memory_luck", key="available", by="agent"),
        Quantity("memory_tokens", key="tokens", by="attempt"),
        Quantity("update_output", key="update_output", by="request"),
        Quantity("update_duration", key="duration", by="request", is_time=True),
    ),
    is_inlined=True,
)
