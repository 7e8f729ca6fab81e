"""Claude Code's variables and settings.json."""

import json

import pytest

from tests.calc.support import calc, codes, env, finding
from tests.commands import cli

WINDOW, PERCENT = "CLAUDE_CODE_AUTO_COMPACT_WINDOW", "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"
CONTEXT, OUTPUT = "CLAUDE_CODE_MAX_CONTEXT_TOKENS", "CLAUDE_CODE_MAX_OUTPUT_TOKENS"
MODEL, NO_1M = "ANTHROPIC_MODEL", "CLAUDE_CODE_DISABLE_1M_CONTEXT"
SMALL = {MODEL: "claude-opus-4-6"}
LARGE = {MODEL: "claude-opus-4-6[1m]"}


@pytest.mark.parametrize(
    ("variables", "trigger", "ignored"),
    [
        (LARGE, 967_000, None),
        ({MODEL: "claude-opus-4-6"}, 167_000, None),
        ({MODEL: "claude-opus-4-7"}, 367_000, None),
        ({MODEL: "opus[1m]", "ANTHROPIC_DEFAULT_OPUS_MODEL": "local"}, 967_000, None),
        ({MODEL: "claude-opus-4-7", NO_1M: 1}, 167_000, None),
        (LARGE | {NO_1M: "true"}, 167_000, None),
        (LARGE | {NO_1M: 0}, 967_000, None),
        (LARGE | {WINDOW: 400_000}, 367_000, None),
        (LARGE | {WINDOW: "500k"}, 467_000, None),
        (LARGE | {WINDOW: 2_000_000}, 967_000, "1M"),
        ({WINDOW: 400_000}, 167_000, "200K"),
        ({WINDOW: 50_000}, 67_000, WINDOW),
        ({WINDOW: "lots"}, 167_000, "lots"),
        ({PERCENT: 50}, 90_000, None),
        (LARGE | {PERCENT: 50, WINDOW: 400_000}, 190_000, None),
        ({PERCENT: 95}, 167_000, PERCENT),
        ({PERCENT: 0.8}, 167_000, PERCENT),
        ({OUTPUT: 8192}, 178_808, None),
        ({OUTPUT: 64_000}, 167_000, None),
        ({MODEL: "local", CONTEXT: 500_000}, 467_000, None),
        ({MODEL: "claude-opus-4-6", CONTEXT: 500_000}, 167_000, "DISABLE_COMPACT"),
        ({MODEL: "claude-opus-4-6", CONTEXT: 500_000, "DISABLE_COMPACT": 1}, 467_000, None),
        ({MODEL: "local[1m]", CONTEXT: 500_000}, 967_000, NO_1M),
        ({MODEL: "local[1m]", CONTEXT: 500_000, NO_1M: 1}, 467_000, None),
        ({"DISABLE_AUTO_COMPACT": 1, PERCENT: 50}, 167_000, "DISABLE_AUTO_COMPACT"),
        ({"DISABLE_COMPACT": "please"}, 167_000, "DISABLE_COMPACT"),
        ({"CLAUDE_CODE_AUTOCOMPACT_WINDOW": 150_000}, 167_000, WINDOW),
        ({"FORCE_PROMPT_CACHING_5M": 1, "ENABLE_PROMPT_CACHING_1H": 1}, 167_000, "FORCE_PROMPT_CACHING_5M"),
        (
            {"FORCE_PROMPT_CACHING_5M": 1, "CLAUDE_CODE_IDLE_COMPACT_MIN_TOKENS": 100_000},
            167_000,
            "IDLE_COMPACT_MIN_TOKENS",
        ),
    ],
)
def test_a_variable_acts_or_is_said_to_be_ignored(variables, trigger, ignored):
    found = calc(*env(**SMALL | variables))
    assert found["thresholds"]["auto_compact"] == trigger
    if ignored:
        assert ignored in finding(found, "setting_ignored")
    else:
        assert "setting_ignored" not in codes(found)


def test_turning_compaction_off():
    assert calc(*env(DISABLE_AUTO_COMPACT=1))["compacts_at"] == 977_000
    found = calc(*env(DISABLE_COMPACT=1))
    assert (found["first_compaction_turns"], found["cycle_turns"], codes(found)) == (
        None,
        None,
        ["never_compacts"],
    )


def test_a_trigger_set_too_low_is_named_as_the_cause():
    assert PERCENT in finding(calc(*env(**{PERCENT: 4})), "thrashing")


def test_another_harness_ignores_them():
    found = calc("--preset", "codex", *env(**{WINDOW: 150_000}))
    assert found["thresholds"]["auto_compact"] == 180_000
    assert "codex" in finding(found, "setting_ignored")


def test_a_model_with_no_price_has_no_costs():
    assert calc(*env(**{MODEL: "local"}))["costs"] is None
    priced = calc(*env(**{MODEL: "local"}), "--used", "100K", "--set", "prices={input: 1, cache_write: 1}")
    assert priced["costs"]["cold_return_usd"] == pytest.approx(0.1)


@pytest.fixture
def settings(tmp_path):
    def settings(content):
        path = tmp_path / "settings.json"
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        return "--settings", path

    return settings


def test_the_keys_of_a_settings_file(settings):
    keys = {"model": "claude-opus-4-6[1m]", "autoCompactWindow": 300_000, "promptCacheTtl": "1h", "hooks": {}}
    found = calc(*settings("\ufeff" + json.dumps(keys, indent=1).replace("\n", "\r\n")), "--used", "100K")
    assert (found["compacts_at"], found["costs"]["cold_return_usd"], found["findings"]) == (267_000, 1, [])
    assert calc(*settings({"autoCompactEnabled": False}), *env(**SMALL))["compacts_at"] == 177_000


def test_the_variable_wins_over_the_key_and_the_file_over_the_shell(settings):
    found = calc(*settings({"autoCompactWindow": 120_000}), *env(**{WINDOW: 150_000}))
    assert (found["compacts_at"], "autoCompactWindow" in finding(found, "setting_ignored")) == (117_000, True)
    found = calc(*settings({"env": {WINDOW: "120000"}}), *env(**{WINDOW: 150_000}))
    assert (found["compacts_at"], "settings.json" in finding(found, "setting_ignored")) == (
        87_000,
        True,
    )


def test_a_variable_outside_the_env_block_is_ignored(settings):
    assert '"env"' in finding(calc(*settings({WINDOW: "120000"})), "setting_ignored")


def test_no_secret_reaches_any_output(settings, tmp_path):
    variables = {"ANTHROPIC_API_KEY": "sk-secret", "ANTHROPIC_BASE_URL": "https://me:sk-secret@proxy.example"}
    flags = (*settings({"env": variables, "apiKeyHelper": "sk-secret"}), "--env", "TOKEN=sk-secret")
    outputs = [*cli("calc", *flags, "--out", tmp_path / "a.yaml")[1:], *cli("calc", *flags, "--json")[1:]]
    assert "sk-secret" not in "".join([*outputs, (tmp_path / "a.yaml").read_text()])


def test_the_shells_own_variables_are_not_read(monkeypatch):
    monkeypatch.setenv(WINDOW, "100000")
    assert calc(*env(ENABLE_PROMPT_CACHING_1H=1))["compacts_at"] == 367_000


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ('{\n"model": "a",\n// b\n}', "settings.json:3: not valid JSON"),
        ("[]", "expected an object"),
        ("[" * 10**5, "too deeply"),
    ],
    ids=["comment", "list", "deep"],
)
def test_a_bad_settings_file(settings, content, said):
    done = cli("calc", *settings(content))
    assert (done.status, said in done.err) == (2, True)


def test_a_variable_needs_a_value():
    assert "expected NAME=VALUE" in cli("calc", "--env", "DISABLE_COMPACT").err
