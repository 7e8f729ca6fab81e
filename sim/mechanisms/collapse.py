"""Collapse: a background call summarises an old span of rounds while the agent works on."""

from collections.abc import Sequence
from dataclasses import dataclass

from sim.mechanisms import BackgroundCall, Gate, Layer, Mark, Mechanism, Quantity, Tally, summary
from sim.model import events, state, types
from sim.model.cache import describe_side_call
from sim.model.draws import drawn
from sim.model.history import add_collapsed, estimate, remove_rounds
from sim.model.types import NEVER, SUMMARISED, History
from sim.notation import units
from sim.notation.distributions import SIZE, TIME, Distribution
from sim.notation.fields import key, scalar
from sim.notation.units import count, level, level_in, positive

CALL = events.new_call("collapse")


@dataclass(frozen=True)
class Keys:
    """When spans of old rounds are replaced by short summaries that are written in the background."""

    above: int | str = scalar(level, default="70%", mark="ours")
    span: int = scalar(positive(units.tokens), default="40K", mark="ours")
    tokens: Distribution = key(SIZE, default="2K", mark="ours")
    duration: Distribution = key(TIME, default="30s", mark="ours")
    keep_first: int = scalar(count(), default="2", mark="ours")
    keep_last: int = scalar(count(), default="10", mark="ours")


@dataclass(frozen=True, slots=True)
class Rules:
    above: int = NEVER
    span: int = 0
    keep_first: int = 0
    keep_last: int = 0

    @classmethod
    def of(cls, keys: Keys, window: int) -> "Rules":
        return cls(
            above=level_in(window, keys.above),
            span=keys.span,
            keep_first=keys.keep_first,
            keep_last=keys.keep_last,
        )


@dataclass(slots=True)
class Totals:
    begun: int = 0
    swapped: int = 0
    # The span that was last sent off
    is_running: bool = False
    ready_at: int = 0
    last_row: int = 0
    compactions_before: int = 0


class State(state.State):
    collapse: Totals


class Policy(summary.Policy):
    collapse: Rules


class Draws(types.Draws):
    collapse_tokens: Sequence[int]
    collapse_duration: Sequence[int]


def collapse_due(s: State, p: Policy) -> bool:
    """Say whether a span should be sent off now."""
    return (
        estimate(s) >= p.collapse.above
        and not s.collapse.is_running
        and s.contents.first + p.collapse.keep_first < s.row - p.collapse.keep_last
    )


def prepare_collapse(s: State, p: Policy, h: History, d: Draws) -> None:
    """Choose the oldest span that is not spared, and describe the call that summarises it."""
    end = s.contents.first + p.collapse.keep_first
    span = 0
    while span < p.collapse.span and end < s.row - p.collapse.keep_last:
        span += h.size[end]
        end += 1
    s.collapse.last_row = h.row[end - 1]
    s.collapse.compactions_before = s.counts.compactions
    output = drawn(d.collapse_tokens, s.collapse.begun)
    duration = drawn(d.collapse_duration, s.collapse.begun)
    s.collapse.begun += 1
    describe_side_call(s, p, s.base + span + p.summary.instruction, s.base, output, duration)


def expect_summary(s: State, ready_at: int) -> None:
    """Note when the span's summary will be ready. Until it is swapped in, no request may skip the layers."""
    s.collapse.is_running = True
    s.collapse.ready_at = ready_at
    s.layers_waiting += 1


def swap_span(s: State, p: Policy, h: History, d: Draws, now: int) -> bool:
    """Put a finished summary in place of its span, and say whether there was one whose span was still there."""
    if not s.collapse.is_running or now < s.collapse.ready_at:
        return False
    s.collapse.is_running = False
    s.layers_waiting -= 1
    start = s.contents.first + p.collapse.keep_first
    end = start
    while end < s.row and h.row[end] <= s.collapse.last_row:
        end += 1
    if end == start or s.counts.compactions > s.collapse.compactions_before:
        return False
    remove_rounds(s, p, h, start, end, SUMMARISED)
    add_collapsed(s, drawn(d.collapse_tokens, s.collapse.begun - 1), p.collapse.keep_first)
    s.collapse.swapped += 1
    return True


MECHANISM = Mechanism(
    step=3,
    keys=Keys,
    off_mark="told",
    rules=Rules,
    totals=Totals,
    draws=(
        Quantity("collapse_tokens", key="tokens", by="request"),
        Quantity("collapse_duration", key="duration", by="request", is_time=True),
    ),
    layer=Layer(
        act=swap_span,
        event=events.new_kind("collapse"),
        mark=Mark("Background summary", colour="yellow", shape="hexagon"),
        gate=lambda rules: Gate(tokens=rules.above),
        summarises=True,
        background=BackgroundCall(CALL, is_due=collapse_due, prepare=prepare_collapse, expect=expect_summary),
    ),
    metrics=(Tally("collapses", "Background summaries", field="swapped"),),
)
