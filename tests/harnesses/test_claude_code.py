"""Today's Claude Code in the calculator. Where its lines fall is held to the observations instead."""

import json

import pytest
from pytest import approx

from tests.calc.support import calc, codes, env, finding
from tests.calc.test_context import GRID, TABLE
from tests.commands import cli
from tests.pages import shows


@pytest.fixture
def given(tmp_path):
    """Make flags of settings files, which are mappings, and of a paste, which is text."""

    def given(*contents):
        flags = []
        for number, content in enumerate(contents):
            is_paste = isinstance(content, str)
            (path := tmp_path / f"{number}.json").write_text(content if is_paste else json.dumps(content))
            flags += ["--context" if is_paste else "--settings", path]
        return flags

    return given


def own(model, window):
    return {"modelSettings": {model: {"autoCompactWindow": window}}}


@pytest.mark.parametrize(
    ("files", "trigger"),
    [
        ([{"model": "opus", "autoCompactWindow": 450_000}], 417_000),
        ([{"autoCompactWindow": "auto"}], 367_000),
        ([{"env": {"ANTHROPIC_DEFAULT_MODEL": "claude-sonnet-4-6"}}], 167_000),
        ([{"model": "fable", "env": {"ANTHROPIC_DEFAULT_FABLE_MODEL": "claude-opus-4-6"}}], 167_000),
        ([{"autoCompactWindow": 500_000} | own("opus", 200_000)], 167_000),
        ([{"autoCompactWindow": 500_000} | own("sonnet", 200_000)], 467_000),
        ([{"autoCompactWindow": 500_000}, {"autoCompactWindow": 300_000}], 267_000),
        ([{"env": {"ANTHROPIC_DEFAULT_OPUS_MODEL_NAME": "a", "ANTHROPIC_VERTEX_BASE_URL": "b"}}], 367_000),
    ],
)
def test_sound_settings_get_no_finding(given, files, trigger):
    found = calc(*given(*files))
    assert (found["compacts_at"], found["findings"]) == (trigger, [])


def test_it_says_where_the_docs_differ(given):
    (said,) = calc(*given({}))["assumptions"]
    assert shows(said, 400_000, 10**6) and "/context" in said
    assert calc(*given({"autoCompactWindow": 400_000}))["assumptions"] == []


def test_the_default_window_grows_with_a_large_base(given):
    assert calc(*given({}), "--base", "300K")["compacts_at"] == 599_000


def test_a_model_that_waits_compacts_where_the_server_refuses():
    found = calc(*env(ANTHROPIC_MODEL="claude-sonnet-4-5", CLAUDE_AUTOCOMPACT_PCT_OVERRIDE=50))
    assert (found["compacts_at"], "PCT_OVERRIDE" in finding(found, "setting_ignored")) == (200_000, True)


def test_older_versions():
    assert calc("--harness-version", "2.1.330")["compacts_at"] == 967_000
    assert calc("--harness-version", "2.1.20")["preset"] == "claude-code-legacy"
    assert "sim probe" in calc("--harness-version", "3.0.0")["assumptions"][-1]
    found = calc("--harness-version", "2.1.300", *env(CLAUDE_CODE_AUTO_COMPACT_WINDOW="500k"))
    assert "500k" in found["findings"][0]["message"]
    refused = cli("calc", "--harness-version", "new")
    assert (refused.status, "--harness-version" in refused.err) == (2, True)


def test_with_no_set_up_it_keeps_the_reference_figures():
    assert (calc()["compacts_at"], calc()["cycle_turns"]) == (167_000, 5.4)


def test_settings_that_change_the_price(given):
    def warm(*files):
        return calc(*given({"model": "claude-opus-5-5"}, *files), "--used", "100K")["costs"][
            "warm_return_usd"
        ]

    assert warm({"modelPricing": {"multiplier": 0.5}}) == approx(warm() / 2)
    assert warm({"fastMode": True}) > 1.5 * warm()
    uncached = calc(*env(DISABLE_PROMPT_CACHING_OPUS=1))["costs"]
    assert uncached["warm_return_usd"] == uncached["cold_return_usd"]
    cached = calc(*env(DISABLE_PROMPT_CACHING_SONNET=1))["costs"]
    assert cached["warm_return_usd"] < cached["cold_return_usd"] / 10


def test_without_betas_deferred_tools_are_loaded(given):
    assert calc(*given(TABLE), *env(CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS=1))["base"] == 70_500


def test_a_context_over_200k_means_a_window_of_1m():
    found = calc("--used", "310K")
    assert (found["window"], found["findings"], "--window" in found["assumptions"][0]) == (
        10**6,
        [],
        True,
    )


def test_a_context_that_cannot_be_sent():
    found = calc("--window", "200K", "--used", "310K")
    assert (codes(found)[0], found["costs"]) == ("over_window", None)


@pytest.mark.parametrize(("used", "expected"), [("195K", ["summary_will_not_fit"]), ("100K", [])])
def test_a_summary_of_the_present_context_may_not_fit(used, expected):
    assert codes(calc(*env(ANTHROPIC_MODEL="claude-sonnet-4-20250514"), "--used", used)) == expected


def test_memory_files_are_written_again_after_a_compaction():
    def cost(tools, memory):
        return calc("--set", f"base={{system_tools: {tools}, memory_files: {memory}}}")["costs"][
            "compaction_usd"
        ]

    assert cost("15K", "60K") - cost("75K", 0) == approx(60_000 * (6.25 - 0.5) / 1e6)


def test_a_paste_wins_over_a_default(given):
    paste = GRID.replace("claude-opus-4-6", "claude-opus-5-5").replace("/200k", "/300k")
    assert calc(*given(paste, {"model": "opus[1m]"}))["compacts_at"] == 267_000
    assert calc(*given(paste.replace("/300k", "/1m")))["compacts_at"] == 967_000


def test_a_model_on_a_line_of_its_own(given):
    assert (
        calc(*given(GRID.replace("claude-opus-4-6 · ", "Some Name\n ⛁ glm-4.7\n ⛁ ")))["model"] == "glm-4.7"
    )


def test_a_paste_with_auto_compact_off(given):
    found = calc(*given(GRID.replace("Autocompact buffer: 33k", "Compact buffer: 3k")))
    assert (found["thresholds"]["blocking"], codes(found)) == (177_000, ["never_compacts"])


def test_a_paste_that_keeps_no_room_waits_for_a_refusal(given):
    paste = GRID.replace("117k", "149.5k").replace("⛝ Autocompact buffer: 33k tokens (16.5%)", "")
    assert calc(*given(paste))["compacts_at"] == 200_000


def test_a_share_too_small_to_show(given):
    assert calc(*given(TABLE.replace("| 0.0%", "| <0.1%")))["base"] == 30_500


def test_rows_over_the_total_give_way_to_it(given):
    done = cli("calc", *given(GRID.replace("Messages: 20k", "Messages: 700k")), "--json")
    assert (done.json()["used_tokens"], shows(done.err, 50_500)) == (50_500, True)


def test_another_tools_buffer_is_no_part_of_the_base(given):
    found = calc(*given(GRID.replace("Autocompact buffer: 33k", "Buffer 60k")))
    assert (found["base"], found["compacts_at"]) == (30_500, 140_000)
