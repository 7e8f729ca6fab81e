"""How a schema's keys are read from a stack of layers: defaults, a preset, files, then overrides.

Each kind of key merges its layers and checks the result in one pass, so that every mistake can be reported
with the line that made it. Plain dataclasses keep `sim calc` quick to start; pydantic's models do not.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import Field, field, fields, is_dataclass
from typing import Any

from sim.errors import suggest
from sim.notation import units
from sim.notation.nodes import Node

Kind = Callable[[list[Node], str, list[str]], Any]
"""Reads a key from its layers, lowest first, given its dotted name and a list to add problems to."""


def key(kind: Kind, *, optional: bool = False, default: str = "", mark: str = "") -> Any:
    """Declare a key of a section. An optional one is None unless it is given.

    A mechanism's key has its `default`, as YAML, and the `mark` that says how we know it. See `shipped.py`.
    """
    return field(metadata={"kind": kind, "optional": optional, "default": default, "mark": mark})


def scalar(read: units.Parser[Any], *, optional: bool = False, default: str = "", mark: str = "") -> Any:
    """Declare a key that holds a single value, which `read` converts and checks."""
    return key(last(read), optional=optional, default=default, mark=mark)


def keys_of(section: Any) -> list[Field[Any]]:
    """Return the fields of a section's dataclass that are keys of a scenario."""
    return [item for item in fields(section) if item.metadata]


def complain(problems: list[str], node: Node, name: str, message: str) -> None:
    """Add a message to `problems`, headed by the key's name and the place where it was written."""
    problems.append(f"{node.place}: {name}: {message}" if name else f"{node.place}: {message}")


def last(read: units.Parser[Any]) -> Kind:
    """Return a reader for a key that holds a single value, which is taken from the top layer."""

    def kind(layers: list[Node], name: str, problems: list[str]) -> Any:
        node = layers[-1]
        try:
            if isinstance(node.value, dict | list):
                raise ValueError("expected a single value, not a list or a mapping")
            return read(node.value)
        except ValueError as error:
            return complain(problems, node, name, str(error))

    return kind


def list_of(item: Kind) -> Kind:
    """Return a reader for a key that holds a list of at least one item, taken from the top layer."""

    def kind(layers: list[Node], name: str, problems: list[str]) -> Any:
        node = layers[-1]
        if not isinstance(node.value, list) or not node.value:
            return complain(problems, node, name, "expected a list such as [a, b]")
        return tuple(item([entry], name, problems) for entry in node.value)

    return kind


def section(cls: type, *, or_off: bool = False) -> Kind:
    """Return a reader for a group of keys, which merges the layers key by key into the dataclass `cls`.

    With `or_off` the group can be turned off. One that is turned on again has the values that it had before.
    """

    def kind(layers: list[Node], name: str, problems: list[str]) -> Any:
        top = layers[-1]
        if not isinstance(top.value, dict):
            if or_off and units.is_off(top.value):
                return None
            example = f"{{{fields(cls)[0].name}: ...}}"
            if or_off:  # left blank, it might mean either
                takes_defaults = units.is_on(top.value)
                example += ", or off"
            else:
                takes_defaults = top.value in (None, "")
            if not takes_defaults:
                return complain(problems, top, name, f"expected keys such as {example}")
        return read_section(cls, layers, name, problems)

    return kind


def read_section(cls: type, layers: list[Node], name: str, problems: list[str]) -> Any:
    """Build the dataclass `cls` from its layers, or return None if a key is unknown, missing or invalid.

    Those mistakes go to `problems`, as do any that the class's own `conflicts` method finds.
    """
    known = {item.name: item for item in keys_of(cls)}
    entries = gather(layers)
    before = len(problems)
    report_unknown(entries, known, name, problems)
    values: dict[str, Any] = {}
    for entry, item in known.items():
        given = entries.get(entry)
        if item.metadata["optional"] and (not given or given[-1].value is None):
            values[entry] = None
        elif given:
            values[entry] = item.metadata["kind"](given, dotted(name, entry), problems)
        else:
            complain(problems, layers[-1], name, f"needs the key {entry!r}")
    if len(problems) > before:
        return None
    result = cls(**values)
    if hasattr(result, "conflicts"):
        for entry, message in result.conflicts():
            complain(problems, _written_at(layers, entry), dotted(name, entry), message)
    return result


def _written_at(layers: list[Node], path: str) -> Node:
    """Return where a dotted key was last written, or else the nearest section that holds it."""
    for entry in path.split("."):
        layers = gather(layers).get(entry, layers)
    return layers[-1]


def gather(layers: Iterable[Node]) -> dict[str, list[Node]]:
    """Return each key of some layers with all the values that they give it, lowest layer first."""
    entries: dict[str, list[Node]] = {}
    for layer in layers:
        if isinstance(layer.value, dict):
            for entry, node in layer.value.items():
                entries.setdefault(entry, []).append(node)
    return entries


def report_unknown(
    entries: dict[str, list[Node]], known: Iterable[str], name: str, problems: list[str]
) -> None:
    """Add a problem for each key that is not `known`, with advice on what may have been meant."""
    for entry in entries:
        if entry in known:
            continue
        if "." in entry:
            advice = "in a file, nest the keys; dotted keys are for --set"
        elif home := _home_of(entry, entries, known):
            advice = f"it belongs under {dotted(name, home)}"
        else:
            advice = suggest(entry, known)
        for node in entries[entry]:
            complain(problems, node, dotted(name, entry), f"unknown key; {advice}")


def _home_of(entry: str, entries: dict[str, list[Node]], known: Iterable[str]) -> str | None:
    """Return the one section that has this key, for a line that has lost its indent."""
    homes = [home for home in known if any(node.get(entry) for node in entries.get(home, ()))]
    return homes[0] if len(homes) == 1 else None


def dotted(name: str, entry: str) -> str:
    """Return the full name of a key inside a section, such as `policy.summary`."""
    return f"{name}.{entry}" if name else entry


def plain(value: Any) -> Any:
    """Convert a scenario, or a part of one, to JSON-ready data that reads back as the same value."""
    if hasattr(value, "as_plain"):
        return value.as_plain()
    if is_dataclass(value):
        entries: dict[str, Any] = {}
        for item in keys_of(value):
            inner = getattr(value, item.name)
            is_left_out = inner is None and item.metadata["optional"]
            entries[item.name] = None if is_left_out else plain(inner)
        return entries
    if isinstance(value, tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return "off" if value is None else value


def differences(ours: Any, usual: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each dotted key at which `ours` differs from `usual`, with its plain value in `ours`."""
    if is_dataclass(ours) and type(usual) is type(ours) and not hasattr(ours, "as_plain"):
        for item in keys_of(ours):
            yield from differences(
                getattr(ours, item.name), getattr(usual, item.name), dotted(name, item.name)
            )
    elif ours != usual:
        yield name, plain(ours)
