"""The text of the YAML files that come with the package, with the defaults that the mechanisms declare."""

from pathlib import Path

from sim.mechanisms.registry import MECHANISMS
from sim.notation.fields import keys_of
from sim.scenario import catalogue

MARK_COLUMN = 26


def text_of(path: Path) -> str:
    """Return a bundled scenario, a preset or the defaults, in full."""
    text = path.read_text(encoding="utf-8")
    if path == catalogue.presets()["reference"]:
        return text + _in_reference()
    if path == catalogue.DEFAULTS:
        return text + _when_turned_on()
    return text


def _in_reference() -> str:
    """Return each mechanism's lines in the preset `reference`: its keys, or that it is off."""
    text = ""
    for name, mechanism in MECHANISMS.items():
        if mechanism.off_mark:
            text += _marked(f"{name}: off", mechanism.off_mark)
        elif mechanism.keys:
            text += _section(name, mechanism.keys, indent="")
    return text


def _when_turned_on() -> str:
    """Return the numbers of the mechanisms that every preset starts with turned off."""
    text = "policy:\n"
    for name, mechanism in MECHANISMS.items():
        if mechanism.off_mark and mechanism.keys:
            text += _section(name, mechanism.keys, indent="  ")
    return text


def _section(name: str, keys: type, indent: str) -> str:
    text = f"{indent}{name}:\n"
    for item in keys_of(keys):
        default, mark = item.metadata["default"], item.metadata["mark"]
        if not (default and mark):
            raise TypeError(f"the key {item.name} in sim/mechanisms/{name}.py needs a default and a mark")
        text += _marked(f"{indent}  {item.name}: {default}", mark)
    return text


def _marked(line: str, mark: str) -> str:
    return f"{line:<{MARK_COLUMN}}  # {mark}\n"
