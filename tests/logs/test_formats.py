"""What the readers of pi, opencode, Gemini CLI and ATIF meet, in logs written by hand."""

import gzip
import json

import pytest

from sim.errors import InputError
from sim.logs.gathering import read_corpus
from sim.logs.records import AUTOMATIC, BY_HAND, OTHER, PING, SUMMARY
from tests.commands import cli
from tests.logs.making import OPUS, START, lines, stamp, write_log

pytestmark = pytest.mark.filterwarnings("ignore::sim.errors.SimWarning")
SECRET = "Zq7secret"
TOKENS = ("input_tokens", "cache_write_tokens", "cache_read_tokens", "output_tokens")


def columns(rows, *names):
    return rows[list(names)].tolist() if len(names) > 1 else rows[names[0]].tolist()


def times(rows):
    return [
        (began - START.timestamp(), ended - START.timestamp())
        for began, ended in columns(rows, "began", "ended")
    ]


def read(folder, *records):
    (session,) = read_corpus(write_log(folder / "log.jsonl", *records)).threads
    return session


def ms(at):
    return int((START.timestamp() + at) * 1000)


# pi

PI = {"type": "session", "version": 3, "id": SECRET, "timestamp": stamp(0), "cwd": SECRET}


def pi(kind, at, /, **fields):
    return {"type": kind, "timestamp": stamp(at), **fields}


def pi_usage(plain=0, write=0, read=0, output=0, hour=0):
    return {"input": plain, "cacheWrite": write, "cacheRead": read, "output": output, "cacheWrite1h": hour}


def pi_says(role, at, **fields):
    return pi("message", at, message={"role": role, "content": [{"type": "text", "text": SECRET}]}, **fields)


def pi_answers(at, used, stop="toolUse", **fields):
    """It was asked for two seconds before."""
    content = [{"type": "toolCall", "name": "read", "arguments": {"path": SECRET}}]
    message = {"role": "assistant", "model": OPUS, "timestamp": ms(at - 2), "content": content, "usage": used}
    return pi("message", at, message=message | {"stopReason": stop}, **fields)


PI_SESSION = [
    PI,
    pi_says("user", 1),
    pi_answers(3, pi_usage(), "aborted"),
    pi_answers(6, pi_usage(10, 20_000, 0, 100, hour=5000)),
    pi_says("toolResult", 7),
    pi_says("bashExecution", 8),
    pi("compaction", 30, summary=SECRET, tokensBefore=20_200, usage=pi_usage(15_000, output=900)),
    pi_answers(33, pi_usage(5, 1000, 4000, 50)),
    pi("usage", 200, kind="cache_warm", model=OPUS, usage=pi_usage(read=5005)),
]


def test_pi(tmp_path):
    session = read(tmp_path, *PI_SESSION)
    assert columns(session.requests, *TOKENS) == [(10, 20_000, 0, 100), (5, 1000, 4000, 50)]
    assert columns(session.requests, "context", "hour_write_tokens", "turns", "compaction") == [
        (20_010, 5000, 1, 0),
        (5005, 0, 0, AUTOMATIC),
    ]
    assert times(session.requests) == [(4, 6), (31, 33)]
    assert [(each.tokens_before, each.seconds) for each in session.compactions] == [(20_200, 22)]
    assert columns(session.side_calls, "purpose", "context") == [(SUMMARY, 15_000), (PING, 5005)]


def test_every_branch_of_pi_is_billed_and_follows_only_its_own_path(tmp_path):
    session = read(
        tmp_path,
        PI,
        pi_says("user", 1, id="a", parentId=None),
        pi_answers(3, pi_usage(1000), id="b", parentId="a"),
        pi_answers(6, pi_usage(9000), id="c", parentId="b"),
        pi("compaction", 9, id="d", parentId="c"),
        pi_says("user", 10, id="e", parentId="d"),
        pi_answers(20, pi_usage(1500), id="f", parentId="b"),
    )
    assert columns(session.requests, "context", "turns", "compaction") == [
        (1000, 1, 0),
        (9000, 0, 0),
        (1500, 0, 0),
    ]


def test_a_fork_of_pi_is_not_billed_for_what_it_copied(tmp_path):
    write_log(tmp_path / "first.jsonl", *PI_SESSION)
    write_log(tmp_path / "fork.jsonl", PI | {"id": "fork"}, *PI_SESSION[1:], pi_answers(300, pi_usage(6000)))
    corpus = read_corpus(tmp_path)
    assert (len(corpus.rows("requests")), len(corpus.rows("side_calls")), corpus.repeated) == (3, 2, 2)


# opencode


def export(*messages, **info):
    return {"info": {"id": SECRET, "version": "1.14.30", "title": SECRET, **info}, "messages": list(messages)}


def opencode_asks(at, **part):
    info = {"id": "REDACTED", "role": "user", "time": {"created": ms(at)}, "summary": {"diffs": []}}
    return {"info": info, "parts": [{"type": "text", "text": SECRET} | part]}


def opencode_answers(at, plain, read=0, output=100, reasoning=0, total=None, **info):
    """It writes for two seconds, and its tool runs for eight more."""
    tokens = {"input": plain, "output": output, "reasoning": reasoning, "cache": {"read": read, "write": 0}}
    state = {
        "input": {},
        "output": SECRET,
        "time": {"start": ms(at + 2), "end": ms(at + 10), "compacted": ms(99)},
    }
    parts = [
        {"type": "text", "text": SECRET, "time": {"start": ms(at + 1), "end": ms(at + 2)}},
        {"type": "tool", "tool": "read", "state": state},
        {"type": "step-finish", "id": "REDACTED", "tokens": tokens | {"total": total}},
    ]
    time = {"created": ms(at), "completed": ms(at + 10)}
    return {
        "info": {"id": "REDACTED", "role": "assistant", "modelID": OPUS, "time": time, **info},
        "parts": parts,
    }


def opencode_session(auto=True, **summary):
    return export(
        opencode_asks(0),
        opencode_answers(1, 20_000),
        opencode_asks(20, type="compaction", auto=auto),
        opencode_answers(20, 15_000, output=900, summary=True, **summary),
        opencode_asks(30, synthetic=True),
        opencode_answers(31, 1000, read=4000),
    )


@pytest.mark.parametrize(("auto", "cause"), [(True, AUTOMATIC), (False, BY_HAND)])
def test_opencode(tmp_path, auto, cause):
    session = read(tmp_path, opencode_session(auto))
    assert columns(session.requests, "context", "turns", "compaction") == [(20_000, 1, 0), (5000, 0, cause)]
    assert times(session.requests) == [(1, 3), (31, 33)]
    assert columns(session.side_calls, "purpose", "context", "output_tokens") == [(SUMMARY, 15_000, 900)]


def test_a_failed_summary_of_opencode_is_billed_and_is_no_compaction(tmp_path):
    session = read(tmp_path, opencode_session(error={"name": "ContextOverflowError"}))
    assert (session.compactions, len(session.side_calls)) == ([], 1)


def test_pruning_is_no_compaction(tmp_path):
    session = read(tmp_path, export(opencode_answers(0, 120_000), opencode_answers(100, 45_000)))
    assert (columns(session.requests, "context"), session.compactions) == ([120_000, 45_000], [])


@pytest.mark.parametrize(("total", "output"), [(1100, 100), (1140, 140), (None, 100)])
def test_opencode_counts_reasoning_on_either_side(tmp_path, total, output):
    session = read(tmp_path, export(opencode_answers(0, 1000, output=100, reasoning=40, total=total)))
    assert columns(session.requests, "output_tokens") == [output]


def test_subagents_of_opencode_stay_apart_though_their_ids_are_redacted(tmp_path):
    write_log(tmp_path / "parent.json", opencode_session())
    for at in (2, 3):
        write_log(tmp_path / f"{at}.json", export(opencode_answers(at, 700), id="REDACTED", parentID=SECRET))
    (session,) = read_corpus(tmp_path).sessions
    assert [columns(child.requests, "context") for child in session.children] == [[700], [700]]


def test_a_bad_message_costs_no_other(tmp_path):
    write_log(tmp_path / "log.json", export(opencode_answers(0, -1), 7, opencode_answers(20, 700)))
    corpus = read_corpus(tmp_path)
    assert (columns(corpus.rows("requests"), "context"), +corpus.skipped) == ([700], {"bad lines": 2})


# Gemini CLI

GEMINI = {"sessionId": SECRET, "projectHash": SECRET, "kind": "main"}


def gemini(kind, at, content=SECRET, **fields):
    return {"id": f"{SECRET}{kind}{at}", "type": kind, "timestamp": stamp(at), "content": content, **fields}


def gemini_answers(at, context, cached=0, **fields):
    tokens = {"input": context, "cached": cached, "output": 100, "thoughts": 40}
    return gemini("gemini", at, model="gemini-2.5-pro", tokens=tokens, **fields)


CALLS = [{"name": "read_file", "args": {}, "result": ["12345678"], "timestamp": stamp(5)}]
GEMINI_SESSION = [
    gemini("user", 1),
    gemini_answers(3, 50_000, toolCalls=CALLS),
    gemini("info", 6),
    gemini_answers(9, 20_000, 8000),
]


@pytest.mark.parametrize(
    "records",
    [
        [GEMINI | {"messages": GEMINI_SESSION}],
        [GEMINI, *GEMINI_SESSION],
        [
            GEMINI,
            gemini("user", 0, [{"text": "<session_context>"}]),
            GEMINI_SESSION[0],
            gemini("gemini", 3),
            {"$set": {"lastUpdated": stamp(3)}},
            gemini_answers(3, 50_000),
            GEMINI_SESSION[1],
            gemini("user", 5, [{"functionResponse": {"response": SECRET}}]),
            GEMINI_SESSION[3],
            GEMINI_SESSION[1],
        ],
    ],
    ids=["a document", "lines", "lines with updates"],
)
def test_gemini(tmp_path, records):
    rows = read(tmp_path, *records).requests
    assert columns(rows, *TOKENS) == [(50_000, 0, 0, 140), (12_000, 0, 8000, 140)]
    assert columns(rows, "turns", "result_length", "compaction") == [(1, 12, 0), (0, 0, AUTOMATIC)]
    assert times(rows) == [(1, 3), (5, 9)]


@pytest.mark.parametrize(
    "change", [{"$rewindTo": "any"}, {"$patch": {"updates": []}}, {"$set": {"messages": GEMINI_SESSION[:1]}}]
)
def test_a_fall_that_gemini_explains_is_no_compaction_and_all_stays_billed(tmp_path, change):
    session = read(tmp_path, GEMINI, *GEMINI_SESSION[:2], change, GEMINI_SESSION[3])
    assert (columns(session.requests, "context"), session.compactions) == ([50_000, 20_000], [])


NEW_HISTORY = [
    gemini("user", 6, [{"text": "x" * 77}]),
    gemini("gemini", 6, [{"text": "Got it. Thanks for the additional context!"}]),
    gemini("user", 7),
    gemini("gemini", 7),
]


@pytest.mark.parametrize(
    "change", [[*NEW_HISTORY, {"$patch": {"removeIds": ["any"]}}], [{"$set": {"messages": NEW_HISTORY}}]]
)
def test_the_history_that_gemini_writes_after_a_summary_is_a_compaction_and_no_turn(tmp_path, change):
    session = read(tmp_path, GEMINI, *GEMINI_SESSION[:2], *change, gemini_answers(9, 45_000))
    assert columns(session.requests, "turns", "compaction") == [(1, 0), (0, AUTOMATIC)]
    assert [each.summary_length for each in session.compactions] == [77]


def test_a_response_that_gemini_did_not_count_is_no_fall(tmp_path):
    session = read(tmp_path, GEMINI, gemini_answers(1, 9000), gemini_answers(2, 0), gemini_answers(3, 9500))
    assert (columns(session.requests, "context"), session.compactions) == ([9000, 9500], [])
    assert columns(session.side_calls, "purpose", "output_tokens") == [(OTHER, 140)]


def test_a_subagent_of_gemini_is_in_its_parents_folder(tmp_path):
    write_log(tmp_path / "session.jsonl", GEMINI, *GEMINI_SESSION)
    header = GEMINI | {"sessionId": "child", "kind": "subagent"}
    write_log(tmp_path / SECRET / "child.jsonl", header, gemini_answers(4, 700))
    (session,) = read_corpus(tmp_path).sessions
    assert [columns(child.requests, "context") for child in session.children] == [[700]]


# ATIF


def trajectory(*steps, **fields):
    agent = {"name": SECRET, "model_name": OPUS}
    return {
        "schema_version": "ATIF-v1.7",
        "session_id": SECRET,
        "agent": agent,
        "steps": list(steps),
        **fields,
    }


def step(source, at, refers=None, **fields):
    result = {"content": SECRET, "subagent_trajectory_ref": refers and [refers]}
    time = None if at is None else stamp(at)
    return {
        "source": source,
        "timestamp": time,
        "message": SECRET,
        "observation": {"results": [result]},
        **fields,
    }


def agent_step(at, context, cached=0, write=0, **fields):
    metrics = {"prompt_tokens": context, "cached_tokens": cached, "completion_tokens": 100}
    return step("agent", at, metrics=metrics | {"extra": {"cache_creation_input_tokens": write}}, **fields)


ATIF = trajectory(
    step("system", 0),
    step("user", 1),
    agent_step(3, 20_000, write=15_000),
    step("agent", 4),
    step("system", 9, extra={"context_management": {"type": "compaction"}}),
    agent_step(9, 20_000, is_copied_context=True),
    agent_step(12, 5000, 4000),
    final_metrics={"total_prompt_tokens": 99_999},
)


@pytest.mark.parametrize("document", [ATIF, {"reward": 1, "trajectory": ATIF}], ids=["bare", "wrapped"])
def test_atif(tmp_path, document):
    rows = read(tmp_path, document).requests
    assert columns(rows, *TOKENS) == [(5000, 15_000, 0, 100), (1000, 0, 4000, 100)]
    assert columns(rows, "turns", "compaction") == [(1, 0), (0, AUTOMATIC)]
    assert times(rows) == [(1, 3), (9, 12)]


def test_a_step_that_sums_calls_is_shared_among_them(tmp_path):
    rows = read(tmp_path, trajectory(agent_step(5, 30_001, llm_call_count=3))).requests
    assert columns(rows, "context", "output_tokens") == [(10_000, 33), (10_000, 33), (10_001, 34)]


def test_trajectories_with_no_times_are_not_taken_for_copies(tmp_path):
    for name in "ab":
        write_log(tmp_path / f"{name}.json", trajectory(agent_step(None, 700)))
    assert len(read_corpus(tmp_path).sessions) == 2


@pytest.mark.parametrize("in_files", [False, True], ids=["embedded", "in files"])
def test_atif_refers_to_subagents_and_summaries(tmp_path, in_files):
    others = [
        trajectory(agent_step(4, 700), trajectory_id="helper"),
        trajectory(agent_step(8, 19_000), trajectory_id="summary"),
    ]
    helper, summary = (
        {"trajectory_path": f"./{name}.json"} if in_files else {"trajectory_id": name}
        for name in ("helper", "summary")
    )
    steps = agent_step(3, 20_000, refers=helper), step("system", 9, summary), agent_step(12, 5000)
    write_log(tmp_path / "main.json", trajectory(*steps, subagent_trajectories=None if in_files else others))
    for each in others * in_files:
        (tmp_path / f"{each['trajectory_id']}.json.gz").write_bytes(gzip.compress(lines(each)))
    (session,) = read_corpus(tmp_path).sessions
    assert columns(session.requests, "compaction") == [0, AUTOMATIC]
    assert [columns(child.requests, "context") for child in session.children] == [[700]]
    assert columns(session.side_calls, "purpose", "context") == [(SUMMARY, 19_000)]


@pytest.mark.parametrize("last", [None, "1.json", "3.json"], ids=["ends", "loops", "names itself"])
def test_a_trajectory_goes_on_in_the_files_that_it_names(tmp_path, last):
    boundary = step("system", 9, extra={"context_management": {"type": "compaction"}})
    copied = agent_step(3, 20_000, is_copied_context=True)
    write_log(
        tmp_path / "1.json", trajectory(agent_step(3, 20_000), boundary, continued_trajectory_ref="2.json")
    )
    write_log(
        tmp_path / "2.json", trajectory(copied, agent_step(12, 5000), continued_trajectory_ref="3.json")
    )
    write_log(tmp_path / "3.json", trajectory(agent_step(15, 6000), continued_trajectory_ref=last))
    (session,) = read_corpus(tmp_path).threads
    assert columns(session.requests, "context", "compaction") == [(20_000, 0), (5000, AUTOMATIC), (6000, 0)]


# All of them

DOCUMENTS = {
    "opencode": opencode_session(),
    "gemini-cli": GEMINI | {"messages": GEMINI_SESSION},
    "atif": ATIF,
}
LOGS = {"pi": PI_SESSION, "gemini lines": [GEMINI, *GEMINI_SESSION]} | {
    name: [document] for name, document in DOCUMENTS.items()
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_document_may_be_laid_out_as_windows_saves_it(tmp_path, name):
    path = tmp_path / "log.json"
    path.write_text(json.dumps(DOCUMENTS[name], indent=2), encoding="utf-8-sig", newline="\r\n")
    corpus = read_corpus(path)
    assert (corpus.sessions[0].harness, len(corpus.rows("requests")), +corpus.skipped) == (name, 2, {})


@pytest.mark.parametrize("name", LOGS)
def test_no_text_from_a_log_reaches_any_output(tmp_path, name):
    log, out = write_log(tmp_path / "log.jsonl", *LOGS[name]), tmp_path / "out"
    out.mkdir()
    page = cli("logs", log, "--out", out / "table.csv", "--plot", out / "curve.svg", "--traces", out)
    document = cli("logs", log, "--json")
    written = [path.read_text(encoding="utf-8") for path in out.iterdir()]
    assert (page.status, len(written), document.json()["totals"]["auto_compactions"]) == (0, 4, 1)
    assert SECRET not in repr([page, document, written])


@pytest.mark.parametrize(
    "other", [{"trajectory": [1]}, {"info": 1, "messages": 2}, {"id": "trace", "requests": []}, [1, 2]]
)
def test_a_file_that_only_looks_like_a_log_is_skipped_with_a_note(tmp_path, other):
    write_log(tmp_path / "log.json", ATIF)
    write_log(tmp_path / "other.json", other)
    corpus = read_corpus(tmp_path)
    assert len(corpus.rows("requests")) == 2
    assert corpus.skipped["files that are not logs"] + corpus.skipped["files with no requests"] == 1


@pytest.mark.parametrize(
    ("name", "word"),
    [("pi", "assistant"), ("opencode", "assistant"), ("gemini-cli", "gemini"), ("atif", "agent")],
)
def test_a_response_under_a_name_that_we_do_not_know_is_not_lost_in_silence(tmp_path, name, word):
    head, _, tail = lines(*LOGS[name]).rpartition(f':"{word}"'.encode())
    corpus = read_corpus(write_log(tmp_path / "log.json", head, b':"new"', tail))
    assert (len(corpus.rows("requests")), corpus.skipped.total()) == (1, 1)


def test_an_export_that_was_cut_short_is_called_unreadable(tmp_path):
    path = write_log(tmp_path / "log.json", json.dumps(opencode_session(), indent=2).encode()[:-50])
    with pytest.raises(InputError, match="unreadable files: 1"):
        read_corpus(path)
