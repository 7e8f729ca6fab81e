"""What a reader of Claude Code's logs meets, numbered as in the README of the shared logs."""

import pytest

from sim.logs.gathering import read_corpus
from sim.logs.rebuild import added_after, output_of
from tests.commands import cli
from tests.logs.making import (
    boundary,
    lines,
    progress,
    prompt,
    record,
    response,
    result,
    session,
    summary,
    usage,
    write_log,
)


@pytest.fixture
def read(tmp_path):
    """What `sim logs --json` makes of these records, and of any other file in `tmp_path`."""

    def read(*records):
        write_log(tmp_path / "log.jsonl", *records)
        return cli("logs", tmp_path, "--json").json()

    return read


def tokens(side):
    return [side[f"{kind}_tokens"] for kind in ("input", "cache_write", "cache_read", "output")]


def test_1_a_response_on_several_lines_is_billed_once_at_its_largest_output(read):
    found = read(
        prompt(),
        response("a", 1, usage(3, 1000, 0, 2)),
        response("b", 2, usage(5, 200, 1000, 70)),
        response("a", 3, usage(3, 1000, 0, 400)),
        response("b", 4, usage(5, 200, 1000, 1)),
    )
    assert found["totals"]["requests"] == 2
    assert tokens(found["totals"]) == [8, 1200, 1000, 470]


@pytest.mark.parametrize(("version", "first_response"), [("2.1.56", 1000), ("2.1.57", 7)])
def test_2_growth_comes_from_the_context_and_a_placeholder_from_the_length(tmp_path, version, first_response):
    log = write_log(
        tmp_path / "log.jsonl",
        prompt(version=version),
        response("a", 1, usage(10, 19_990, 0, 7), text="x" * 3498),  # 3,500 bytes in quotes, at 3.5 a token
        result(2),
        response("b", 3, usage(10, 5000, 19_990, 7)),
    )
    (logged,) = read_corpus(log).sessions
    assert added_after(logged)[0] == 5000
    assert output_of(logged, logged.requests)[0] == first_response


def test_3_several_iterations_are_all_billed_but_the_context_is_the_last_message(read):
    calls = [
        usage(1, 1000, 50_000, 10, type="message"),
        usage(2, 2000, 51_000, 20, hour=2000, type="message"),
        usage(70_000, 0, 0, 500, type="advisor_message"),
    ]
    totals = read(prompt(), response("a", 1, usage(3, 3000, 101_000, 30, iterations=calls)))["totals"]
    assert tokens(totals) == [3, 3000, 101_000, 30]
    assert totals["peak_context"] == 53_002
    assert totals["cost_usd"] == pytest.approx(
        (3 * 5 + 1000 * 6.25 + 2000 * 10 + 101_000 * 0.5 + 30 * 25) / 1e6
    )


def calling_an_agent(*during, **outcome):
    return [
        prompt(),
        response("main", 1, usage(0, 20_000, 0, 100), tool="Task"),
        *during,
        result(9, toolUseResult=outcome),
    ]


@pytest.mark.parametrize("place", ["progress", "same file", "own file", "progress and own file"])
def test_4_subagents_are_billed_apart_and_once(read, tmp_path, place):
    used = usage(1, 90_000, 0, 400)
    own = [prompt(2, isSidechain=True), response("sub", 3, used, isSidechain=True, agentId="a1")]
    if "own file" in place:
        write_log(tmp_path / "log" / "subagents" / "agent-a1.jsonl", *own)
    during = {
        "progress": [progress(own[0]), progress(own[1]), progress(own[1])],
        "same file": own,
        "own file": [],
        "progress and own file": [progress(response("sub", 3, usage(1, 90_000, 0, 2)))],
    }[place]
    found = read(*calling_an_agent(*during, agentId="a1", usage=used))
    totals, agents = found["totals"], found["subagents"]
    assert [totals[name] for name in ("sessions", "requests", "turns", "peak_context")] == [1, 1, 1, 20_000]
    assert tokens(agents) == [1, 90_000, 0, 400]
    assert agents["cost_usd"] == pytest.approx((5 + 90_000 * 6.25 + 400 * 25) / 1e6)
    assert agents["last_requests_only"]["requests"] == 0


def test_4_a_subagent_known_only_by_its_result_is_shown_apart(read):
    found = read(*calling_an_agent(agentId="a1", usage=usage(1, 2, 30_000, 4)))
    assert tokens(found["totals"]) == [0, 20_000, 0, 100]
    assert found["subagents"]["requests"] == 0
    assert tokens(found["subagents"]["last_requests_only"]) == [1, 2, 30_000, 4]


@pytest.mark.parametrize(
    "outcome", [{"usage": "ls [-l]"}, {"usage": {"credits": 3}}, "Error", [1], 7, True, None]
)
def test_4_another_tools_result_is_neither_a_subagent_nor_a_bad_line(read, outcome):
    found = read(*calling_an_agent(), result(10, toolUseResult=outcome))
    assert (found["subagents"]["last_requests_only"]["requests"], found["skipped"]) == (0, {})


def test_4_files_of_subagents_alone_are_no_sessions(read):
    found = read(response("sub", 3, usage(1, 2, 3, 4), isSidechain=True))
    assert (found["sessions"], found["totals"]["requests"], found["subagents"]["requests"]) == ([], 0, 1)


@pytest.mark.parametrize("sign", [{"model": "<synthetic>"}, {"isApiErrorMessage": True}])
def test_5_made_up_responses_are_not_requests(read, sign):
    made_up = response("error", 70, usage(5, 5, 5, 5), **sign)
    found = read(*session("a", [20_000]), prompt(60), made_up, {**made_up, "isSidechain": True})
    assert (found["totals"]["requests"], found["totals"]["turns"], found["subagents"]["requests"]) == (
        1,
        1,
        0,
    )


def as_blocks(text):
    return [{"type": "text", "text": text}]


def turns_with(read, *between):
    return read(*session("a", [20_000]), *between, response("b", 60, usage(read=21_000)))["totals"]["turns"]


@pytest.mark.parametrize("form", [str, as_blocks])
@pytest.mark.parametrize(
    ("text", "fields", "turns"),
    [
        ("and now the tests", {}, 2),
        ("<command-name>/review</command-name>", {}, 2),
        ("a skill's text", {"isMeta": True}, 1),
        ("This session is being continued", {"isCompactSummary": True}, 1),
        ("<local-command-stdout>ok</local-command-stdout>", {}, 1),
        ("<bash-input>ls</bash-input>", {}, 1),
        ("[Request interrupted by user]", {}, 1),
        ("<task-notification>done</task-notification>", {}, 1),
    ],
)
def test_6_only_a_persons_prompt_starts_a_turn(read, form, text, fields, turns):
    assert turns_with(read, prompt(30, form(text), **fields)) == turns


@pytest.mark.parametrize(
    ("between", "turns"),
    [
        ([result(30)], 1),
        ([prompt(30), prompt(31)], 2),
        ([prompt(30, "<command-name>/cost</command-name>"), prompt(31, "<local-command-stdout>$1")], 1),
        ([prompt(30, [{"type": "image", "source": {"data": "AAAA"}}])], 2),
    ],
    ids=["a result", "prompts in a row", "a local command", "a picture"],
)
def test_6_turns(read, between, turns):
    assert turns_with(read, *between) == turns


@pytest.mark.parametrize(("parent", "base"), [(None, 19_900), ("elsewhere", None)])
def test_7_a_file_that_starts_midway_has_no_base(read, parent, base):
    # The prompt's 350 bytes are 100 tokens.
    found = read(prompt(0, "x" * 350, parentUuid=parent), response("a", 1, usage(write=20_000)))
    assert found["sessions"][0]["base"] == base


@pytest.mark.parametrize("name", ["earlier.jsonl", "parent.jsonl"])
def test_7_a_resumed_session_counts_its_parents_requests_once(read, tmp_path, name):
    parent = [*session("a", [20_000, 160_000]), boundary(100), *session("b", [30_000], start=200)]
    write_log(tmp_path / name, *parent)
    found = read(*parent, *session("c", [35_000], start=300))
    totals = found["totals"]
    assert [totals[name] for name in ("sessions", "requests", "turns", "auto_compactions")] == [1, 4, 4, 1]
    assert found["repeated_requests"] == 3
    assert tokens(totals) == [0, 225_000, 20_000, 400]


def test_7_two_branches_of_a_session_keep_their_own_requests(read, tmp_path):
    common = session("a", [20_000, 30_000])
    write_log(tmp_path / "branch.jsonl", *common, *session("b", [40_000], start=200))
    branch, longer = read(*common, *session("c", [50_000, 60_000], start=200))["sessions"]
    assert (branch["requests"], branch["base"], longer["requests"]) == (1, None, 4)


def test_7_history_written_out_again_in_one_file_counts_once(tmp_path):
    history = [*session("a", [160_000]), boundary(100), *session("b", [30_000], start=200)]
    log = write_log(tmp_path / "log.jsonl", *history, *history, *session("c", [35_000], start=300))
    (logged,) = read_corpus(log).sessions
    assert (logged.requests["compaction"].tolist(), len(logged.compactions)) == ([0, 1, 0], 1)


def test_8_times_that_step_back_keep_the_order_of_the_file(read, tmp_path):
    totals = read(
        *session("a", [100_000], start=1000),
        boundary(1200, "manual"),
        summary(1200),
        prompt(1100, "<command-name>/compact</command-name>"),
        prompt(1201, "<local-command-stdout>Compacted</local-command-stdout>"),
        *session("b", [30_000], start=500),
    )["totals"]
    assert [totals[name] for name in ("turns", "manual_compactions", "auto_compactions")] == [2, 1, 0]
    assert read_corpus(tmp_path).sessions[0].requests["context"].tolist() == [100_000, 30_000]


def test_9_bad_and_half_written_lines_are_skipped_and_glued_ones_are_read(read):
    glued = lines(response("glued", 30, usage(write=99_000)))
    found = read(
        *session("a", [20_000]), b"xxxx\n", glued[:-1] + glued, *session("b", [25_000], start=60), glued[:200]
    )
    assert (found["totals"]["requests"], found["totals"]["peak_context"]) == (3, 99_000)
    assert found["skipped"] == {"bad lines": 2}


def test_10_the_residual_is_the_next_context_and_not_post_tokens(read):
    found = read(
        *session("a", [20_100, 166_000], text="x" * 350),
        boundary(100, postTokens=4000),
        summary(100),
        response("b", 110, usage(write=33_000)),
    )
    assert found["sizes"]["residual"]["mean"] == 33_000 - 20_000
    totals = found["totals"]
    assert [totals[name] for name in ("requests", "turns", "auto_compactions", "cache_misses")] == [
        3,
        2,
        1,
        0,
    ]


def test_11_a_drop_with_no_boundary_is_no_compaction_and_no_negative_turn(read):
    found = read(
        *session("a", [50_000, 80_000]),
        record("system", 100, subtype="microcompact_boundary"),
        *session("b", [60_000, 40_000], start=120, text=""),
    )
    assert (found["totals"]["auto_compactions"], found["sizes"]["residual"], found["skipped"]) == (
        0,
        None,
        {},
    )
    # The turns add 30K, nothing, nothing, and the last response's 100.
    assert found["sizes"]["turn"] == pytest.approx({"mean": 7525, "median": 50, "p90": 100 + 0.7 * 29_900})


@pytest.mark.parametrize(("hour", "writes"), [(0, 0.625), (100_000, 1.0), (40_000, 0.375 + 0.4)])
def test_12_writes_are_priced_by_their_lifetime(read, hour, writes):
    found = read(prompt(), response("a", 1, usage(2000, 100_000, 50_000, 4000, hour=hour)))
    assert found["totals"]["cost_usd"] == pytest.approx(0.01 + writes + 0.025 + 0.1)


def test_12_unknown_records_are_counted_and_the_usual_ones_are_not(read):
    found = read({"type": "new"}, {"type": "summary"}, *session("a", [20_000]), record("newer", 9))
    assert (found["totals"]["requests"], found["skipped"]) == (1, {"unknown records": 2})


@pytest.mark.parametrize(
    ("wait", "hour", "read_back", "expected"),
    [
        (290, 0, 50_000, [0, 0]),
        (290, 0, 0, [0, 1]),
        (310, 0, 0, [1, 0]),
        (310, 1, 0, [0, 1]),
        (3700, 1, 0, [1, 0]),
    ],
)
def test_a_miss_is_a_cold_return_only_once_the_cache_has_expired(read, wait, hour, read_back, expected):
    totals = read(
        prompt(),
        response("a", 1, usage(write=50_000, hour=50_000 * hour)),
        prompt(wait),
        response("b", wait + 1, usage(0, 51_000 - read_back, read_back, hour=(51_000 - read_back) * hour)),
    )["totals"]
    assert [totals["cold_returns"], totals["cache_misses"]] == expected
