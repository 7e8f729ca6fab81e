"""Changing a settings file does no harm."""

from pathlib import Path

import pytest

from sim.harnesses.choices import Edit
from sim.harnesses.editing import apply_edits, edited
from sim.harnesses.settings_file import SettingsFile, read_settings_file

EDITS = [Edit(("a", "b"), 2), Edit(("a", "gone")), Edit(("new", "c"), "x"), Edit(("absent", "d"))]
AFTER = {"a": {"b": 2, "kept": [1]}, "new": {"c": "x"}}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("settings.json", '{"a": {"b": 1, "gone": true, "kept": [1]}}'),
        ("config.toml", "[a]\nb = 1\ngone = true\nkept = [1]\n"),
    ],
)
def test_a_file_is_read_after_the_edits_as_was_foreseen(name, text, tmp_path):
    (path := tmp_path / name).write_text(text)
    file = read_settings_file(path)
    foreseen = edited(file, EDITS)
    assert (foreseen.document, path.read_text(), file) == (AFTER, text, read_settings_file(path))
    apply_edits(file, EDITS)
    assert read_settings_file(path) == foreseen


def test_edits_are_foreseen_in_a_file_with_comments_and_in_one_that_is_only_a_name(tmp_path):
    (path := tmp_path / "opencode.jsonc").write_text('{"a": {"kept": [1],}} // mine')
    assert edited(read_settings_file(path), EDITS).document == AFTER
    assert edited(SettingsFile(Path("settings.json"), {}), EDITS[2:]).document == {"new": {"c": "x"}}
