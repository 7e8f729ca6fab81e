import numpy as np
import pytest
from pytest import approx

import sim
from sim.commands.advise.month import days_in_use
from tests.commands import cli


@pytest.fixture(scope="module")
def advice(steady):
    return sim.advise(steady, models=["claude-haiku-4-5"]).to_dict()


def option(advice, **settings):
    wanted = {"window": None, "ttl": None, "idle_from": None, "subagent_ttl": None, "windows": {}} | settings
    (found,) = (each for each in advice["options"] if wanted.items() <= each.items())
    return found


def in_the_logs(advice, estimate):
    return estimate["mean"] * advice["days"] / 30


def test_the_causes_add_up_to_the_bill_and_the_summaries(advice, steady):
    paid = sim.logs(steady).to_dict()["totals"]["cost_usd"]
    # Six summaries of 169,900 + 1,000, of which 9,000 is read, each writing 5,000.
    summaries = 6 * (9000 * 0.3 + 161_900 * 3 + 5000 * 15) / 1e6
    assert sum(in_the_logs(advice, cost) for cost in advice["spending"].values()) == approx(paid + summaries)
    assert in_the_logs(advice, advice["spending"]["output"]) == approx(90 * 100 * 15 / 1e6)


def test_each_cause_costs_what_hand_arithmetic_gives(advice):
    cycles = [range(39_900, 160_000, 10_000), range(49_900, 160_000, 10_000), range(49_900, 90_000, 10_000)]
    read, extra_to_write = 0.3, 3.75 - 0.3
    # Within a cycle, each request writes again all that the one before it sent, but for the 9,000 that stay warm.
    written_again = sum(context - 9000 for cycle in cycles for context in cycle[:-1])
    above_the_base = sum(context - 30_000 for cycle in cycles for context in cycle)
    a_session = {
        "cold_returns": written_again * extra_to_write,
        "base": 30 * 30_000 * read + 21_000 * extra_to_write,
        # The first prompt is new, and so is a turn in each of the 27 requests that do not open a cycle.
        "history": above_the_base * read + (9900 + 27 * 10_000) * extra_to_write,
    }
    found = {cause: in_the_logs(advice, advice["spending"][cause]) for cause in a_session}
    assert found == approx({cause: 3 * cost / 1e6 for cause, cost in a_session.items()}, rel=1e-3)


def test_ten_minute_breaks_call_for_the_one_hour_cache(advice):
    assert max(advice["spending"], key=lambda cause: advice["spending"][cause]["mean"]) == "cold_returns"
    assert advice["advised"]["settings"]["env"]["ENABLE_PROMPT_CACHING_1H"] == "1"
    assert option(advice, ttl=300)["within_noise"]


def test_few_sessions_are_told_a_saving_but_no_interval(advice):
    advised = advice["advised"]
    assert advised["saving_usd"]["mean"] > 0
    assert (advice["enough_sessions"], advised["within_noise"], advised["saving_usd"]["low"]) == (
        False,
        True,
        None,
    )


def test_three_equal_sessions_share_the_saving(advice):
    each = in_the_logs(advice, advice["cheapest"]["saving_usd"]) / 3
    expected = {"sessions_for_two_thirds": 2, "median_saving": approx(each), "sessions_costing_more": 0}
    assert advice["cheapest"]["spread"] == expected


def test_a_third_of_the_price_breaks_even_at_three_times_the_requests(advice):
    found = advice["models"]["claude-haiku-4-5"]["break_even"]
    assert (found["share"], found["extra_requests"] * advice["days"] / 30) == approx((2, 180))


TEN_DAYS = np.arange(20_000, 20_010.5, 0.5)


@pytest.mark.parametrize(
    ("sessions", "days"),
    [
        ([TEN_DAYS], 10),
        ([np.append(TEN_DAYS, 1)], 10),  # a stray time in 1970
        ([np.append(TEN_DAYS, 20_020)], 10),
        ([TEN_DAYS, np.array([1.0])], 10),
        ([TEN_DAYS, TEN_DAYS + 100], 20),  # idle months
        ([TEN_DAYS, TEN_DAYS + 13], 23),  # a long weekend
        ([TEN_DAYS, np.array([20_100, 20_100.1])], 11),  # a short spell counts as a day
        ([np.zeros(3)], 1),
    ],
)
def test_a_month_is_not_diluted(sessions, days):
    assert days_in_use(each * 86_400 for each in sessions) == approx(days)


def test_no_breaks_call_for_the_five_minute_cache(logged):
    _, folder = logged({"workload.think_time": 20, "cache.ttl": "1h", "runs": 8})
    assert sim.advise(folder).to_dict()["cheapest"]["settings"]["env"]["FORCE_PROMPT_CACHING_5M"] == "1"


def test_long_breaks_call_for_idle_compaction(logged):
    _, folder = logged({"workload.think_time": "3h", "cache.ttl": "1h", "runs": 8})
    idle = sim.advise(folder, cheapest=True).to_dict()["alone"]["idle_compaction"]
    assert idle["idle_from"] == 100_000
    assert idle["saving_usd"]["mean"] > 0


def test_a_smaller_window_shows_its_price(steady):
    advice = sim.advise(steady, rework=0).to_dict()
    smaller = option(advice, window=120_000)  # seven compactions a session, for two
    assert in_the_logs(advice, smaller["extra_compactions"]) == approx(15)
    assert in_the_logs(advice, smaller["extra_wait_minutes"]) == approx(15 * 50 / 60)
    assert smaller["verbatim_turns_given_up"]["mean"] > 0
    assert smaller["settings"] == {"autoCompactWindow": 120_000}


def test_another_model_is_priced_on_the_same_tokens(advice):
    # Every price of Haiku 4.5 is a third of Sonnet 4.5's.
    assert advice["models"]["claude-haiku-4-5"]["saving_usd"]["mean"] == approx(advice["monthly_usd"] * 2 / 3)


def test_a_cut_from_the_base_is_priced(logged):
    _, folder = logged({"turns": 3, "runs": 3, "cache.ttl": "off"})
    advice, requests = sim.advise(folder).to_dict(), sim.logs(folder).to_dict()["totals"]["requests"]
    assert in_the_logs(advice, advice["base_cut"]["saving_usd"]) == approx(requests * 10_000 * 3 / 1e6)


def test_it_changes_no_file(steady, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    before = {path: path.read_bytes() for path in steady.iterdir()}
    done = cli("advise", steady)
    assert done.status == 0
    assert {path: path.read_bytes() for path in steady.iterdir()} == before
    assert not (tmp_path / ".claude").exists()


def test_savings_are_from_the_window_that_the_user_has_set(logged):
    # The n-th request carries 29,900 + 5,000 n, and a compaction leaves 44,900. With a trigger of 107K, requests
    # 16, 29 and 42 compact. At 167K, only request 28 would.
    sizes = {"tokens_per_turn": 5000, "prompt": 4900, "response": 100, "think_time": 600, "request_time": 1}
    keys = {
        "window": "140K",
        "turns": 45,
        "runs": 3,
        **{f"workload.{key}": size for key, size in sizes.items()},
    }
    _, folder = logged(keys)
    advice = sim.advise(folder).to_dict()
    assert advice["replay_error"] == approx(0, abs=1e-9)
    assert option(advice, window=140_000)["saving_usd"]["mean"] == approx(0)
    assert in_the_logs(advice, option(advice, window=200_000)["extra_compactions"]) == approx(3 * (1 - 3))
    replayed = sim.replay(folder, {"window": "200K"}).to_dict()
    assert {each["setup"]["window"] for each in replayed["sessions"]} == {140_000}
    saved = in_the_logs(advice, option(advice, window=200_000)["saving_usd"])
    assert replayed["differences"]["cost_usd"]["mean"] == approx(-saved)
    fitted = sim.fit(folder, splits=0).scenario
    assert (fitted.window, fitted.server.window) == (140_000, 200_000)


@pytest.mark.parametrize("command", ["logs", "replay", "advise"])
def test_a_log_in_the_folder_is_not_written_over(command, tmp_path):
    log = tmp_path / "project" / "a.jsonl"
    log.parent.mkdir()
    log.write_text("{}")
    done = cli(command, tmp_path, "--out", log)
    assert (done.status, "a.jsonl" in done.err, log.read_text()) == (2, True, "{}")
