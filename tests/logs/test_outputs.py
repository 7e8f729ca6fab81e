"""What `sim logs` prints and writes."""

import csv

import pytest

import sim
from tests.commands import cli
from tests.logs import making
from tests.logs.making import (
    boundary,
    codex,
    progress,
    prompt,
    record,
    response,
    result,
    session,
    usage,
    write_log,
)
from tests.pages import headline, page, shows

SECRET = "Zq7secret"


def marked_claude_code():
    said = dict.fromkeys(
        ("cwd", "gitBranch", "sessionId", "slug", "requestId", "version", "userType"), SECRET
    )
    thinking = response(f"{SECRET}2", 9, usage(write=30_000), model=f"{SECRET} is no model", **said)
    thinking["message"]["content"] = [{"type": "thinking", "thinking": SECRET, "signature": SECRET}]
    return [
        {"type": "summary", "summary": SECRET},
        prompt(0, SECRET, uuid=SECRET, **said),
        response(SECRET, 1, usage(write=20_000, output=9), text=SECRET, tool=f"mcp__{SECRET}", **said),
        response(f"{SECRET}1", 2, usage(read=20_000, output=9), text=SECRET, tool="Task", **said),
        progress(response(f"{SECRET}3", 3, usage(5), text=SECRET), agent=SECRET),
        result(4, SECRET, toolUseResult={"agentId": f"{SECRET}4", "usage": usage(5), "stdout": SECRET}),
        boundary(5, SECRET),
        making.summary(6, SECRET),
        prompt(7, [{"type": "text", "text": SECRET}]),
        thinking,
        record(SECRET, 10),
        f"{SECRET}\n".encode(),
    ]


def marked_codex():
    return [
        codex("session_meta", id=SECRET, cli_version=f"0.120.0-{SECRET}", cwd=SECRET, instructions=SECRET),
        codex("turn_context", model="gpt-5.4", cwd=SECRET),
        making.codex_prompt(1, SECRET),
        codex("response_item", 2, type="function_call", name=SECRET, arguments=SECRET),
        codex("response_item", 3, type="function_call_output", output=SECRET),
        making.codex_count(4, (20_000, 0, 100), (20_000, 0, 100)),
        *making.codex_compaction(5, SECRET),
        codex("event_msg", 6, type="agent_message", message=SECRET),
        making.codex_count(7, (15_000, 0, 100), (35_000, 0, 200)),
        codex(SECRET, 8),
    ]


@pytest.mark.parametrize("records", [marked_claude_code, marked_codex])
def test_no_text_from_a_log_reaches_any_output(tmp_path, records):
    log, out = write_log(tmp_path / "log.jsonl", *records()), tmp_path / "out"
    out.mkdir()
    page = cli("logs", log, "--out", out / "table.csv", "--plot", out / "curve.svg", "--traces", out)
    document = cli("logs", log, "--json")
    written = {path.name: path.read_text(encoding="utf-8") for path in out.iterdir()}
    assert (page.status, sorted(written)) == (0, ["curve.svg", "log.csv", "log.yaml", "table.csv"])
    assert document.json()["totals"]["auto_compactions"] == 1
    assert "context" in written["curve.svg"].lower()  # so its words can be searched
    for output in (page.out, page.err, document.out, document.err, *written.values()):
        assert SECRET.lower() not in output.lower()


def test_the_page_leads_with_the_answer(tmp_path):
    write_log(
        tmp_path / "log.jsonl", *session("a", [160_000]), boundary(9), *session("b", [39_200], start=60)
    )
    # 199,200 tokens written at $6.25 a million, and 200 of output at $25
    result = sim.logs(tmp_path)
    assert shows(headline(result), 1.25)
    assert "2026-06-01" in page(result)
    # The one phrase that is pinned: without it, a bill that lacks the summary's call would pass for the whole.
    assert result.to_dict()["cost_is_lower_bound"] and "at least" in headline(result)


def test_the_table_has_a_row_for_each_session(tmp_path):
    write_log(tmp_path / "logs" / "a.jsonl", *session("a", [20_000]))
    write_log(tmp_path / "logs" / "b.jsonl", *session("b", [20_000, 30_000]))
    cli("logs", tmp_path / "logs", "--out", tmp_path / "table.csv")
    rows = csv.DictReader((tmp_path / "table.csv").read_text(encoding="utf-8").splitlines())
    assert [(row["requests"], row["peak_context"]) for row in rows] == [("1", "20000"), ("2", "30000")]


def test_a_trace_runs_to_the_logged_bill(tmp_path):
    log = write_log(tmp_path / "my séance.jsonl", *session("a", [20_000, 30_000, 45_000]))
    cli("logs", log, "--traces", tmp_path / "traces")
    metrics = cli("run", tmp_path / "traces" / "my séance.yaml", "--runs", 1, "--json").json()["metrics"]
    logged = {"requests": 3, "peak_context": 45_000, "cache_read_tokens": 50_000, "output_tokens": 300}
    assert {name: metrics[name]["mean"] for name in logged} == logged


def test_sessions_of_one_name_get_a_trace_each(tmp_path):
    for folder, name in zip("abc", ("full", "full", "FULL"), strict=True):
        write_log(tmp_path / "logs" / folder / f"{name}.jsonl", *session(folder, [20_000]))
    cli("logs", tmp_path / "logs", "--traces", tmp_path / "traces")
    assert len({path.name.lower() for path in (tmp_path / "traces").glob("*.csv")}) == 3


@pytest.mark.parametrize(("flags", "drawn"), [((), "long.jsonl"), (("--session", "brief.j"), "brief.jsonl")])
def test_the_longest_session_is_drawn_unless_one_is_named(tmp_path, flags, drawn):
    write_log(tmp_path / "brief.jsonl", *session("a", [20_000]))
    write_log(tmp_path / "long.jsonl", *session("b", [20_000, 30_000]))
    cli("logs", tmp_path, "--plot", tmp_path / "curve.svg", *flags)
    assert drawn in (tmp_path / "curve.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(("name", "count"), [("nowhere", 0), (".jsonl", 2)])
def test_a_session_must_be_named_exactly(tmp_path, name, count):
    for each in "ab":
        write_log(tmp_path / f"{each}.jsonl", *session(each, [20_000]))
    finished = cli("logs", tmp_path, "--session", name)
    assert finished.status == 2
    assert name in finished.err and shows(finished.err, count)
