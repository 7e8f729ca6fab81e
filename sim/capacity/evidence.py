"""Reading what a user gives of a real harness: settings files, variables and a version."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from sim.capacity.setup import Evidence
from sim.errors import InputError
from sim.files import PathLike
from sim.harnesses.settings_file import read_settings_file
from sim.notation import units

Env = Mapping[str, object] | Iterable[str]
"""Variables with their values, or `NAME=VALUE` as on the command line."""
Files = PathLike | Iterable[PathLike] | None


def evidence_of(settings: Files, env: Env) -> Evidence:
    """Read a harness's settings files and variables."""
    if isinstance(settings, str | os.PathLike):
        settings = [settings]
    if isinstance(env, str):
        env = [env]
    pairs = env.items() if isinstance(env, Mapping) else map(_name_and_value, env)
    variables = {name: units.text(value) for name, value in pairs}
    return Evidence([read_settings_file(Path(path).expanduser()) for path in settings or ()], variables)


def _name_and_value(assignment: str) -> tuple[str, str]:
    name, equals, value = assignment.strip().removeprefix("export ").partition("=")
    if not equals or not name.strip():
        raise InputError(f"--env {name[:80]}: expected NAME=VALUE, such as DISABLE_AUTO_COMPACT=1")
    return name.strip(), value.strip().strip("\"'")
