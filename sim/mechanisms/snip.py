"""Snip: whole rounds are cut from the middle of the history, and lost."""

from collections.abc import Iterator
from dataclasses import dataclass

from sim.mechanisms import Gate, Layer, Mark, Mechanism, Tally
from sim.model import events, policy, state
from sim.model.history import estimate, is_spared, remove_rounds
from sim.model.types import LOST, NEVER, Draws, History
from sim.notation.fields import scalar
from sim.notation.units import count, level, level_in

EVENT = events.new_kind("snip")


@dataclass(frozen=True)
class Keys:
    """When old rounds are dropped from the middle of the history with no summary, and down to what size."""

    above: int | str = scalar(level, default="70%", mark="ours")
    target: int | str = scalar(level, default="50%", mark="ours")
    keep_first: int = scalar(count(), default="2", mark="ours")
    keep_last: int = scalar(count(), default="10", mark="ours")


def conflicts(keys: Keys, window: int) -> Iterator[tuple[str, str]]:
    """Yield the key `target` with a message, if it is above the size at which snipping starts."""
    if level_in(window, keys.target) > level_in(window, keys.above):
        yield "target", f"is {keys.target}, but must be at most snip.above ({keys.above})"


@dataclass(frozen=True, slots=True)
class Rules:
    above: int = NEVER
    target: int = NEVER
    keep_first: int = 0
    keep_last: int = 0

    @classmethod
    def of(cls, keys: Keys, window: int) -> "Rules":
        return cls(
            above=level_in(window, keys.above),
            target=level_in(window, keys.target),
            keep_first=keys.keep_first,
            keep_last=keys.keep_last,
        )


@dataclass(slots=True)
class Totals:
    cuts: int = 0


class State(state.State):
    snip: Totals


class Policy(policy.Policy):
    snip: Rules


def snip(s: State, p: Policy, h: History, d: Draws, now: int) -> bool:
    """Cut the oldest rounds that are not spared from a large context until the target is met. Say whether any was."""
    if estimate(s) < p.snip.above:
        return False
    start = s.contents.first + p.snip.keep_first
    end = start
    excess = estimate(s) - p.snip.target
    while excess > 0 and end < s.row - p.snip.keep_last:
        if not is_spared(s, h, end):
            excess -= h.size[end]
        end += 1
    return drop_unspared(s, p, h, start, end)


def drop_unspared(s: State, p: Policy, h: History, start: int, end: int) -> bool:
    """Cut the rounds in some slots, but for those that a policy function spared, and say whether any was cut."""
    first_before = s.contents.first
    for slot in range(start, end + 1):
        if slot == end or is_spared(s, h, slot):
            remove_rounds(s, p, h, start, slot, LOST)
            start = slot + 1
    if s.contents.first == first_before:
        return False
    s.snip.cuts += 1
    return True


MECHANISM = Mechanism(
    step=2,
    keys=Keys,
    off_mark="told",
    conflicts=conflicts,
    rules=Rules,
    totals=Totals,
    layer=Layer(
        act=snip,
        event=EVENT,
        mark=Mark("Old rounds cut", colour="pink", shape="plus"),
        gate=lambda rules: Gate(tokens=rules.above),
    ),
    metrics=(Tally("snips", "Cuts of old rounds", field="cuts"),),
)
