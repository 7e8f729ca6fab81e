"""A harness's settings file: JSON, JSON with comments, or TOML."""

import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from sim.accounts import masked
from sim.errors import InputError
from sim.files import read_text
from sim.notation import limits
from sim.notation.fence import fence_problems


class SettingsFile(NamedTuple):
    """A file, parsed, before it is known whose it is."""

    path: Path
    document: dict[str, Any]
    not_plain_json: str | None = None
    """Why a harness that allows no comments would reject it."""

    def only(self, patterns: Iterable[str]) -> dict[str, Any]:
        """Return the document with nothing but the values at these dotted paths, in which `*` is any key."""
        kept: dict[str, Any] = {}
        for pattern in patterns:
            for (*parents, last), value in _values_at(self.document, pattern.split(".")):
                place = kept
                for parent in parents:
                    place = place.setdefault(parent, {})
                place[last] = value
        return kept

    def has(self, pattern: str) -> bool:
        """Say whether there is a single value, not a mapping, at this dotted path."""
        return any(_values_at(self.document, pattern.split(".")))


def _values_at(
    value: Any, pattern: list[str], path: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Yield each single value that a pattern of keys leads to, with its path."""
    if not pattern and not isinstance(value, dict):
        yield path, value
    elif pattern and isinstance(value, dict):
        for key in value:
            if pattern[0] in ("*", key):
                yield from _values_at(value[key], pattern[1:], (*path, key))


def read_settings_file(path: Path) -> SettingsFile:
    """Read a file: as TOML if its name ends that way, and otherwise as JSON."""
    return parse_settings(path, read_text(path, limits.SETTINGS_BYTES))


def is_toml(file_name: str) -> bool:
    """Say whether settings in a file of this name are TOML, and not JSON."""
    return file_name.lower().endswith(".toml")


def parse_settings(path: Path, text: str) -> SettingsFile:
    """Parse the text of a settings file."""
    text = text.rstrip()
    try:
        if is_toml(path.name):
            document, not_plain = tomllib.loads(text), None
        else:
            document, not_plain = _json(path, text)
    except tomllib.TOMLDecodeError as error:
        invalid = f"{path}: not valid TOML: {error}{_repeated_in_toml(text)}"
        raise InputError(*fence_problems(text, str(path)), invalid) from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply to be a settings file") from None
    if not isinstance(document, dict):
        raise InputError(f'{path}: expected an object such as {{"model": "opus"}}')
    return SettingsFile(path, document, not_plain)


def _repeated_in_toml(text: str) -> str:
    """Return a clause that names a key that is given twice, which tomllib refuses without its name."""
    import tomlkit

    try:
        tomlkit.parse(text)
    except (tomlkit.exceptions.TOMLKitError, RecursionError) as error:
        if repeated := re.match(r'Key "(.{1,80})" already exists', str(error)):
            return f"; the key {masked(repeated[1])} is given twice"
    return ""


def _json(path: Path, text: str) -> tuple[Any, str | None]:
    """Parse JSON that may have comments. Also return why it is not plain JSON, if it is not."""
    try:
        return json.loads(text or "{}"), None
    except json.JSONDecodeError as error:
        not_plain = f"{path}:{error.lineno}: not valid JSON: {error.msg}"
    except ValueError:
        raise InputError(f"{path}: has a number too long to be a setting") from None
    if len(text) > limits.COMMENTED_SETTINGS_BYTES:
        raise InputError(
            f"{not_plain}; with comments, the limit is {limits.COMMENTED_SETTINGS_BYTES:,} bytes"
        )
    import json5

    try:
        return json5.loads(text), not_plain
    except ValueError as error:
        line, _, cause = str(error).removeprefix("<string>:").partition(" ")
        invalid = f"{path}:{line}: not valid JSON: {cause}; a TOML file must end in .toml"
        raise InputError(*fence_problems(text, str(path)) or [invalid]) from None
