"""YAML as a tree whose every value knows where it was written.

Scalars stay text, so that our units decide what `off`, `1m` and `200,000` mean.
"""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from sim.errors import InputError
from sim.notation import limits
from sim.notation.fence import fence_problems

NO_COMMAS = "write numbers with no comma, such as 20000, 20K or 1.5K"
_TOO_LARGE = f"over the limit of {limits.SCENARIO_VALUES:,} values (aliases expanded) or {limits.SCENARIO_DEPTH} levels"
_MAYBE_ONE = re.compile(r"\$?\d{1,3},\d[\d.]* ?[a-z%]*", re.IGNORECASE)
_SURELY_ONE = re.compile(r".*,0\d.*|(?:[1-9],\d\d?|[1-9]\d,5) ?[a-z%]+", re.IGNORECASE)
"""Such as 200,000 and 1,5K, but not 100,200 or 0,5K, which are common as two values."""


@dataclass(frozen=True)
class Node:
    """A value of a scenario, with the place where it was written, so that an error can point there."""

    value: Any  # text (empty if left blank), None for null, a list of nodes or a dict of them
    place: str
    folder: Path  # what a relative path in it starts from
    patch: bool = False  # a mapping made by a dotted key, which changes one entry and keeps the rest

    def get(self, key: str) -> "Node | None":
        """Return the node under a key, or None if there is none or this is no mapping."""
        return self.value.get(key) if isinstance(self.value, dict) else None

    def path(self) -> Path:
        """Return the value as a path. A relative one starts from the folder of the file that gave it."""
        # Path.expanduser raises on an unknown user.
        return self.folder / os.path.expanduser(str(self.value).strip())  # noqa: PTH111

    def holding(self, value: Any) -> "Node":
        """Return a node with another value and the same place."""
        return Node(value, self.place, self.folder, self.patch)

    def bare(self) -> Any:
        """Return the value as ordinary lists, dicts and scalars, with no nodes in it."""
        if isinstance(self.value, dict):
            return {key: item.bare() for key, item in self.value.items()}
        if isinstance(self.value, list):
            return [item.bare() for item in self.value]
        return self.value

    def without(self, *keys: str) -> "Node":
        """Return a copy of a mapping that lacks these keys. Any other node is returned as it is."""
        if not isinstance(self.value, dict):
            return self
        return self.holding({key: node for key, node in self.value.items() if key not in keys})


def parse_yaml(text: str, name: str, folder: Path, problems: list[str], *, numbered: bool = True) -> Node:
    """Parse YAML text into a tree of nodes.

    Mistakes that leave the rest readable go to `problems`; others are raised.
    """
    from ruamel.yaml import YAML
    from ruamel.yaml.error import MarkedYAMLError, YAMLError

    converter = _Converter(name, folder, problems, numbered)
    try:
        root = YAML(typ="safe", pure=True).compose(_plain_spaces(text))
    except MarkedYAMLError as error:
        hint = "; indent with spaces, not tabs" if "\\t" in str(error.problem) else ""
        cause = ", ".join(part for part in (error.context, error.problem) if part)
        invalid = f"{converter.place(error.problem_mark)}: not valid YAML: {cause}{hint}"
        raise InputError(*fence_problems(text, name) or [invalid]) from None
    except (YAMLError, AssertionError, OverflowError, ValueError) as error:  # a bad directive or escape
        raise InputError(f"{name}: not valid YAML: {str(error).splitlines()[0]}") from None
    except RecursionError:
        raise InputError(f"{name}: {_TOO_LARGE}") from None
    if root is None:
        return Node("", name, folder)
    return converter.convert(root, converter.place(root.start_mark), depth=0)


@dataclass
class _Converter:
    """Turns what the YAML parser composed of one text into nodes, adding mistakes to `problems`."""

    name: str
    folder: Path
    problems: list[str]
    numbered: bool
    values: int = 0
    """How many it has converted. Aliases can make them far more than the text holds."""

    def place(self, mark: Any) -> str:
        """Return where one of the parser's marks points, as an error gives it."""
        return f"{self.name}:{mark.line + 1}" if self.numbered and mark else self.name

    def convert(self, raw: Any, place: str, depth: int) -> Node:
        """Return the node for a scalar, a list or a mapping."""
        self.values += 1
        if self.values > limits.SCENARIO_VALUES or depth > limits.SCENARIO_DEPTH:
            raise InputError(f"{place}: {_TOO_LARGE}")
        if raw.id == "scalar":
            is_null = raw.value and str(raw.tag).endswith(":null")
            return Node(None if is_null else _whole(raw.value), place, self.folder)
        if raw.id == "sequence":
            return Node(self._items(raw, place, depth), place, self.folder)
        return Node(self._entries(raw, depth), place, self.folder)

    def _items(self, raw: Any, place: str, depth: int) -> list[Node]:
        """Convert the items of a list."""
        if number := _split_in_list(raw.value):
            self.problems.append(
                f"{place}: inside [...] a comma separates values, so {number[:40]} would be two. "
                f"For one, {NO_COMMAS}; for two, put a space after each comma"
            )
        return [self.convert(item, self.place(item.start_mark), depth + 1) for item in raw.value]

    def _entries(self, raw: Any, depth: int) -> dict[str, Node]:
        """Convert the entries of a mapping. Its own override those that it merges in with `<<`."""
        entries: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        for raw_key, raw_value in raw.value:
            key = _whole(raw_key.value).strip().lower() if raw_key.id == "scalar" else "?"
            node = self.convert(raw_value, self.place(raw_key.start_mark), depth + 1)
            if raw.flow_style and entries and key[:1].isdigit() and node.value == "":
                self.problems.append(
                    f"{node.place}: {next(reversed(entries))}: inside {{...}} a comma separates keys, so the "
                    f"number ends before ',{raw_key.value[:40]}'; {NO_COMMAS}"
                )
                continue
            sources = node.value if isinstance(node.value, list) else [node]
            is_merge = str(raw_key.tag).endswith(":merge")
            if is_merge and all(isinstance(source.value, dict) for source in sources):
                for source in sources:
                    merged = source.value | merged
                continue
            if key in entries:
                self.problems.append(
                    f"{node.place}: {key}: duplicate key, first at {entries[key].place}; keep one"
                )
            entries[key] = node
        return merged | entries


def _whole(text: str) -> str:
    """Join the halves in which JSON escapes a character such as an emoji, as YAML's parser does not."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def _plain_spaces(text: str) -> str:
    """Turn the no-break spaces and the tabs of pasted text into spaces.

    A tab that indents stays, as its width is unknown.
    """
    return re.sub(r"(?<=\S)[ \t]+", lambda run: run[0].replace("\t", " "), text.replace("\xa0", " "))


def _split_in_list(items: list[Any]) -> str | None:
    """Return the first number that YAML seems to have cut in two at its comma, as in [1,500, 2,500] or [1,5K].

    A comma with no space after it is suspect if others have one, or if the halves make little sense apart.
    """
    pairs = list(pairwise(items))
    is_spaced = any(after.start_mark.index - item.end_mark.index > 1 for item, after in pairs)
    numbers = filter(None, (_rejoined(item, after) for item, after in pairs))
    return next((number for number in numbers if is_spaced or _SURELY_ONE.fullmatch(number)), None)


def _rejoined(before: Any, after: Any) -> str | None:
    """Return two neighbours as they were typed, if they could be one number with a comma in it."""
    are_bare_scalars = before.id == after.id == "scalar" and not before.style and not after.style
    if not are_bare_scalars or after.start_mark.index - before.end_mark.index != 1:
        return None
    whole = f"{before.value},{after.value}"
    return whole if _MAYBE_ONE.fullmatch(whole) else None


def from_python(value: object, place: str) -> Node:
    """Convert Python data into a tree of nodes, all said to be written at `place`."""
    if isinstance(value, Mapping):
        value = {str(key).strip().lower(): from_python(item, place) for key, item in value.items()}
    elif isinstance(value, list | tuple):
        value = [from_python(item, place) for item in value]
    elif getattr(value, "ndim", None) == 0:  # one of NumPy's numbers
        value = value.item()  # type: ignore[attr-defined]
    return Node(value, place, Path())


def from_flag(flag: str, key: str, value: object) -> Node:
    """Return the layer for a flag that is short for `--set KEY=VALUE`."""
    return at_dotted_key(key, from_python(value, f"{flag} {value}"))


def at_dotted_key(key: str, node: Node) -> Node:
    """Nest a value under a dotted key, so that `a.b` gives the mapping {a: {b: value}}."""
    for part in reversed(key.lower().split(".")):
        node = Node({part.strip(): node}, node.place, node.folder, patch=True)
    return node
