"""Changing a settings file does no harm."""

import json
import re
from pathlib import Path

import pytest

from sim import InputError
from sim.harnesses.choices import Edit
from sim.harnesses.editing import apply_edits, check_editable, edited
from sim.harnesses.known import harnesses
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


def written(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return read_settings_file(path)


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_a_file_that_has_changed_since_it_was_read_is_left(tmp_path):
    file = written(tmp_path / "settings.json", '{"model": "opus"}')
    file.path.write_text('{"model": "haiku"}')
    with pytest.raises(InputError, match="has changed"):
        apply_edits(file, EDITS)
    assert contents(tmp_path) == {"settings.json": '{"model": "haiku"}'}


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ('{"permissions": {"deny": ["Bash"]}, "permissions": {"allow": []}}', "permissions"),
        ('{"permissions": {"deny": ["Bash"], "d\\u0065ny": []}}', "permissions.deny"),
        ('{"hooks": {"Stop": [{}, {"command": "a", "command": "a"}]}}', "hooks.Stop.1.command"),
    ],
)
def test_a_key_that_is_given_twice_is_named_and_nothing_changes(text, key, tmp_path):
    file = written(tmp_path / "settings.json", text)
    with pytest.raises(InputError, match=re.escape(f" {key} ")):
        check_editable(file, harnesses()["claude-code"])
    with pytest.raises(InputError, match=re.escape(f" {key} ")):
        apply_edits(file, EDITS)
    assert contents(tmp_path) == {"settings.json": text}


@pytest.mark.parametrize(
    "text", ["notify = 1\nnotify = 2", "[a.b]\nnotify = 1\nnotify = 2", "[notify]\n[notify]"]
)
def test_a_key_that_toml_gives_twice_is_named(text, tmp_path):
    with pytest.raises(InputError, match="key notify "):
        written(tmp_path / "config.toml", text)


def test_one_key_in_two_objects_is_no_repeat(tmp_path):
    document = {"hooks": {"Stop": [{"command": "a"}, {"command": "a"}], "command": [["a", 1], ["a", 1]]}}
    file = written(tmp_path / "settings.json", json.dumps(document))
    apply_edits(file, [Edit(("model",), "opus")])
    assert json.loads(file.path.read_text()) == document | {"model": "opus"}


@pytest.mark.parametrize(
    ("preset", "name", "text"),
    [
        ("claude-code", "package.json", '{"name": "shop", "version": "1.0.0"}'),
        ("claude-code", "package.json", '{"name": "shop", "version": "1.0.0", "env": {"CI": "1"}}'),
        ("claude-code", "package.json", "{}"),
        ("claude-code", "tsconfig.json", '{"compilerOptions": {}}'),
        ("claude-code", ".claude.json", '{"numStartups": 3, "projects": {}, "theme": "dark"}'),
        ("claude-code", ".claude/keybindings.json", '{"bindings": []}'),
        ("claude-code", ".vscode/settings.json", "{}"),
        ("claude-code", "User/settings.json", '{"editor.fontSize": 12}'),
        ("claude-code", ".gemini/settings.json", '{"model": {"name": "gemini-3-pro"}}'),
        ("codex", "pyproject.toml", '[project]\nname = "shop"'),
        ("codex", ".cargo/config.toml", "[build]\njobs = 2"),
        ("codex", ".codex/config.json", "{}"),
        ("opencode", ".config/opencode/package.json", '{"dependencies": {}}'),
        ("pi", ".pi/agent/models.json", '{"providers": {"local": {"baseUrl": "x"}}}'),
    ],
)
def test_a_file_that_is_not_the_settings_is_refused(preset, name, text, tmp_path):
    with pytest.raises(InputError, match="does not look like"):
        check_editable(written(tmp_path / "home" / name, text), harnesses()[preset])


@pytest.mark.parametrize(
    ("preset", "name", "text"),
    [
        *((preset, Path(harness.facts["file"]).name, "") for preset, harness in harnesses().items()),
        ("claude-code", "settings.local.json", "{}"),
        ("claude-code", "settings.json", '{"permissions": {"ask": []}, "new": 1, "newer": 2}'),
        ("claude-code", ".claude/settings.json", '{"new": 1}'),
        ("claude-code", "work.json", '{"model": "opus", "hooks": {}, "new": 1}'),
        ("codex", "config.toml", '[mcp_servers.docs]\nurl = "x"'),
        ("opencode", "opencode.json", '{"$schema": "https://opencode.ai/config.json"}'),
        ("pi", ".pi/settings.json", '{"new": 1}'),
    ],
)
def test_real_settings_are_changed_whatever_keys_they_have(preset, name, text, tmp_path):
    file = written(tmp_path / "home" / name, text)
    check_editable(file, harnesses()[preset])
    apply_edits(file, [Edit(("added",), 1)])
    assert read_settings_file(file.path).document == file.document | {"added": 1}
