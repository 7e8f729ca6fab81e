"""Gemini CLI's `settings.json`, with values worked out by hand."""

import json

import pytest

from tests.calc.support import calc, codes, env, finding

AS_PEOPLE_WRITE_IT = """{
  // Compress early
  "model": {"name": "gemini-2.5-pro", "compressionThreshold": 0.3},
  "security": {"auth": {"selectedType": "oauth-personal"}},
  "mcpServers": {"docs": {"command": "secret-server", "env": {"TOKEN": "secret"}}}
}"""


@pytest.fixture
def read(tmp_path):
    def read(text, *flags):
        (tmp_path / "settings.json").write_text(text)
        return calc("--settings", str(tmp_path / "settings.json"), *flags)

    return read


@pytest.mark.parametrize(
    ("document", "trigger", "is_noted"),
    [
        ({"model": {"name": "flash"}}, 524_288, False),
        ({"model": {"compressionThreshold": 0.25}}, 262_144, False),
        ({"model": {"name": "gemma-4-31b-it", "compressionThreshold": 0.75}}, 192_000, False),
        ({"model": {"compressionThreshold": 0}}, 524_288, True),
        ({"model": {"compressionThreshold": "30%"}}, 524_288, True),
        ({"chatCompression": {"contextPercentageThreshold": 0.3}}, 524_288, True),
    ],
)
def test_the_trigger(read, document, trigger, is_noted):
    found = read(json.dumps(document))
    assert found["compacts_at"] == trigger
    assert ("setting_ignored" in codes(found)) == is_noted


def test_a_whole_file_is_read_and_its_secrets_are_not_shown(read):
    found = read(AS_PEOPLE_WRITE_IT)
    assert found["compacts_at"] == 314_573  # the first size past 0.3 of 1,048,576
    assert "secret" not in json.dumps(found)


def test_a_percentage_in_place_of_a_share_is_never_reached(read):
    found = read('{"model": {"compressionThreshold": 70}}')
    assert "compressionThreshold" in finding(found, "setting_ignored")
    assert found["compacts_at"] == 1_048_576  # by hand, where it stops


def test_the_variable_wins_over_the_file(read):
    assert read(AS_PEOPLE_WRITE_IT, *env(GEMINI_MODEL="gemma-4-31b-it"))["compacts_at"] == 76_800


def test_the_preset_takes_the_window_from_the_model():
    assert calc("--preset", "gemini-cli", "--set", "model=gemini-2.5-pro")["compacts_at"] == 524_288
