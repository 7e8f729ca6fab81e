"""Keeping the folders of a user's files out of a report."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from sim.experiments.space import Axis, JsonText
from sim.scenario import catalogue, units
from sim.scenario.fields import dotted
from sim.scenario.schema import Scenario


class Paths:
    """The traces and presets that scenarios and varied keys name, each with the file name that stands for it."""

    def __init__(self, scenarios: Iterable[Scenario] = (), axes: Iterable[Axis] = ()) -> None:
        given = [
            *(("", each.to_dict()) for each in scenarios),
            *((axis.key, value) for axis in axes for value in axis.values),
        ]
        self.traces: dict[str, str] = {}
        self.presets: dict[str, str] = {}
        self._names: dict[str, str] = {}
        for key, path in (found for pair in given for found in _files(*pair)):
            (self.traces if key == "workload.trace" else self.presets)[path] = self._name(path)

    def _name(self, path: str) -> str:
        if path not in self._names:
            name = Path(path).name
            # Files of two folders, and the report's own scenarios, all go into one.
            while name in self._names.values() or re.fullmatch(r"scenario(-\d+)?\.yaml", name):
                name = f"other-{name}"
            self._names[path] = self._names[json.dumps(path)[1:-1]] = name
        return self._names[path]

    def hide(self, words: str) -> str:
        """Return a text with each path replaced by its file's name."""
        paths = sorted((path for path, name in self._names.items() if path != name), key=len, reverse=True)
        if not paths:
            return words
        return re.sub("|".join(map(re.escape, paths)), lambda found: self._names[found[0]], words)


def _files(key: str, value: Any) -> Iterator[tuple[str, str]]:
    value = json.loads(value) if isinstance(value, JsonText) else value
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _files(dotted(key, name), inner)
    elif (
        key in ("policy", "policy.preset", "workload.trace")
        and isinstance(value, str)
        and not units.is_off(value)
        and value.lower() not in catalogue.presets()
    ):
        yield key, value
