"""A session of Claude Code as a tree of threads, with its side calls and its limit hits."""

import pytest

import sim
from sim.logs.gathering import read_corpus
from sim.logs.given_prices import read_prices
from sim.logs.records import LimitHit
from tests.commands import cli
from tests.logs.making import (
    START,
    boundary,
    progress,
    prompt,
    response,
    result,
    session,
    usage,
    write_log,
)
from tests.pages import headline, shows

NOON = START.timestamp()


def of(name, records):
    return [each | {"sessionId": name} for each in records]


def subagent(name, parent, records):
    return [each | {"isSidechain": True, "agentId": name} for each in of(parent, records)]


@pytest.fixture
def family(tmp_path):
    """Session `p` has a subagent that compacts, one that it only relays, and a summary call. `lost` has no parent."""
    long = [*session("s", [150_000, 160_000], start=10), boundary(100), *session("t", [30_000], start=110)]
    relayed = [progress(each, "short") for each in session("r", [9000], start=7)]
    write_log(tmp_path / "p.jsonl", *of("p", [*session("p", [20_000]), *relayed, progress(long[1], "long")]))
    write_log(tmp_path / "q.jsonl", *of("q", session("q", [20_000, 21_000])))
    write_log(tmp_path / "p/subagents/agent-long.jsonl", *subagent("long", "p", long))
    write_log(tmp_path / "agent-lost.jsonl", *subagent("lost", "gone", session("l", [5000])))
    call = [prompt(200), response("call", 260, usage(0, 2000, 160_000, 5000))]
    write_log(tmp_path / "p/subagents/agent-acompact-1.jsonl", *subagent("acompact-1", "p", call))
    return tmp_path


def test_each_subagent_is_a_thread_of_its_own(family):
    corpus = read_corpus(family)
    p, q = corpus.sessions
    assert [child.requests["context"].tolist() for child in p.children] == [
        [9000],
        [150_000, 160_000, 30_000],
    ]
    assert [each.tokens_before for each in p.children[1].compactions] == [167_000]
    assert (p.compactions, q.children, [each.peak_context for each in corpus.orphans]) == ([], [], [5000])
    assert [each.is_subagent for each in corpus.threads] == [False, True, True, False, True]


def test_a_summary_call_is_no_subagent(family):
    assert read_corpus(family).sessions[0].side_calls["context"].tolist() == [162_000]
    found = cli("logs", family, "--json").json()
    assert [found["subagents"][name] for name in ("threads", "requests", "compactions")] == [3, 5, 1]
    cost = (2000 * 6.25 + 160_000 * 0.5 + 5000 * 25) / 1e6
    assert found["side_calls"]["summaries"]["cost_usd"] == pytest.approx(cost)
    alone = cli("logs", family / "p/subagents/agent-acompact-1.jsonl")
    assert shows(alone.out, cost)


def test_the_headline_gives_the_whole_cost(family):
    # 247K written, 330K read and 5,800 of output
    assert shows(headline(sim.logs(family)), 1.85)


def test_other_prices_reach_every_thread(family):
    corpus = read_corpus(family).priced(read_prices({"multiplier": 2}))
    assert corpus.billed()["output_price"].tolist() == [50] * 9
    assert corpus.sessions[0].children[1].requests["context"].tolist() == [150_000, 160_000, 30_000]


def test_an_advisor_is_billed_once_at_its_own_model(tmp_path):
    own = usage(0, 1000, 9000, 50, type="message")
    asked = usage(10_000, 0, 0, 2000, type="advisor_message", model="claude-opus-4-6")
    line = response(
        "a", 5, usage(0, 2000, 18_000, 100, iterations=[own, asked, own]), model="claude-sonnet-4-6"
    )
    write_log(tmp_path / "log.jsonl", prompt(), line, line | {"uuid": "next"})
    found = cli("logs", tmp_path, "--json").json()
    assert found["side_calls"]["advisors"]["cost_usd"] == pytest.approx((10_000 * 5 + 2000 * 25) / 1e6)
    assert found["cost_usd"] == pytest.approx(0.1 + (2000 * 3.75 + 18_000 * 0.3 + 100 * 15) / 1e6)


def test_history_that_is_written_again_changes_nothing(tmp_path):
    history = [prompt(0), response("a", 5, usage(0, 20_000, 0, 100), tool="Read"), result(6, "x" * 700)]
    later = [response("b", 9, usage(0, 1000, 20_000, 100))]
    once = read_corpus(write_log(tmp_path / "once.jsonl", *history, *later))
    twice = read_corpus(write_log(tmp_path / "twice.jsonl", *history, *history, *later))
    assert twice.billed().tolist() == once.billed().tolist()


def refusal(text, **fields):
    return response("no", 60, usage(), model="<synthetic>", text=text, isApiErrorMessage=True, **fields)


def quota(kind, status="rejected"):
    return {"quotaLimits": {"status": status, "resetsAt": NOON + 99, "rateLimitType": kind}}


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (refusal("Sorry", **quota("seven_day")), ("seven_day", NOON + 99)),
        (refusal("Sorry", **quota("my secret")), ("unknown", NOON + 99)),
        (refusal("You've hit your session limit · resets 1pm (UTC)"), ("five_hour", NOON + 3600)),
        (refusal("You've hit your limit · resets 1:30pm (Europe/Paris)"), ("unknown", NOON + 23.5 * 3600)),
        (refusal("You've hit your weekly limit · resets 1pm (No/Where)"), ("seven_day", 0)),
        (refusal("You've hit your Opus limit"), ("seven_day_opus", 0)),
        (refusal("Claude AI usage limit reached|1798290000"), ("unknown", 1798290000)),
        (refusal("Server is limiting requests (not your usage limit)", **quota("five_hour")), None),
        (refusal("API Error: Rate limit reached", error="rate_limit", **quota("five_hour", "allowed")), None),
        (refusal("Context limit reached"), None),
        (response("said", 60, usage(1), text="You've hit your limit"), None),
    ],
)
@pytest.mark.filterwarnings("ignore:skipped files with no requests")
def test_limit_hits_count_once_even_in_a_file_with_no_request(tmp_path, error, expected):
    write_log(tmp_path / "work.jsonl", *session("a", [20_000]))
    for name in ("refused", "resumed"):
        write_log(tmp_path / f"{name}.jsonl", prompt(59), error)
    assert read_corpus(tmp_path).limit_hits == ([LimitHit(NOON + 60, *expected)] if expected else [])


def test_a_compaction_whose_call_is_logged_leaves_no_gap_in_the_bill(tmp_path):
    write_log(
        tmp_path / "p.jsonl",
        *of("p", [*session("a", [160_000]), boundary(70), *session("b", [30_000], start=80)]),
    )
    assert sim.logs(tmp_path).to_dict()["cost_is_lower_bound"]
    call = [prompt(10), response("call", 60, usage(0, 2000, 160_000, 5000))]
    write_log(tmp_path / "p/subagents/agent-acompact-1.jsonl", *subagent("acompact-1", "p", call))
    assert not sim.logs(tmp_path).to_dict()["cost_is_lower_bound"]
