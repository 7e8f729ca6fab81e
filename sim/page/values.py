"""The values of varied keys, in a list, a command and a name."""

import json
import re
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sim.scenario.values import assignments, shown

if TYPE_CHECKING:
    from sim.experiments.space import Axis


def listed(axis: "Axis", values: Iterable[Any]) -> str:
    """Format the two ends of a range, or some values of a list."""
    separator = " to " if axis.is_range else ", "
    return separator.join(dict.fromkeys(shown(axis.key, value) for value in values))


def set_flags(values: Mapping[str, Any]) -> str:
    """Return keys and their values as `--set` flags, quoted for a shell.

    >>> set_flags({"window": 400_000, "model": "a: b"})
    '--set window=400K --set \\'model="a: b"\\''
    """

    def written(key: str, value: Any) -> str:
        if type(value) is str and not re.fullmatch(r"\w[\w.%/-]*", value):
            return json.dumps(value, ensure_ascii=False)
        return value if isinstance(value, str) else shown(key, value)  # a mapping is JSON already

    return " ".join(f"--set {shlex.quote(f'{key}={written(key, value)}')}" for key, value in values.items())


def name_of_point(values: Mapping[str, Any]) -> str:
    """Return a name for one combination of varied values.

    A preset or a model is shown without its key.

    >>> name_of_point({"policy.preset": "codex", "window": 400_000})
    'codex, window=400K'
    """
    names = []
    for key, value in values.items():
        if key == "policy.preset":
            names.append(Path(value).stem)
        elif key == "model":
            names.append(str(value))
        else:
            names.append(assignments({key: value}))
    return ", ".join(names)
