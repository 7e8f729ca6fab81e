"""The checks that a replay must pass before it offers a saving."""

import pytest
from pytest import approx

import sim
from sim.logs import lifetimes
from sim.results.checks.bills import check_replay
from tests.logs.making import OPUS, prompt, response, session, usage, write_log
from tests.pages import failed_checks
from tests.real.test_replay_of_caches import claude_log, pi_log
from tests.real.test_replay_of_caches import steady as growing


def test_a_replay_that_misses_the_bill_offers_no_saving(tmp_path, monkeypatch):
    log = pi_log(tmp_path / "a.jsonl", growing([600] * 9, 900))
    assert sim.replay(log, {"window": "80K"}).to_dict()["withheld"] is None

    monkeypatch.setattr(lifetimes, "learnt", lambda *_, **__: 300)
    replayed = sim.replay(log, {"window": "80K"}, {"cache.ttl": ["5m", "1h"]})
    found = replayed.to_dict()
    # 650K is sent, of which 540K was read; the replay writes it all.
    logged = 110_000 * 6.25 + 540_000 * 0.5 + 1000 * 25
    assert found["bill_error"] == approx(540_000 * (6.25 - 0.5) / logged)
    assert (failed_checks(found), found["differences"], found["cells"], found["best"]) == (
        ["replay"],
        None,
        [],
        None,
    )
    assert found["withheld"] in " ".join(str(replayed).split())


def test_with_no_price_the_bill_is_held_in_tokens(tmp_path):
    log = pi_log(tmp_path / "a.jsonl", growing([500], 900), "own", "house-coder", pings=[(270, 20_000)])
    with pytest.warns(sim.SimWarning, match="no price"):
        assert sim.replay(log).to_dict()["bill_error"] == approx(0)


def test_a_session_is_not_refused_for_where_its_misses_fell(tmp_path):
    # Of three live caches the last is missed, on a dearer model than the others.
    haiku = "claude-haiku-4-5"
    log = claude_log(
        tmp_path / "a.jsonl",
        (0, haiku, usage(write=20_000)),
        (20, haiku, usage(write=10_000, read=20_000)),
        (40, haiku, usage(write=10_000, read=30_000)),
        (60, OPUS, usage(write=50_000)),
        (80, OPUS, usage(write=60_000)),
    )
    found = sim.replay(log, {"window": "150K"}).to_dict()
    assert abs(found["error"]["bill"]) > 0.15
    assert (found["bill_error"], found["withheld"]) == (approx(0, abs=1e-4), None)


def test_nor_for_a_hit_just_after_the_lifetime(tmp_path):
    found = sim.replay(pi_log(tmp_path / "a.jsonl", growing([30, 330], 400))).to_dict()
    assert found["error"]["bill"] > 0.15
    assert found["bill_error"] == approx(0, abs=1e-4)


def test_an_advisor_costs_what_it_did_under_any_change(tmp_path):
    own, asked = usage(0, 20_000, 0, 100, type="message"), usage(10_000, 0, 0, 2000, type="advisor_message")
    used = usage(0, 20_000, 0, 100, iterations=[own, asked | {"model": OPUS}])
    log = write_log(tmp_path / "a.jsonl", prompt(), response("a", 5, used))
    found, advisor = sim.replay(log, {"cache.ttl": "1h"}).to_dict(), 10_000 * 5 + 2000 * 25
    assert found["unchanged"]["cost_usd"] == approx((20_000 * 6.25 + 100 * 25 + advisor) / 1e6)
    assert found["outcome"]["cost_usd"] == approx((20_000 * 10 + 100 * 25 + advisor) / 1e6)
    assert found["bill_error"] == approx(0)


def test_output_that_never_entered_the_context_is_billed(tmp_path):
    log = claude_log(
        tmp_path / "a.jsonl",
        (0, OPUS, usage(write=20_000, output=9000)),
        (60, OPUS, usage(write=1000, read=20_000, output=100)),
    )
    cost = sim.replay(log).to_dict()["outcome"]["cost_usd"]
    assert cost == approx((21_000 * 6.25 + 20_000 * 0.5 + 9100 * 25) / 1e6)


def test_a_cell_at_which_only_a_subagent_stalls_cannot_win(tmp_path):
    own = {"isSidechain": True, "agentId": "a1", "sessionId": "main"}
    work = session("s", [100_000, 110_000], start=10)
    write_log(tmp_path / "main/subagents/agent-a1.jsonl", *(record | own for record in work))
    write_log(tmp_path / "main.jsonl", *(record | {"sessionId": "main"} for record in session("m", [20_000])))
    found = sim.replay(tmp_path, vary={"server.window": ["90K", "200K"]}).to_dict()
    assert [failed_checks(cell) for cell in found["cells"]] == [["stalls"], []]
    assert (found["best"], found["withheld"]) == ({"server.window": 200_000}, None)
    assert sim.replay(tmp_path, {"server.window": "90K"}).to_dict()["withheld"]


def test_throwing_results_away_cannot_win(month):
    found = sim.replay(month[1], vary={"policy.result_cap": [50, "32K"]}).to_dict()
    assert [failed_checks(cell) for cell in found["cells"]] == [["discards"], []]
    assert found["best"] == {"policy.result_cap": 32_000}


def test_a_winner_at_the_end_of_its_range_is_said_to_be(steady):
    found = sim.replay(steady, {"workload.rework": 0}, {"window": ["160K", "200K", "1M"]}).to_dict()
    assert (found["best"], failed_checks(found)) == ({"window": 160_000}, ["end_of_range"])


@pytest.mark.parametrize(("error", "fails"), [(-0.16, True), (-0.14, False), (0.14, False), (0.16, True)])
def test_a_replay_may_miss_the_bill_by_as_much_on_either_side(error, fails):
    assert (check_replay(error) is not None) == fails
