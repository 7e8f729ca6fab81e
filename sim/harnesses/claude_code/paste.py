"""What a paste of `/context` says about a set-up. It shows what is in force, so it wins over any default."""

import re
from typing import Any

from sim.errors import warn
from sim.harnesses.claude_code import naming, windows
from sim.harnesses.claude_code.context import Pasted
from sim.harnesses.claude_code.names import (
    LARGE_WINDOW,
    NO_AUTO_COMPACT,
    TAG,
    USUAL_WINDOW,
    WINDOW,
    WINDOW_KEY,
)
from sim.harnesses.claude_code.rules import Rules
from sim.harnesses.settings import Settings
from sim.scenario import derived
from sim.scenario.loading import load
from sim.scenario.schema import Scenario
from sim.text import tokens

LEGACY_BUFFERS = {45_000: 32_000, 77_000: 64_000}
"""Before the reserve had a cap, `/context` showed these, each for this `max_output`."""


def shown_model(pasted: Pasted, settings: Settings) -> str | None:
    """Return the paste's model, unless the settings choose another. An alias may stand for any of its family."""
    facts = Rules().facts
    names = (settings.values[name] for name in facts["precedence"]["model"] if name in settings.values)
    written = (settings.model or next(names, "default")).lower().removesuffix(TAG)
    family = facts["synonyms"].get(written, written)
    is_alias = written == "default" or (family in facts["aliases"] and family in (pasted.model or ""))
    chosen = naming.chosen_model(facts, settings)
    return pasted.model if is_alias or naming.is_same_model(chosen, pasted.model or chosen) else None


def keys_of_paste(
    pasted: Pasted, scenario: Scenario, settings: Settings, model: str | None
) -> tuple[dict[str, Any], list[str]]:
    """Return the scenario keys that a paste gives, and what had to be assumed.

    The settings will act on these keys, so what they have already done to the paste is undone.
    """
    keys: dict[str, Any] = {"base": pasted.parts}
    settings.deferred_tools = pasted.deferred_mcp_tools
    if model and pasted.model and not naming.is_same_model(model, pasted.model):
        return keys, [f"The paste is of {pasted.model}, so only its base is used."]
    own = _own_window(pasted.window, model or "")
    keys["window"], settings.known_window = own, pasted.window
    if scenario.server.window and (pasted.is_foreign or scenario.server.window < own):
        keys["server.window"] = own
    if pasted.waits:
        if _sets_window(settings):
            return keys, []
        said = "The paste keeps no room for a buffer, so it compacts only when the server refuses."
        return keys | {"policy.reactive_only": True}, [said]
    if pasted.is_off:
        return keys | windows.AUTO_COMPACT_OFF, ["The paste shows that auto-compact is off."]
    if pasted.buffer is None:
        return keys, ["The paste has no buffer row, so the preset's buffer is used."]
    is_explained = windows.share_in(settings) is not None or (own == pasted.window and _sets_window(settings))
    of_buffer = _keys_of_buffer(pasted.buffer, load(scenario, keys), settings)
    if is_explained and list(of_buffer) == ["policy.autocompact_buffer"]:
        return keys, [
            f"The paste's {tokens(pasted.buffer)} buffer is taken as the work of the settings given."
        ]
    keys |= of_buffer
    if pasted.is_foreign:
        return keys, ["The paste is not Claude Code's, so only its window, base and buffer are sure to hold."]
    return keys, []


def _sets_window(settings: Settings) -> bool:
    return any(
        name.endswith((WINDOW, WINDOW_KEY)) and re.match(r"\d", value)
        for name, value in settings.values.items()
    )


def _own_window(shown: int, model: str) -> int:
    """Return the model's window, of which a paste may show only the part that is used before it compacts."""
    if model.endswith(TAG) or ("claude" in model and shown > USUAL_WINDOW):
        return max(shown, LARGE_WINDOW)
    # Another model may have any window, and a plan or a provider may hold a Claude to 200K.
    if "claude" in model and shown < USUAL_WINDOW:
        return int(naming.kind_of(Rules().facts, model)["window"])
    return shown


def _keys_of_buffer(buffer: int, scenario: Scenario, settings: Settings) -> dict[str, Any]:
    """Return the keys that explain a paste's buffer, which is the output reserve and the buffer in one figure."""
    policy, reserve = scenario.policy, derived.reserve(scenario)
    if buffer == reserve + policy.autocompact_buffer:
        return {}
    if buffer in LEGACY_BUFFERS:
        return {"policy.preset": "claude-code-legacy", "max_output": LEGACY_BUFFERS[buffer]}
    if buffer > reserve + policy.autocompact_buffer:
        return {"policy.autocompact_buffer": buffer - reserve}
    if buffer > policy.autocompact_buffer:
        return {"max_output": buffer - policy.autocompact_buffer}
    if any(windows.switches(Settings(settings.files, settings.variables))):
        return {}
    warn(
        f"a buffer of only {tokens(buffer)} may mean that auto-compact is off; if it is, add --env {NO_AUTO_COMPACT}=1"
    )
    return {
        "policy.output_reserve_cap": 0,
        "policy.summary.max_output": reserve or "off",
        "policy.autocompact_buffer": buffer,
        "policy.blocking_buffer": min(buffer, policy.blocking_buffer or 0),
    }
