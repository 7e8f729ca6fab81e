"""Replaying the cache as the logs show it: its lifetime, pings, rewritten turns and each model's own."""

import random

import pytest
from pytest import approx

import sim
from tests.logs import made_up
from tests.logs.making import (
    OPUS,
    START,
    codex_compaction,
    codex_count,
    codex_prompt,
    codex_start,
    prompt,
    response,
    stamp,
    usage,
    write_log,
)

ENGINES = pytest.mark.parametrize("engine", ["simpy", "fast"])
HAIKU = "claude-haiku-4-5"
GPT = "gpt-5.4"
"""Dollars a million: input 2.5, read 0.25."""


def steady(pauses, lifetime, start=0):
    """The time, context and read of requests that add 10K each, on a cache that lasts exactly so long."""
    requests = [(start, 20_000, 0)]
    for pause in pauses:
        at, context, _ = requests[-1]
        requests.append((at + pause, context + 10_000, context if pause <= lifetime else 0))
    return requests


def pi_log(path, requests, provider="anthropic", model=OPUS, pings=(), *, writes=True):
    """Each request is a turn. A ping is its time and what it read."""

    def message(at, ended, **fields):
        fields["timestamp"] = round((START.timestamp() + at) * 1000)
        return ended, {"type": "message", "timestamp": stamp(ended), "message": fields}

    served, entries = {"provider": provider, "model": model}, []
    for at, context, read in requests:
        used = {"cacheWrite" if writes else "input": context - read, "cacheRead": read, "output": 100}
        entries += [message(at, at, role="user", content="go")]
        entries += [message(at, at + 5, role="assistant", usage=used, **served)]
    for at, read in pings:
        ping = {"kind": "cache_warm", "usage": {"cacheRead": read}, **served}
        entries.append((at, {"type": "usage", "timestamp": stamp(at), **ping}))
    header = {"type": "session", "version": 3, "id": path.stem, "timestamp": stamp(0), "cwd": "/p"}
    return write_log(path, header, *(entry for _, entry in sorted(entries, key=lambda pair: pair[0])))


def codex_log(path, requests):
    """A request is its time, context and read, and whether it opens a turn. None is a compaction."""
    records, total = codex_start(path.stem, GPT), (0, 0, 0)
    for before, request in zip([None, *requests], requests, strict=False):
        if request is None:
            records += codex_compaction(before[0] + 6)
            continue
        at, context, read, opens_turn = request
        total = (total[0] + context, total[1] + read, total[2] + 100)
        records += [codex_prompt(at)] * opens_turn + [codex_count(at + 5, (context, read, 100), total)]
    return write_log(path, *records)


def claude_log(path, *requests):
    """Each request is a turn: its time, its model and its usage."""
    records = []
    for at, model, used in requests:
        records += [prompt(at), response(f"{path.stem}-{at}", at + 5, used, model=model)]
    return write_log(path, *records)


def lifetimes(found):
    return {session["setup"]["provider"]: session["setup"]["ttl"] for session in found["sessions"]}


def assert_as_recorded(found):
    assert found["simulated"] == approx(found["recorded"], rel=1e-4)
    assert (found["bill_error"], found["error"]["bill"]) == approx((0, 0), abs=1e-4)


@pytest.mark.parametrize("seed", range(8))
def test_any_lifetime_is_learnt_and_billed_as_it_was(tmp_path, seed):
    draw = random.Random(seed)
    provider, model, lifetime = [
        ("anthropic", OPUS, 300),
        ("anthropic", OPUS, 1200),  # longer than was paid for
        ("github-copilot", OPUS, 900),
        ("openai", GPT, 420),
        ("openai", GPT, 7200),
        ("openai", "gpt-5.6-sol", 1800),
        ("google", "gemini-2.5-pro", 120),
        ("google", "gemini-2.5-pro", 2700),
    ][seed]
    for number in range(3):
        pauses = [round(lifetime * draw.choice([0.1, 0.5, 0.95, 1.1, 3])) for _ in range(11)]
        requests = steady(pauses, lifetime, start=number * 500_000)
        pi_log(tmp_path / f"{number}.jsonl", requests, provider, model, writes=seed in (0, 1, 5))
    found = sim.replay(tmp_path).to_dict()
    assert 0.95 * lifetime <= lifetimes(found)[provider] < 1.1 * lifetime
    assert_as_recorded(found)


@pytest.mark.parametrize(("model", "documented"), [(OPUS, 300), ("gpt-5.6-sol", 1800)])
def test_silent_logs_leave_the_documented_lifetime(tmp_path, model, documented):
    found = sim.replay(pi_log(tmp_path / "a.jsonl", steady([30, 40, 90_000], 100), "some", model)).to_dict()
    assert lifetimes(found) == {"some": documented}


def test_each_provider_has_its_own_lifetime_which_all_its_sessions_share(tmp_path):
    pauses = [30, 500, 700, 800, 1000, 3000, 4000]
    pi_log(tmp_path / "a.jsonl", steady(pauses, 600), "azure", GPT)
    pi_log(tmp_path / "b.jsonl", steady(pauses, 3600, start=50_000), "openai", GPT)
    pi_log(tmp_path / "silent.jsonl", steady([30], 600, start=99_000), "azure", GPT)
    setups = [session["setup"] for session in sim.replay(tmp_path).to_dict()["sessions"]]
    assert sorted((each["provider"], each["ttl"]) for each in setups) == [
        ("azure", 600),
        ("azure", 600),
        ("openai", 3600),
    ]


def test_a_lifetime_that_was_paid_for_stands_against_a_few_late_hits(tmp_path):
    found = sim.replay(pi_log(tmp_path / "a.jsonl", steady([310, 320, 330, 340, 600], 3600))).to_dict()
    assert lifetimes(found) == {"anthropic": 300}


def test_a_fit_and_the_calculator_get_the_learnt_lifetime(tmp_path):
    log = pi_log(tmp_path / "a.jsonl", steady([3000] * 8, 3600), "google", "gemini-2.5-pro", writes=False)
    assert sim.fit(log, splits=0).scenario.cache.ttl == sim.calc(log=log).scenario.cache.ttl == 3600


@ENGINES
def test_logged_pings_renew_the_cache_and_are_billed(tmp_path, engine):
    # No pings in the first pause; two that bridge the second; one, in vain, in the third; and one at the end.
    requests = [(0, 20_000, 0), (600, 30_000, 0), (1200, 40_000, 30_000), (3000, 50_000, 0)]
    pings = [(870, 30_000), (1140, 30_000), (1470, 40_000), (3270, 50_000)]
    log = pi_log(tmp_path / "a.jsonl", requests, pings=pings)
    found = sim.replay(log, engine=engine).to_dict()
    assert_as_recorded(found)
    assert found["outcome"]["cost_usd"] == approx((110_000 * 6.25 + 180_000 * 0.5 + 400 * 25) / 1e6)
    # Without those between requests, 100K less is read by pings, and 30K is written that was read.
    without = sim.replay(log, {"cache.keep_alive": "off"}, engine=engine).to_dict()
    assert without["differences"]["cost_usd"]["mean"] == approx((30_000 * 5.75 - 100_000 * 0.5) / 1e6)


def rewriting(turns):
    """Turns of two requests, 10K apart. The next opens 3K lower, and reads up to where the last one opened."""
    requests = []
    for turn in range(turns):
        opens = 20_000 + 7000 * turn
        requests += [(100 * turn, opens, (opens - 7000) * (turn > 0), True)]
        requests += [(100 * turn + 20, opens + 10_000, opens, False)]
    return requests


@ENGINES
def test_stripped_thinking_spoils_only_the_last_turn(tmp_path, engine):
    assert_as_recorded(sim.replay(codex_log(tmp_path / "a.jsonl", rewriting(8)), engine=engine).to_dict())


def test_it_spoils_as_much_under_a_smaller_window(tmp_path):
    log = codex_log(tmp_path / "a.jsonl", rewriting(20))
    found = sim.replay(log, {"window": "120K", "workload.rework": 0}).to_dict()["simulated"]
    # 20K at first, 10K in each turn and 7K between turns. A compaction adds no more than the 5K + 8K that it leaves.
    assert found["compactions"] == 1
    assert found["input_tokens"] == approx(20_000 + 20 * 10_000 + 19 * 7000 + 13_000, abs=10_000)


def test_a_harness_that_compacts_short_of_its_line_is_replayed_so(tmp_path):
    # Its window's line is 244,800. The last call before a compaction is the one for the summary.
    requests = [(0, 20_000, 0, True), (20, 230_000, 20_000, False), (40, 231_000, 230_000, False)]
    requests += [None, (99, 25_000, 0, True)]
    found = sim.replay(codex_log(tmp_path / "a.jsonl", requests), engine="simpy").to_dict()
    assert (found["simulated"]["compactions"], found["sessions"][0]["setup"]["window"]) == (1, 272_000)


@ENGINES
def test_each_model_has_its_own_base_and_finds_its_own_cache(tmp_path, engine):
    # The history grows by 1K a request, and Haiku's base is 10K larger.
    log = claude_log(
        tmp_path / "a.jsonl",
        (0, OPUS, usage(write=40_000)),
        (20, HAIKU, usage(write=51_000)),
        (40, OPUS, usage(write=2000, read=40_000)),
        (60, HAIKU, usage(write=2000, read=51_000)),
        (80, OPUS, usage(write=2000, read=42_000)),
    )
    found = sim.replay(log, engine=engine).to_dict()
    assert_as_recorded(found)
    assert found["outcome"]["lost_tokens"] == 0


@ENGINES
def test_a_cache_expires_while_another_model_is_in_use(tmp_path, engine):
    log = claude_log(
        tmp_path / "a.jsonl",
        (0, OPUS, usage(write=20_000)),
        (200, HAIKU, usage(write=30_000)),
        (400, OPUS, usage(write=40_000)),
    )
    assert sim.replay(log, engine=engine).to_dict()["simulated"]["cache_read_tokens"] == 0


@pytest.mark.parametrize(("provider", "window"), [("openai", 272_000), ("azure", 1_050_000)])
def test_the_provider_decides_the_window_as_it_does_for_the_calculator(tmp_path, provider, window):
    (session,) = sim.replay(pi_log(tmp_path / "a.jsonl", steady([30], 300), provider, GPT)).to_dict()[
        "sessions"
    ]
    calculated = sim.calc(overrides={"model": f"{provider}/{GPT}"}, preset="pi").scenario
    assert session["setup"]["window"] == calculated.window == window


@pytest.mark.parametrize("harness", made_up.FORMATS)
@pytest.mark.parametrize("seed", range(3))
def test_made_up_logs_of_every_format_are_replayed_as_they_were_billed(tmp_path, harness, seed):
    made_up.write_logs(tmp_path, harness, seed, sessions=2)
    found = sim.replay(tmp_path).to_dict()
    assert (found["bill_error"], found["error"]["bill"]) == approx((0, 0), abs=0.05)


def test_a_limit_on_input_draws_the_line_as_it_does_for_the_calculator(tmp_path):
    offer = next(offer for offer in made_up.OFFERS["opencode"] if offer.model == "gpt-5.3-codex")
    made_up.write_logs(tmp_path, "opencode", 0, sessions=1, offer=offer, growth=0.3)
    assert sim.calc(log=tmp_path).to_dict()["thresholds"]["auto_compact"] == offer.line


def test_a_miss_after_a_compaction_says_nothing_of_the_lifetime(tmp_path):
    # Each compaction is followed by a cold request two minutes later. Only the pause of 50 minutes tells.
    requests = [(0, 20_000, 0, True), (3000, 90_000, 20_000, True)]
    for at in range(3120, 4000, 120):
        requests += [None, (at, 90_000, 0, True)]
    (session,) = sim.replay(codex_log(tmp_path / "a.jsonl", requests), engine="simpy").to_dict()["sessions"]
    assert session["setup"]["ttl"] >= 3000


def test_a_period_leaves_out_the_pings_that_are_outside_it(tmp_path):
    log = pi_log(tmp_path / "a.jsonl", steady([600], 900), pings=[(270, 20_000), (540, 20_000)])
    pings = sim.logs(log, until="2026-06-01T12:05").to_dict()["side_calls"]["pings"]
    assert pings["cost_usd"] == approx(20_000 * 0.5 / 1e6)


def test_pings_are_among_the_causes_of_the_bill(tmp_path):
    log = pi_log(tmp_path / "a.jsonl", steady([600], 900), pings=[(270, 20_000), (540, 20_000)])
    advice = sim.advise(log, engine="simpy").to_dict()
    assert advice["spending"]["cold_returns"]["mean"] * advice["days"] / 30 == approx(2 * 20_000 * 0.5 / 1e6)
