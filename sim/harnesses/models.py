"""What providers document of their models' limits and caches, whichever harness calls them."""

import re
from pathlib import Path
from typing import Any

from sim.harnesses.facts import matching, read_facts

FACTS = Path(__file__).with_name("models.toml")


def keys_of_server(model: str) -> dict[str, Any]:
    """Return the scenario keys under `server` for a model, or nothing if its name is not known."""
    # Some providers write Claude's 4-6 as 4.6.
    dashed = re.sub(r"(claude-[a-z]+-\d)\.(\d)", r"\1-\2", model)
    known = matching(read_facts(FACTS)["server"], dashed)
    return {f"server.{key}": value for key, value in known.items()}


def keys_of_true_window(model: str) -> dict[str, Any]:
    """Return a model's keys under `server`, and the `window` of a harness that knows what the server takes."""
    keys = keys_of_server(model)
    if "server.window" in keys:
        keys["window"] = keys["server.window"]
    return keys


def largest_window(model: str) -> int:
    """Return a model's window, or the usual 200K if its name is not known.

    >>> [largest_window(name) for name in ("claude-opus-4-5-20251101", "claude-opus-4-6", "mine")]
    [200000, 1000000, 200000]
    """
    return int(keys_of_server(model).get("server.window", 200_000))


def cache_lifetime(model: str) -> int | None:
    """Return the seconds for which a model's cache lasts by default, or None if its maker does not say.

    >>> [cache_lifetime(name) for name in ("claude-opus-4-6", "openai/gpt-5.6-sol", "gemini-3-pro")]
    [300, 1800, None]
    """
    lifetimes: dict[str, int] = read_facts(FACTS)["cache_lifetime"]
    return next((lifetimes[names] for names in reversed(lifetimes) if re.search(names, model.lower())), None)
