"""Restore: a compaction puts back recent files, skills, prompts and the like."""

from collections.abc import Sequence
from dataclasses import dataclass

from sim.mechanisms import Mechanism, Quantity
from sim.model import policy, types
from sim.model.draws import drawn
from sim.model.state import State
from sim.model.types import History
from sim.notation.distributions import SIZE, Distribution
from sim.notation.fields import key, scalar
from sim.notation.units import count, one_of, tokens


@dataclass(frozen=True)
class Keys:
    """What is put back into the context after a compaction: recent files, skills, prompts and the like."""

    files: int = scalar(count(), default="5", mark="told")
    per_file: int = scalar(tokens, default="5K", mark="told")
    large_files: str = scalar(one_of("cut", "path"), default="cut", mark="told")
    budget: int = scalar(tokens, default="50K", mark="told")
    per_skill: int = scalar(tokens, default="5K", mark="doc")
    skills: int = scalar(tokens, default="25K", mark="doc")
    prompts: int = scalar(tokens, default="0", mark="told")
    other: Distribution = key(SIZE, default="0", mark="ours")


@dataclass(frozen=True, slots=True)
class Rules:
    files: int = 0
    per_file: int = 0
    cuts_large_files: bool = False
    budget: int = 0
    skills: int = 0
    prompts: int = 0

    @classmethod
    def of(cls, keys: Keys, window: int) -> "Rules":
        return cls(
            files=keys.files,
            per_file=keys.per_file,
            cuts_large_files=keys.large_files == "cut",
            budget=keys.budget,
            skills=keys.skills,
            prompts=keys.prompts,
        )


class Policy(policy.Policy):
    restore: Rules


class Draws(types.Draws):
    restore_other: Sequence[int]


def restored(s: State, p: Policy, h: History, d: Draws) -> int:
    """Return the tokens that the compaction in hand puts back."""
    seen, rules = s.restorable, p.restore
    files = 0
    for read in range(max(0, seen.reads - rules.files), seen.reads):
        if rules.cuts_large_files or h.read_size[read] <= rules.per_file:
            files += min(h.read_size[read], rules.per_file)
    return (
        min(files, rules.budget)
        + min(seen.skills, rules.skills)
        + min(seen.prompts, rules.prompts)
        + drawn(d.restore_other, s.attempt.number)
    )


MECHANISM = Mechanism(
    step=4.3, keys=Keys, rules=Rules, draws=(Quantity("restore_other", key="other", by="attempt"),)
)
