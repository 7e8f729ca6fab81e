"""Advice as a change to a settings file."""

import gzip
import json
import shutil
import tomllib

import pytest

import sim
from sim.harnesses.choices import Choices, Edit, as_document
from sim.harnesses.editing import apply_edits
from sim.harnesses.known import harness_of
from sim.harnesses.settings_file import read_settings_file
from tests.commands import cli
from tests.logs.making import prompt, response, result, usage, write_log

OPUS, SONNET = "claude-opus-5-5", "claude-sonnet-5-5"
MODELS = {OPUS: 1_000_000, SONNET: 1_000_000}


def edited(path, text, preset, choices, models):
    path.write_text(text)
    file = read_settings_file(path)
    apply_edits(file, harness_of(preset).edits(choices, models, file.document))
    return path


def compacts_at(path, **keys):
    return sim.calc(None, keys, settings=[path]).to_dict()["compacts_at"]


@pytest.mark.parametrize(
    ("preset", "name", "before", "model", "line"),
    [
        (
            "claude-code",
            "settings.json",
            {"model": OPUS, "env": {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "500000"}},
            OPUS,
            160_000 - 33_000,
        ),
        (
            "claude-code",
            "settings.json",
            {
                "model": OPUS,
                "modelSettings": {OPUS: {"autoCompactWindow": 500_000}},
                "autoCompactEnabled": False,
            },
            OPUS,
            160_000 - 33_000,
        ),
        ("codex", "config.toml", "model_auto_compact_token_limit = 90000\n", "gpt-5.5", 144_000),
        ("opencode", "opencode.json", {"model": f"anthropic/{OPUS}"}, f"anthropic/{OPUS}", 160_000 - 32_000),
        (
            "opencode",
            "opencode.json",
            {"model": "openai/gpt-5.5", "compaction": {"reserved": 5000}},
            "openai/gpt-5.5",
            160_000 - 32_000,
        ),
        (
            "pi",
            "settings.json",
            {"defaultProvider": "anthropic", "defaultModel": OPUS},
            f"anthropic/{OPUS}",
            160_000 - 16_384,
        ),
        ("gemini-cli", "settings.json", {"model": {"compressionThreshold": 0.9}}, "gemini-2.5-pro", 80_000),
    ],
)
def test_the_edited_file_compacts_where_the_advice_was_priced(preset, name, before, model, line, tmp_path):
    text = before if isinstance(before, str) else json.dumps(before)
    largest = {model: 1_048_576 if preset == "gemini-cli" else 1_000_000}
    path = edited(tmp_path / name, text, preset, Choices(window=160_000), largest)
    assert compacts_at(path) == pytest.approx(line, rel=1e-3)


def test_a_window_for_one_model_leaves_the_others_theirs(tmp_path):
    before = json.dumps({"env": {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "300000"}})
    path = edited(
        tmp_path / "settings.json", before, "claude-code", Choices(windows=((OPUS, 140_000),)), MODELS
    )
    assert [compacts_at(path, model=model) for model in MODELS] == [107_000, 267_000]


@pytest.mark.parametrize(
    ("version", "expected"),
    [((2, 1, 300), {"promptCacheTtl": "1h"}), ((2, 1, 150), {"env": {"ENABLE_PROMPT_CACHING_1H": "1"}})],
)
def test_the_lifetime_is_set_as_the_logged_version_reads_it(version, expected):
    edits = harness_of("claude-code", version).edits(
        Choices(ttl=3600), MODELS, {"env": {"FORCE_PROMPT_CACHING_5M": "1"}}
    )
    assert as_document(edits) == expected
    assert Edit(("env", "FORCE_PROMPT_CACHING_5M")) in edits


def test_toml_keeps_its_comments_and_the_key_stays_out_of_its_tables(tmp_path):
    before = '# mine\nmodel = "gpt-5.5" # why\n\n[mcp_servers.a]\ncommand = "x"\n'
    after = edited(
        tmp_path / "config.toml", before, "codex", Choices(window=160_000), {"gpt-5.5": 272_000}
    ).read_text()
    assert tomllib.loads(after) == tomllib.loads(before) | {"model_context_window": 160_000}
    assert after.replace("model_context_window = 160000\n", "") == before


@pytest.fixture
def settings(tmp_path):
    path = tmp_path / "settings.json"
    path.write_bytes(
        '{\r\n\t"env": {"API_KEY": "hunter2", "FORCE_PROMPT_CACHING_5M": "1"},\r\n\t"é": [1]\r\n}'.encode()
    )
    path.chmod(0o600)
    return path


def test_without_apply_the_change_is_only_shown(steady, settings):
    before, done = settings.read_bytes(), cli("advise", steady, "--settings", settings)
    assert ("FORCE_PROMPT_CACHING_5M" in done.out, "hunter2" in done.out) == (True, False)
    assert {path: path.read_bytes() for path in settings.parent.iterdir()} == {settings: before}


def test_apply_keeps_a_copy_and_every_other_key(steady, settings):
    before = settings.read_bytes()
    (older := settings.with_name("settings.json.bak")).write_text("older")
    assert cli("advise", steady, "--settings", settings, "--apply", "--json").json()["applied"]
    after, copy = json.loads(settings.read_bytes()), settings.with_name("settings.json.bak1")
    assert (after["env"], after["é"]) == ({"API_KEY": "hunter2", "ENABLE_PROMPT_CACHING_1H": "1"}, [1])
    assert (copy.read_bytes(), older.read_text()) == (before, "older")
    assert [path.stat().st_mode & 0o777 for path in (settings, copy)] == [0o600, 0o600]
    assert settings.read_bytes().startswith(b'{\r\n\t"env"')
    again = cli("advise", steady, "--settings", settings, "--apply", "--json").json()
    assert (again["advised"], again["withheld"], again["applied"]) == (None, None, False)
    assert len(list(settings.parent.iterdir())) == 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a": 1} // mine', "comments would be lost"),
        ('{"model": "a"}', "not an object"),
        ('{"a": 1e999}', "cannot be written"),
    ],
)
def test_a_file_that_cannot_be_changed_whole_is_left(text, cause, tmp_path):
    (path := tmp_path / "settings.json").write_text(text)
    with pytest.raises(sim.InputError, match=cause):
        apply_edits(read_settings_file(path), [Edit(("b",), 1), Edit(("model", "compressionThreshold"), 0.1)])
    assert {each: each.read_text() for each in tmp_path.iterdir()} == {path: text}


def test_a_refusal_shows_the_change(steady, settings):
    settings.write_text('{"model": "sonnet", "a": 1e999}')
    done = cli("advise", steady, "--settings", settings, "--apply")
    assert (done.status, "env.ENABLE_PROMPT_CACHING_1H" in done.err) == (2, True)


def test_another_harness_s_file_and_no_file_are_refused(steady, tmp_path):
    (path := tmp_path / "config.toml").write_text('approval_policy = "never"')
    for flags, named in ((("--settings", path), "Codex"), (("--apply",), "--settings")):
        refused = cli("advise", steady, *flags)
        assert (refused.status, named in refused.err) == (2, True)


def test_each_model_gets_its_own_window(logged, tmp_path):
    # Opus goes on long past any small window. Sonnet has a base of 400K, so that a small one is dear for it.
    sizes = {"tokens_per_turn": 5000, "prompt": 4900, "response": 100, "think_time": 20, "request_time": 1}
    same = {"window": "1M", "runs": 2, **{f"workload.{key}": size for key, size in sizes.items()}}
    kinds = {OPUS: {"turns": 120}, SONNET: {"turns": 3, "base": "400K", "seed": 1}}
    for model, keys in kinds.items():
        for log in logged(same | keys | {"model": model, "priced_on": "2026-12-01"})[1].iterdir():
            lines = gzip.decompress(log.read_bytes()).replace(b"2.1.240", b"2.1.290")
            (tmp_path / log.stem).write_bytes(lines)
    cheapest = sim.advise(tmp_path).to_dict()["cheapest"]
    assert [each["path"] for each in cheapest["edits"]] == [["modelSettings", OPUS, "autoCompactWindow"]]
    assert cheapest["windows"][OPUS] < 400_000


def test_a_change_is_priced_by_replaying_the_later_sessions_under_the_old_settings(logged, tmp_path):
    sizes = {"tokens_per_turn": 10_000, "prompt": 9900, "response": 100, "think_time": 600, "request_time": 1}
    same = {"turns": 3, "runs": 2, **{f"workload.{key}": size for key, size in sizes.items()}}
    for name, keys in {"old": {}, "new": {"cache.ttl": "1h", "priced_on": "2026-11-20", "seed": 1}}.items():
        shutil.copytree(logged(same | keys)[1], tmp_path / name)
    found = sim.advise(tmp_path, changed="2026-10-15")
    # Requests of 39,900, 49,900 and 59,900. In five minutes only the shared 9,000 stays warm; in an hour, all.
    short = 3 * 9000 * 0.3 + (149_700 - 27_000) * 3.75
    long = (9000 + 39_900 + 49_900) * 0.3 + (59_900 - 9000) * 6
    changed = found.to_dict()["changed"]
    assert (changed["before"]["ttl"], changed["after"]["ttl"]) == (300, 3600)
    assert changed["saving_usd"]["mean"] == pytest.approx(2 * (short - long) / 1e6, rel=1e-2)
    refused = cli("advise", tmp_path, "--changed", "2026-12-01")
    assert (refused.status, "--changed" in refused.err) == (2, True)


def test_subagents_have_a_lifetime_and_a_model_of_their_own(tmp_path):
    # The main thread never pauses. Its subagent sends 50,000 four times, ten minutes apart, and so never finds it warm.
    new = {"version": "2.1.290"}
    own = {"isSidechain": True, "agentId": "a1", **new}
    records = [
        prompt(0, **new),
        response("main", 1, usage(0, 20_000, 0, 100), tool="Agent", **new),
        prompt(2, **own),
    ]
    for step in range(4):
        at = 3 + 600 * step
        records += [
            response(f"sub{step}", at, usage(0, 50_000 + step, 0, 1), tool="Bash", **own),
            result(at + 599, "", **own),
        ]
    found = sim.advise(write_log(tmp_path / "a.jsonl", *records), models="claude-haiku-4-5").to_dict()
    cheapest, in_the_logs = found["cheapest"], found["days"] / 30
    assert cheapest["edits"] == [{"path": ["subagentPromptCacheTtl"], "now": None, "new": "1h"}]
    short, long = 4 * 50_000 * 6.25, 50_000 * 10 + 3 * 50_000 * 0.5
    assert cheapest["saving_usd"]["mean"] * in_the_logs == pytest.approx((short - long) / 1e6, rel=1e-2)
    # Haiku 4.5 costs a fifth of Opus 4.6.
    on_haiku = found["subagent_models"]["claude-haiku-4-5"]
    assert on_haiku["saving_usd"]["mean"] * in_the_logs == pytest.approx(0.8 * short / 1e6, rel=1e-2)
