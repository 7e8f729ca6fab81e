"""`sim probe`, on a stand-in whose lines are known."""

import json
import os
import shlex
import sys
import time
from pathlib import Path

import pytest

import sim
from tests.commands import cli
from tests.pages import fits_a_screen, shows

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it looks for processes in /proc")
AS_PREDICTED = {"compacts_at": 367_000, "blocks_at": 977_000}


@pytest.fixture
def probe(tmp_path):
    def probe(plan, *flags):
        plan = json.dumps(plan | {"report": str(tmp_path / "report")})
        command = shlex.join([sys.executable, "-S", str(Path(__file__).with_name("stand_in.py")), plan])
        program = tmp_path / "harness"
        program.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        program.chmod(0o755)
        return cli("probe", "claude-code", "--command", program, *flags)

    return probe


def check_nothing_is_left(report):
    seen = json.loads(report.read_text())
    assert not Path(seen["env"]["HOME"]).parent.exists()
    status = Path(f"/proc/{seen['child']}/status")
    for _ in range(100):
        if not status.exists() or "zombie" in status.read_text():
            return
        time.sleep(0.02)
    pytest.fail("the harness's child is still running")


def test_lines_that_are_as_predicted(probe, tmp_path):
    found = probe(AS_PREDICTED, "--json").json()
    assert found["measured"] == found["predicted"] == {"auto_compact": 367_000, "blocking": 977_000}
    assert (found["harness"], found["harness_version"], found["model"], found["agrees"]) == (
        "claude-code",
        "2.1.358",
        "claude-opus-5-6",
        True,
    )
    assert "gateway" in found["note"]
    check_nothing_is_left(tmp_path / "report")


@pytest.mark.parametrize(
    ("trigger", "blocking"),
    [(250_000, 260_000), (1_467_000, None), (366_000, 977_000), (None, 177_000), (None, None)],
)
def test_other_lines_are_found_and_saved(probe, tmp_path, trigger, blocking):
    plan = {name: line for name, line in (("compacts_at", trigger), ("blocks_at", blocking)) if line}
    found = probe(plan | {"version": "9.0.0"}, "--json", "--out", tmp_path / "found.yaml").json()
    assert (found["measured"], found["agrees"]) == ({"auto_compact": trigger, "blocking": blocking}, False)
    saved = sim.calc(tmp_path / "found.yaml").to_dict()
    assert saved["thresholds"]["blocking"] == blocking
    assert saved["compacts_at"] == (trigger or blocking or 1_000_000)


def test_a_line_that_differs_is_shown_on_one_screen(probe):
    done = probe({"compacts_at": 250_000, "blocks_at": 977_000})
    assert fits_a_screen(done) and shows(done.out, 250_000, 367_000)


def test_it_gets_only_what_bears_on_the_context(probe, tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "private")
    settings = {
        "autoCompactWindow": 400_000,
        "hooks": {"Stop": "private"},
        "apiKeyHelper": "private",
        "mcpServers": {"a": {"command": "private"}},
        "env": {
            "ANTHROPIC_API_KEY": "private",
            "ANTHROPIC_BASE_URL": "https://private.example",
            "DISABLE_COMPACT": "0",
        },
    }
    (tmp_path / "settings.json").write_text(json.dumps(settings))
    done = probe(AS_PREDICTED, "--settings", tmp_path / "settings.json", "--env", "NODE_OPTIONS=private")
    report = (tmp_path / "report").read_text()
    assert (done.status, "private" in report + done.out, "NODE_OPTIONS" in done.err) == (
        0,
        False,
        True,
    )
    seen = json.loads(report)
    assert json.loads(seen["files"]["last.json"]) == {"autoCompactWindow": 400_000}
    assert (seen["env"]["DISABLE_COMPACT"], seen["env"]["HOME"] != os.environ.get("HOME")) == ("0", True)


@pytest.mark.parametrize(
    ("fault", "said"),
    [("crash", "made no request; it ended with status 1 and said: out of"), ("hang", "in 3 seconds")],
)
def test_a_broken_harness_is_an_error_and_leaves_nothing(probe, tmp_path, fault, said):
    done = probe({"fault": fault}, "--timeout", "3")
    assert (done.status, said in done.err, "\x1b[31mcheese" in done.err) == (2, True, False)
    check_nothing_is_left(tmp_path / "report")


def test_a_program_that_is_no_harness(probe):
    refused = probe({"version": "hello"})
    assert (refused.status, "version" in refused.err) == (2, True)


def test_a_missing_harness(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "npm install --global @anthropic-ai/claude-code" in cli("probe", "claude-code").err
    assert str(tmp_path / "none") in cli("probe", "claude-code", "--command", tmp_path / "none").err
    assert "'claude-code'" in cli("probe", "claudecode").err
