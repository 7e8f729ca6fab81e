"""Changing a user's settings file: whole or not at all, with a copy, and with all else in it kept."""

import json
import re
from collections import Counter
from collections.abc import MutableMapping, Sequence
from copy import deepcopy
from itertools import count
from pathlib import Path
from typing import Any

from sim.accounts import masked
from sim.errors import InputError
from sim.files import check_writable, copy_file, read_text, sparing_inputs, write_text
from sim.harnesses.choices import Edit, value_at
from sim.harnesses.harness import Harness
from sim.harnesses.known import is_settings_of
from sim.harnesses.settings_file import SettingsFile, is_toml, parse_settings
from sim.notation import limits


def as_text(document: dict[str, Any], file_name: str) -> str:
    """Write settings in the format that a file's name stands for."""
    import tomlkit

    return tomlkit.dumps(document).strip() if is_toml(file_name) else json.dumps(document, indent=2)


def edited(file: SettingsFile, edits: Sequence[Edit]) -> SettingsFile:
    """Return a file as it would be read after some edits. Nothing is read or written."""
    document = deepcopy(file.document)
    for edit in edits:
        _make(file.path, document, edit)
    return file._replace(document=document)


def check_editable(file: SettingsFile, harness: Harness) -> None:
    """Raise an `InputError` if a file is not the harness's settings, or if writing it again would drop a key."""
    if not is_settings_of(file, harness):
        raise InputError(
            f"{file.path}: does not look like the settings of {harness.title}, "
            f"which are usually in {harness.facts['file']}"
        )
    _refuse_repeated_keys(file, read_text(file.path, limits.SETTINGS_BYTES))


def apply_edits(file: SettingsFile, edits: Sequence[Edit]) -> Path:
    """Make the edits in a file, and return the path of the copy that holds it as it was."""
    path = file.path
    if file.not_plain_json:
        raise InputError(
            f"{path}: is not plain JSON, and any comments would be lost if it were written again"
        )
    before = read_text(path, limits.SETTINGS_BYTES)
    if repr(parse_settings(path, before)) != repr(file):  # as text, since NaN differs from itself
        raise InputError(f"{path}: has changed since it was read")
    _refuse_repeated_keys(file, before)
    after = _edited_text(path, before, edits)
    with sparing_inputs():  # afresh, since this input is changed on purpose
        return _replace(path, after)


class _Pairs(list[tuple[str, Any]]):
    """A JSON object with every key that was written in it."""


def _refuse_repeated_keys(file: SettingsFile, text: str) -> None:
    """Raise an `InputError` if plain JSON has a key twice.

    TOML allows no such key, and JSON with comments is never written again.
    """
    if is_toml(file.path.name) or file.not_plain_json:
        return
    unseen = [("", json.loads(text.strip() or "{}", object_pairs_hook=_Pairs))]
    while unseen:
        place, value = unseen.pop()
        if isinstance(value, _Pairs):
            for key, times in Counter(key for key, _ in value).items():
                if times > 1:
                    raise InputError(
                        f"{file.path}: has the key {masked(place + key)[:200]} {times} times, and all but "
                        "the last would be lost if it were written again; merge them into one"
                    )
            unseen += [(f"{place}{key}.", inner) for key, inner in value]
        elif isinstance(value, list):
            unseen += [(f"{place}{index}.", inner) for index, inner in enumerate(value)]


def _replace(path: Path, text: str) -> Path:
    """Write a file anew, and return the path of a copy of it as it was."""
    check_writable(path)
    names = (path.with_name(f"{path.name}.bak{number or ''}") for number in count())
    copy = next(name for name in names if not name.exists() and not name.is_symlink())
    copy_file(path, copy)
    write_text(path, text)
    return copy


def _edited_text(path: Path, text: str, edits: Sequence[Edit]) -> str:
    """Return a file's text after some edits, with its indent and its line ends kept."""
    import tomlkit

    document = tomlkit.parse(text) if is_toml(path.name) else json.loads(text.strip() or "{}")
    for edit in edits:
        _make(path, document, edit)
    if is_toml(path.name):
        written = tomlkit.dumps(document)
    else:
        indent = re.search(r"^[ \t]+(?=\")", text, re.MULTILINE)
        try:
            written = json.dumps(
                document, indent=indent[0] if indent else 2, ensure_ascii=False, allow_nan=False
            )
            written.encode()
        except ValueError:
            raise InputError(f"{path}: holds a value that cannot be written again as it is") from None
        written += "\n"
    return re.sub(r"\r?\n", "\r\n", written) if "\r\n" in text else written


def _make(path: Path, document: MutableMapping[str, Any], edit: Edit) -> None:
    """Make an edit in the document of the file at `path`."""
    *parents, last = edit.path
    if edit.value is None and value_at(document, edit.path) is None:
        return
    for parent in parents:
        if document.get(parent) is None:
            document[parent] = {}
        document = document[parent]
        if not isinstance(document, MutableMapping):
            raise InputError(f"{path}: {parent} is not an object, so {edit.name} cannot be set")
    if edit.value is None:
        del document[last]
    else:
        document[last] = edit.value
