"""Which model Claude Code uses, and what it takes that model to be."""

import re

from sim.harnesses.claude_code.names import LARGE_WINDOW, NO_1M, TAG
from sim.harnesses.facts import Facts
from sim.harnesses.settings import Settings


def chosen_model(facts: Facts, settings: Settings) -> str:
    """Return the model that the settings choose, with its alias resolved, and with `[1m]` if that is in force."""
    name = settings.choose(*facts["precedence"]["model"])
    default = settings.values.get("ANTHROPIC_DEFAULT_MODEL", "haiku").lower()  # which it passes over
    if default == "haiku":
        default = facts["default_model"]
    written = settings.model or settings.values.get(name or "", "")
    model = resolved(facts, settings, written.lower() or default)
    needs_no_tag = is_known(facts, model) and kind_of(facts, model)["window"] >= LARGE_WINDOW
    return model.removesuffix(TAG) if settings.switch(NO_1M) or needs_no_tag else model


def resolved(facts: Facts, settings: Settings, name: str) -> str:
    """Return the model that an alias stands for. Any other name stands for itself."""
    alias = name.removesuffix(TAG)
    alias = next((new for old, new in facts["retired"].items() if new and re.search(old, alias)), alias)
    alias = facts["synonyms"].get(alias, alias)
    if not facts["aliases"].get(alias):
        return name
    model: str = settings.values.get(
        f"ANTHROPIC_DEFAULT_{alias.upper()}_MODEL", facts["aliases"][alias]
    ).lower()
    if name.endswith(TAG) or alias in facts["aliases_with_1m"]:
        return model.removesuffix(TAG) + TAG
    return model


def kind_of(facts: Facts, model: str) -> Facts:
    """Return the facts of the kind of model that a name belongs to."""
    kinds: dict[str, Facts] = facts["models"]
    return next(kind for kind in kinds.values() if re.search(kind["names"], _dashed(model)))


def is_known(facts: Facts, model: str) -> bool:
    """Say whether the client recognises a model's name."""
    return kind_of(facts, model) is not facts["models"]["unknown"]


def is_same_model(first: str, second: str) -> bool:
    """Say whether two names differ only in a provider's prefix, a date or `[1m]`.

    >>> is_same_model("us.anthropic.claude-haiku-4-5-20251001-v1:0", "claude-haiku-4.5[1m]")
    True
    """
    return _core(first) == _core(second)


def _core(model: str) -> str:
    """Return the family and the version in a model's name."""
    match = re.search(r"(opus|sonnet|haiku|fable|mythos)(-\d{1,2}\b)+", _dashed(model))
    return match[0] if match else model.removesuffix(TAG)


def _dashed(model: str) -> str:
    return re.sub(r"(?<=\d)\.(?=\d)", "-", model)
