"""What could be misread in silence, in every format: links, zeros, repeats and half emojis."""

import json
import os
import re

import pytest

from sim.logs.gathering import read_corpus
from tests.commands import cli
from tests.logs import making as m
from tests.logs import test_formats as f
from tests.pages import shows

CONTEXTS = [20_000, 30_000, 40_000]
COMMANDS = {
    "logs": [],
    "fit": ["--splits", "0"],
    "replay": ["--engine", "simpy"],
    "advise": ["--engine", "simpy"],
}


def claude_code(contexts, model=m.OPUS):
    """Its version logs a placeholder for output, so a repeated text would add to the cost."""
    records = []
    for at, size in timed(contexts):
        used = m.usage(size, output=100 * bool(size))
        records += [m.prompt(at, f.SECRET), m.response(f"r{at}", at + 5, used, text=f.SECRET, model=model)]
    return [each | {"version": "2.1.30"} for each in records]


def codex(contexts, model=m.OPUS):
    records, sent, output = m.codex_start(model=model), 0, 0
    for at, size in timed(contexts):
        sent, output = sent + size, output + 100 * bool(size)
        records += [
            m.codex_prompt(at, f.SECRET),
            m.codex("response_item", at + 4, type="function_call", name="shell"),
            m.codex_count(at + 5, (size, 0, 100 * bool(size)), (sent, 0, output)),
            m.codex("response_item", at + 6, type="function_call_output", output=f.SECRET),
        ]
    return records


def pi(contexts):
    records = [f.PI]
    for at, size in timed(contexts):
        used = f.pi_usage(size, output=100 * bool(size))
        records += [f.pi_says("user", at), f.pi_answers(at + 5, used), f.pi_says("toolResult", at + 6)]
    return records


def gemini(contexts):
    records = [f.GEMINI]
    for at, size in timed(contexts):
        tokens = {"input": size, "output": 100 * bool(size)}
        records += [f.gemini("user", at), f.gemini("gemini", at + 5, model=m.OPUS, tokens=tokens)]
    return records


def opencode(contexts):
    pairs = (
        (f.opencode_asks(at), f.opencode_answers(at + 1, size, output=100 * bool(size)))
        for at, size in timed(contexts)
    )
    return [f.export(*(each for pair in pairs for each in pair))]


def atif(contexts):
    steps = []
    for at, size in timed(contexts):
        metrics = {"prompt_tokens": size, "completion_tokens": 100 * bool(size)}
        steps += [f.step("user", at), f.step("agent", at + 5, metrics=metrics)]
    return [f.trajectory(*steps)]


def claude_code_with_no_uuids(contexts):
    return [each | {"uuid": None} for each in claude_code(contexts)]


def timed(contexts):
    return [(60 * index + 1, size) for index, size in enumerate(contexts)]


FORMATS = [claude_code, claude_code_with_no_uuids, codex, pi, gemini, opencode, atif]
DOLLARS = (90_000 * 5 + 300 * 25) / 1e6


def all_that_is_read(path, data):
    """The other commands see no more of a log than this."""
    corpus = read_corpus(m.write_log(path, data))
    (session,) = corpus.threads
    assert session.requests["context"].tolist() == CONTEXTS
    return session.requests.tolist(), session.compactions, len(session.side_calls), +corpus.skipped


def doubled(value):
    """Each line twice, and each step or message of a document."""
    if isinstance(value, list):
        return [doubled(each) for each in value for _ in range(2)]
    return value | {key: doubled(value[key]) for key in ("steps", "messages") if key in value}


@pytest.mark.parametrize("written", FORMATS)
@pytest.mark.parametrize(
    "repeat", [doubled, lambda all: all + all, lambda all: all + all[-3:], lambda all: all[:5] + all]
)
def test_repeated_records_change_nothing(tmp_path, written, repeat):
    clean, path = written(CONTEXTS), tmp_path / "log.jsonl"
    assert all_that_is_read(path, m.lines(*repeat(clean))) == all_that_is_read(path, m.lines(*clean))


@pytest.mark.parametrize("written", [opencode, atif])
@pytest.mark.parametrize("ending", ["", "\n", "\r\n"])
def test_a_laid_out_document_may_be_appended_to_itself(tmp_path, written, ending):
    clean, path = (json.dumps(written(CONTEXTS)[0], indent=0) + ending).encode(), tmp_path / "log.json"
    assert all_that_is_read(path, clean * 2) == all_that_is_read(path, clean)


@pytest.mark.parametrize("written", FORMATS)
@pytest.mark.parametrize("half", [rb"\ud83d", rb"\uDE00", rb"\ud83d\ud83d\ude00 \\ud83d"])
def test_half_an_emoji_is_text_like_any_other(tmp_path, written, half):
    clean, path = m.lines(*written(CONTEXTS)), tmp_path / "log.jsonl"
    letters = re.sub(rb"\\u....", rb"\\u00e9", half)
    cut, whole = (clean.replace(f.SECRET.encode(), text) for text in (half, letters))
    assert all_that_is_read(path, cut) == all_that_is_read(path, whole)


@pytest.mark.parametrize("written", FORMATS)
@pytest.mark.parametrize("command", COMMANDS)
def test_a_log_of_zeros_is_refused(tmp_path, written, command):
    finished = cli(command, m.write_log(tmp_path / "log.jsonl", *written([0, 0, 0])), *COMMANDS[command])
    assert (finished.status, finished.out) == (2, "")
    assert "input tokens" in finished.err


@pytest.mark.parametrize("written", FORMATS)
def test_zeros_among_counts_are_left_out_with_a_warning(tmp_path, written):
    finished = cli(
        "logs", m.write_log(tmp_path / "log.jsonl", *written([0, 20_000, 0, 30_000, 40_000])), "--json"
    )
    found = finished.json()
    assert [found["totals"][name] for name in ("requests", "turns", "auto_compactions")] == [3, 5, 0]
    assert found["cost_usd"] == pytest.approx(DOLLARS)
    assert found["skipped"] == {"responses with no count of input tokens": 2}
    assert shows(finished.err, 2)


@pytest.mark.parametrize("command", ["fit", "replay", "advise"])
def test_a_log_of_zeros_changes_no_answer_about_the_others(tmp_path, command):
    m.write_log(tmp_path / "good.jsonl", *m.session("good", CONTEXTS))
    clean = cli(command, tmp_path, "--json", *COMMANDS[command])
    m.write_log(tmp_path / "zeros.jsonl", *claude_code([0] * 30))
    mixed = cli(command, tmp_path, "--json", *COMMANDS[command])
    assert mixed.json() == clean.json()
    assert shows(mixed.err, 30)


def test_output_stays_in_the_bill_where_only_the_input_is_zero(tmp_path):
    m.write_log(tmp_path / "log.jsonl", *claude_code(CONTEXTS), m.response("z", 900, m.usage(output=40_000)))
    found = cli("logs", tmp_path, "--json").json()
    assert (found["totals"]["requests"], found["cost_usd"]) == (3, pytest.approx(DOLLARS + 1))


@pytest.fixture
def logs(tmp_path):
    m.write_log(tmp_path / "logs/own/a.jsonl", *m.session("a", CONTEXTS))
    m.write_log(tmp_path / "elsewhere/b.jsonl", *m.session("b", CONTEXTS))
    return tmp_path / "logs"


@pytest.mark.parametrize(
    ("target", "files", "skipped"),
    [
        ("../elsewhere", ["link.jsonl/b.jsonl", "own/a.jsonl"], None),
        ("../elsewhere/b.jsonl", ["link.jsonl", "own/a.jsonl"], None),
        ("own", ["own/a.jsonl"], None),
        ("own/a.jsonl", ["own/a.jsonl"], None),
        (".", ["own/a.jsonl"], None),
        ("..", ["own/a.jsonl"], "links to a folder above the one named"),
        ("gone", ["own/a.jsonl"], "links that cannot be followed"),
        ("link.jsonl", ["own/a.jsonl"], "links that cannot be followed"),
    ],
)
def test_a_link_is_followed_once_or_named(logs, target, files, skipped):
    (logs / "link.jsonl").symlink_to(target)
    (logs.parent / "elsewhere/back").symlink_to(logs)
    finished = cli("logs", logs, "--json")
    found = finished.json()
    assert sorted(each["file"] for each in found["sessions"]) == [str(logs / each) for each in files]
    assert (found["repeated_requests"], found["skipped"]) == (0, {skipped: 1} if skipped else {})
    assert ("link.jsonl" in finished.err) == bool(skipped)


@pytest.mark.parametrize("command", COMMANDS)
def test_an_unreadable_folder_is_named(logs, monkeypatch, command):
    m.write_log(logs / "locked/c.jsonl", *m.session("c", CONTEXTS))

    def scandir(path, usual=os.scandir):
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return usual(path)

    monkeypatch.setattr(os, "scandir", scandir)
    finished = cli(command, logs, *COMMANDS[command])
    assert finished.status == 0
    assert str(logs / "locked") in finished.err


def test_an_unreadable_file_is_named(logs):
    path = m.write_log(logs / "broken.jsonl.gz", b"not packed")
    assert str(path) in cli("logs", logs).err
