"""The command and the files that give a result again."""

import json
import re
import shlex
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from sim import text
from sim.errors import InputError
from sim.experiments.space import Axis, Point, Space
from sim.page.html.parts import Recipe
from sim.page.html.paths import Paths
from sim.page.scenario_text import resolved_text, scenario_text
from sim.scenario.fields import differences
from sim.scenario.loading import load
from sim.scenario.nodes import parse_yaml
from sim.scenario.schema import Scenario

Flags = Iterable[tuple[str, object]]
ALWAYS_WRITTEN = ("name", "window", "model", "priced_on", "runs", "seed")


def recipe(
    command: str, scenarios: Sequence[Scenario], flags: Flags = (), axes: Iterable[Axis] = ()
) -> Recipe:
    """Return the command line and the files that give a result again. A user's own preset is among the files."""
    paths = Paths(scenarios, axes)
    files = {
        f"scenario-{number}.yaml" if len(scenarios) > 1 else "scenario.yaml": short_text(each, paths)
        for number, each in enumerate(scenarios, 1)
    }
    line = command_line([command, *files], [*flags, *_policy_flag(scenarios)], paths)
    files |= {name: _preset_text(path) for path, name in paths.presets.items()}
    note = f"Save the {'files below in one folder' if len(files) > 1 else 'file below'}, and run this command there."
    if traces := list(paths.traces.values()):
        note += f" Put the trace{'s' * (len(traces) > 1)} {text.listed(traces)} there too; this report has no copy."
    if named := next(filter(None, (each.policy_function for each in scenarios)), None):
        note += (
            f" It also needs a file with the policy function {named.name}, whose code is not in this report."
        )
    return Recipe(line, scenarios[0].seed, files, note, paths)


def _policy_flag(scenarios: Iterable[Scenario]) -> Flags:
    names = [each.policy_function.name for each in scenarios if each.policy_function]
    return [("--policy", name if name.endswith(".py") else "policy.py") for name in names[:1]]


def short_text(scenario: Scenario, paths: Paths) -> str:
    """Return a scenario as YAML, with only what differs from its preset and the defaults.

    If that would not load as the same scenario, as when a number has very many digits, it has every key.
    """
    trace, preset = scenario.workload.trace, scenario.policy.preset
    shared = replace(
        scenario,
        name=paths.hide(scenario.name),
        workload=replace(scenario.workload, trace=trace and paths.hide(trace)),
        policy=replace(scenario.policy, preset=paths.hide(preset)),
    )
    with suppress(InputError):
        usual = load(None, {"policy.preset": preset})
        again = load(parse_yaml(_changes(scenario, usual), scenario.name, Path(), []).bare())
        if again.to_dict() == scenario.to_dict():
            return _changes(shared, usual)
    return resolved_text(shared)


def _changes(scenario: Scenario, usual: Scenario) -> str:
    keys = {key: getattr(scenario, key) for key in ALWAYS_WRITTEN} | {"policy.preset": scenario.policy.preset}
    keys |= differences(scenario, usual)
    in_order = sorted(keys, key=lambda key: key.partition(".")[0] * ("." in key))
    return scenario_text([], {key: keys[key] for key in in_order}, {}).replace("\n\n", "\n")


def _preset_text(path: str) -> str:
    own = dict(differences(load(None, {"policy.preset": path}).policy, load().policy))
    return scenario_text([], own | {"preset": "reference"}, {}).replace("\n\n", "\n")


def command_line(words: Iterable[str], flags: Flags, paths: Paths) -> str:
    """Return a `sim` command, quoted for a shell. A flag that is True stands alone; None or False is left out."""
    line = ["sim", *words]
    for flag, value in flags:
        if value is True:
            line.append(flag)
        elif value is not None and value is not False:
            line += [flag, paths.hide(str(value))]
    return shlex.join(line)


def vary_flags(space: Space) -> Flags:
    """Return the `--vary` flags that give a space again, with any `--set` flags that it needs."""
    return [*(("--vary", f"{axis.key}={_values(axis)}") for axis in space.axes), *_lasting(space)]


def run_command(space: Space, point: Point, paths: Paths) -> str:
    """Return the command that simulates one point of a space alone."""
    chosen = (("--set", f"{key}={_value(value)}") for key, value in space.named(point).items())
    flags = [*_lasting(space), *chosen, *_policy_flag([space.scenario])]
    return command_line(["team" if space.scenario.team else "run", "scenario.yaml"], flags, paths)


def _lasting(space: Space) -> Flags:
    if {"policy", "policy.preset", "model"} & set(space.keys):  # these set aside what the file says
        return [("--set", f"{key}={_value(value)}") for key, value in space.scenario._overrides]
    return []


def _values(axis: Axis) -> str:
    if axis.is_range:
        return ":".join(f"{end:.15g}{axis.suffix}" for end in axis.values)
    return ",".join(map(_value, axis.values))


def _value(value: Any) -> str:
    # A mapping is held as a subclass of str, and is JSON already.
    as_it_is = isinstance(value, str) and (type(value) is not str or re.fullmatch(r"\w[\w.%-]*", value))
    return value if as_it_is else json.dumps(value, ensure_ascii=False)
