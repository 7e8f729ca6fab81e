"""`sim calc --away` and `--log`."""

import random
import time

import pytest
from pytest import approx

import sim
from tests.calc.support import calc
from tests.commands import cli
from tests.logs import making as m
from tests.pages import headline, page, shows
from tests.support import SMALL, row, write_trace

# A turn is one request that adds 200 tokens, 100 of them its response, which costs 10,000 millionths of a dollar.
# Input is 10, a write 20 and a read 1. A summary call adds 100 to its input and writes 500, which cost 50,000.
TURNS = {"workload": {"tokens_per_turn": 200, "prompt": 100, "response": 100}}


def away(seconds, changes=(), used=5000, turns=2):
    return sim.calc(SMALL | TURNS, changes, used=used, away=seconds, turns=turns).to_dict()


def millionths(found):
    return {
        name: each["cost_usd"] and round(each["cost_usd"] * 1e6) for name, each in found["choices"].items()
    }


def second_turn(context):
    """It reads the first turn's context and writes 200. Both turns' responses are here too."""
    return context + 200 * 20 + 2 * 10_000


def test_a_break_that_outlasts_the_cache():
    found = away(301)
    assert millionths(found) == {
        "leave": 5000 * 20 + second_turn(5000),
        "compact_before": 5000 + 100 * 10 + 50_000 + 1300 * 20 + second_turn(1300),
        "compact_after": 5100 * 10 + 50_000 + 1300 * 20 + second_turn(1300),
        "clear": 1000 * 20 + second_turn(1000),
    }
    assert found["verdict"] == "compact_before"
    assert [each["forgotten_tokens"] for each in found["choices"].values()] == [0, 4000, 4000, 4000]


def test_a_break_that_the_cache_outlives():
    found = away(300)
    compacting = 5000 + 100 * 10 + 50_000 + 1000 + 300 * 20 + second_turn(1300)
    assert millionths(found) == {
        "leave": 5000 + second_turn(5000),
        "compact_before": compacting,
        "compact_after": compacting,
        "clear": 1000 + second_turn(1000),
    }
    assert found["verdict"] == "leave"


def test_a_small_context_is_left_though_the_cache_expires():
    assert away("1h", used=2000)["verdict"] == "leave"


def test_leaving_pays_for_the_compaction_that_comes_anyway():
    leave = away(301, used=6900)["choices"]["leave"]
    summary = 6900 + 300 * 10 + 50_000
    assert leave["cost_usd"] * 1e6 == approx(6900 * 20 + summary + 1000 + 300 * 20 + 2 * 10_000)
    assert leave["later_compactions"] == 1


def test_a_harness_that_compacts_when_idle_needs_no_help():
    found = away(600, {"policy.idle_compact": {"after": 200, "min_tokens": 4000}})
    assert found["choices"]["leave"] == found["choices"]["compact_before"]
    assert found["verdict"] == "leave"


@pytest.mark.parametrize(
    ("changes", "used"),
    [({"policy.auto_compact": False, "policy.manual_compact": False}, 8400), ({}, 10_001)],
)
def test_clearing_is_the_verdict_only_if_the_work_cannot_go_on(changes, used):
    found = away(600, changes | {"policy.reactive_compact": False}, used)
    assert [name for name, cost in millionths(found).items() if cost] == [found["verdict"]] == ["clear"]


@pytest.mark.parametrize("seconds", [100, 1000])
@pytest.mark.parametrize("choice", ["leave", "compact_before", "compact_after"])
def test_the_simulator_bills_the_same(choice, seconds, play, tmp_path):
    def turns(first, wait=1, compact=0):
        return [
            row(400, turn=first + index // 2, **({} if index else {"wait": wait, "compact": compact}))
            for index in range(4)
        ]

    shared = {"cache.shared": 600}
    so_far = [row(4000), row(response=0)]
    idle = {"after": 1, "min_tokens": 4900} if choice == "compact_before" else "off"
    whole = play([*so_far, *turns(2, seconds, int(choice == "compact_after"))], shared, idle_compact=idle)
    # The calculator counts from now, and the simulator also compacts a session that ends large.
    expected = whole.cost_usd - play(so_far, shared).cost_usd
    trace = write_trace(tmp_path / "turns.csv", turns(1))
    found = away(seconds, {"workload.trace": trace, **shared})
    assert found["choices"][choice]["cost_usd"] == approx(expected)


@pytest.mark.parametrize("choice", ["leave", "compact_before", "compact_after"])
def test_the_simulator_bills_the_same_on_random_lifetimes_pings_and_pauses(choice, play, tmp_path):
    def turns(first, **opening):
        return [row(400, turn=first + index // 2, **({} if index else opening)) for index in range(4)]

    # The calculator takes the last request to have been answered at once, and all of the context to be cached.
    so_far = [row(4000), row(response=0, duration=0.001)]
    trace = write_trace(tmp_path / "turns.csv", turns(1))
    idle = {"after": 1, "min_tokens": 4900} if choice == "compact_before" else "off"
    chance, cases = random.Random(0), set()
    for _ in range(16):
        ttl = chance.choice([300, 1800, 3600, chance.randint(60, 4000)])
        keep_alive = chance.choice(["off", ttl, chance.randint(1, 3 * ttl), chance.randint(1, 8 * ttl)])
        seconds = chance.randint(20, chance.choice([2, 6]) * ttl) + 0.25
        cache = {"cache": {"ttl": ttl, "keep_alive": keep_alive, "shared": chance.choice([0, 600])}}
        after = turns(2, wait=seconds, compact=int(choice == "compact_after"))
        whole = play([*so_far, *after], cache, idle_compact=idle)
        found = away(seconds, cache | {"workload.trace": trace})
        assert found["away"]["pings"] == whole.pings, (cache, seconds)
        expected = whole.cost_usd - play(so_far, cache).cost_usd
        assert found["choices"][choice]["cost_usd"] == approx(expected), (cache, seconds)
        cases.add((whole.pings > 0, found["away"]["cache_survives"]))
    assert len(cases) == 4


def test_pings_keep_the_cache_and_are_paid_for():
    # Four pings of 5,000 tokens, at 270 to 1,080 seconds. A session that is cleared gets none.
    found = millionths(away("20m", {"cache.keep_alive": "1h"}))
    assert found["leave"] == 4 * 5000 + 5000 + second_turn(5000)
    assert found["clear"] == 1000 * 20 + second_turn(1000)


def test_pings_that_were_already_sent_are_not_paid_again(tmp_path):
    # The hour's cache was renewed at 54 minutes, and is again at 108.
    log = live(tmp_path / "a.jsonl", 70 * 60)
    found = calc("--log", log, "--away", "45m", "--turns", "1", "--set", "cache.keep_alive=3h")
    assert found["choices"]["leave"]["cost_usd"] == approx((2 * 100_100 * 0.5 + 100 * 25) / 1e6)


def test_a_tail_that_is_a_share_is_a_share_of_the_present_history():
    # Half of 2,000 tokens, less half a round of 200, on top of the base and the summary.
    found = away(301, {"policy.summary.keep_share": 0.5}, used=3000)["choices"]["compact_before"]
    assert (found["resumes_at"], found["forgotten_tokens"]) == (1000 + 300 + 900, 1100)


@pytest.mark.parametrize(
    ("model", "more", "is_assumed"),
    [("gemini-2.5-pro", [], True), ("gemini-2.5-pro", ["cache.ttl=5m"], False), ("gpt-5.6", [], False)],
)
def test_a_lifetime_that_nobody_gave_is_called_assumed(model, more, is_assumed):
    found = sim.calc(None, [f"model={model}", *more], used="100K", away="10m").to_dict()
    assert any("cache.ttl" in said for said in found["assumptions"]) == is_assumed


def test_a_compaction_pays_for_its_rework():
    # Two requests of 100 tokens each, which read 1,300 and 1,400. The work then starts from 1,500.
    found = millionths(away(301, {"workload.rework": 2}))
    rework = 1300 + 1400 + 2 * 10_000
    assert found["compact_before"] == 5000 + 100 * 10 + 50_000 + rework + 1500 * 20 + second_turn(1500)
    assert found["leave"] == 5000 * 20 + second_turn(5000)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], ("claude-code", 12_000, 5)),
        (["--set", "workload.rework=0", "--preset", "reference"], ("reference", 40_000, 0)),
    ],
)
def test_a_session_that_no_scenario_describes_is_taken_to_be_real(flags, expected):
    found = calc("--used", "310K", "--away", "75m", *flags)
    assert (found["preset"], found["residual"], found["rework"]) == expected


def test_the_page_gives_the_cost_of_the_verdict_and_what_clearing_forgets():
    result = sim.calc(used="310K", away="75m")
    document = result.to_dict()
    assert document["verdict"] == "compact_before"
    assert shows(headline(result), document["choices"]["compact_before"]["cost_usd"])
    assert shows(page(result), 310_000 - 19_000)


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--away", "75m"], "needs the context now"),
        (["--away", "lunch", "--used", "50K"], "--away: expected a duration"),
        (["--away", "1h", "--used", "50K", "--turns", "0"], "--turns"),
        (["--turns", "2"], "needs --away"),
        (["--away", "1h", "--used", "50K", "--set", "model=my-llama"], "No price is known"),
        (["--log", "missing.jsonl"], "missing.jsonl"),
        (["workday", "--log", "missing.jsonl"], "give only one"),
    ],
)
def test_bad_flags(flags, said):
    done = cli("calc", *flags)
    assert (done.status, said in done.err) == (2, True)


def live(path, ago, *more):
    """Three turns that reach 100K, the last on another model and with a cache of an hour."""
    last = time.time() - m.START.timestamp() - ago
    return m.write_log(
        path,
        *m.session(path.stem, [20_000, 60_000], start=last - 120, model="claude-sonnet-4-6", text=""),
        m.prompt(last, ""),
        m.response(
            f"{path.stem}-last", last + 5, m.usage(write=40_000, hour=40_000, read=60_000, output=100)
        ),
        *(each(last) for each in more),
        b'{"type":"assistant","message":{"id":"half',
    )


def test_a_live_log_gives_the_present_state(tmp_path):
    done = cli("calc", "--log", live(tmp_path / "a.jsonl", 600), "--away", "45m", "--turns", "1", "--json")
    found = done.json()
    assert (found["used_tokens"], found["base"], found["costs"]["model"]) == (100_100, 20_000, m.OPUS)
    assert found["per_turn"] == approx(80_100 / 3)
    assert (found["away"]["cache_ttl"], found["away"]["cache_survives"]) == (3600, True)
    assert found["choices"]["leave"]["cost_usd"] == approx((100_100 * 0.5 + 100 * 25) / 1e6)
    assert done.err == ""


def test_a_whole_line_that_is_bad_is_reported(tmp_path):
    log = m.write_log(tmp_path / "a.jsonl", *m.session("a", [20_000]), b'{"type":"assistant",}\n')
    assert "bad lines" in cli("calc", "--log", log).err  # its key in `skipped`


def test_the_time_since_the_last_request_counts_against_the_cache(tmp_path):
    found = calc("--log", live(tmp_path / "a.jsonl", 1200), "--away", "45m", "--turns", "1")
    assert found["choices"]["leave"]["cost_usd"] == approx((100_100 * 10 + 100 * 25) / 1e6)


def test_a_log_that_has_just_compacted_holds_only_the_residual(tmp_path):
    log = live(tmp_path / "a.jsonl", 600, lambda last: m.boundary(last + 60, "manual"))
    assert calc("--log", log)["used_tokens"] == 20_000 + 12_000


def test_of_a_folder_the_latest_session_is_taken_and_flags_go_over_it(tmp_path):
    live(tmp_path / "a.jsonl", 600)
    m.write_log(tmp_path / "b.jsonl", *m.session("b", [30_000] * 9))
    found = calc("--log", tmp_path, "--per-turn", "5K", "--base", "10K")
    assert (found["used_tokens"], found["per_turn"]) == (90_100, 5000)
