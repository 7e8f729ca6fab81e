"""Sliding window: only the newest rounds are kept, and older ones are lost."""

from dataclasses import dataclass

from sim.mechanisms import Layer, Mark, Mechanism, Tally
from sim.model import events, policy, state
from sim.model.history import remove_rounds
from sim.model.types import LOST, NEVER, Draws, History
from sim.notation.fields import scalar
from sim.notation.units import count


@dataclass(frozen=True)
class Keys:  # under policy.sliding_window
    rounds: int = scalar(count(1), default="20", mark="ours")


@dataclass(frozen=True, slots=True)
class Rules:  # the same as plain numbers; the defaults stand for off
    rounds: int = NEVER

    @classmethod
    def of(cls, keys: Keys, window: int) -> "Rules":
        return cls(rounds=keys.rounds)


@dataclass(slots=True)
class Totals:
    slides: int = 0


class State(state.State):
    sliding_window: Totals


class Policy(policy.Policy):
    sliding_window: Rules


def slide(s: State, p: Policy, h: History, d: Draws, now: int) -> bool:
    """Drop all but the newest rounds, and say whether any was dropped."""
    first_kept = s.row - p.sliding_window.rounds
    if first_kept <= s.contents.first:
        return False
    remove_rounds(s, p, h, s.contents.first, first_kept, LOST)
    s.sliding_window.slides += 1
    return True


MECHANISM = Mechanism(
    step=2.5,  # after snip, and before collapse
    keys=Keys,
    off_mark="ours",  # off by default, so that saved scenarios give what they gave
    rules=Rules,
    totals=Totals,
    layer=Layer(slide, events.new_kind("slide"), Mark("Oldest round dropped", "green", "square")),
    metrics=(Tally("slides", "Slides of the window", field="slides"),),
)
