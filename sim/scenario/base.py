"""The base: the tokens that every request carries before any history, such as the system prompt and tools.

The key `base` is one number, a distribution over sessions, or parts that add up.
"""

from dataclasses import dataclass, fields
from typing import Any

from sim.notation import units
from sim.notation.distributions import Distribution, constant, quantity
from sim.notation.fields import dotted, gather, last, report_unknown
from sim.notation.nodes import Node

PARTS = {
    "system_prompt": "System prompt",
    "dynamic_skeleton": "Dynamic skeleton",
    "system_tools": "System tools",
    "mcp_instructions": "MCP instructions",
    "mcp_tools": "MCP tools",
    "agents": "Custom agents",
    "memory_files": "Memory files",
    "output_style": "Output style",
    "skills": "Skills",
    "git_status": "Git status",
    "other": "Other",
}


@dataclass(frozen=True)
class Base:
    """The size of the base in tokens, with its named parts if they were given."""

    total: Distribution
    parts: tuple[tuple[str, int], ...] = ()

    @property
    def tokens(self) -> int:
        """The mean size of the base, rounded to whole tokens."""
        return round(self.total.average())

    def as_plain(self) -> Any:
        """Return the base as a scenario file would give it: its parts, or else its total."""
        return dict(self.parts) or self.total.as_plain()


def read_base(layers: list[Node], name: str, problems: list[str]) -> Base | None:
    """Read the key `base` from its layers, adding any mistakes to `problems`."""
    layers = [layer for layer in layers if layer.value != {}]  # changes nothing, as for any other key
    if not _names_parts(layers[-1]):
        total = quantity(units.size)([layer for layer in layers if not _names_parts(layer)], name, problems)
        return Base(total)
    merged: list[Node] = []
    for layer in layers:
        if not _names_parts(layer):
            merged = [layer]
            continue
        if merged and not _names_parts(merged[-1]):
            # `--set base.mcp_tools=50K` adds a part to a base that was one number.
            merged = [layer.holding({"other": merged[-1]})] if layer.patch else []
        merged.append(layer)
    entries = gather(merged)
    before = len(problems)
    report_unknown(entries, PARTS, name, problems)
    parts = {
        part: last(units.tokens)(entries[part], dotted(name, part), problems)
        for part in PARTS
        if part in entries
    }
    if len(problems) > before:
        return None
    return Base(constant(sum(parts.values())), tuple(parts.items()))


def _names_parts(layer: Node) -> bool:
    """Say whether a layer gives the base as parts, rather than as a number or a distribution."""
    of_a_distribution = {item.name for item in fields(Distribution)}
    return isinstance(layer.value, dict) and of_a_distribution.isdisjoint(layer.value)
