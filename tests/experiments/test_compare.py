import pytest
from scipy import stats

import sim
from tests.commands import cli
from tests.experiments.cases import RANDOM, STEADY, saved
from tests.pages import headline, shows


def differences(result):
    return result.to_dict()["differences"][0]["metrics"]


def interval(estimate):
    return estimate["mean"], estimate["low"], estimate["high"]


def test_a_difference_by_hand(tmp_path, engine):
    # With no cache, 3 requests are 1,900 + 2,900 + 3,900 = 8,700 tokens at $10 and 300 at $100: $0.117.
    # A base of 500 more adds 1,500 tokens: $0.015.
    short = {"turns": 3, "runs": 4, "cache.ttl": "off"}
    files = [saved(tmp_path, STEADY, {**short, "base": base}, f"{base}.yaml") for base in (1000, 1500)]
    document = cli("compare", *files, "--engine", engine, "--json").json()
    found = document["differences"][0]["metrics"]
    assert document["scenarios"][0]["metrics"]["cost_usd"]["mean"] == pytest.approx(0.117)
    assert interval(found["input_tokens"]) == (1500, 1500, 1500)
    assert interval(found["cost_usd"]) == pytest.approx((0.015,) * 3)


def test_pairing_cancels_the_luck_of_the_sessions():
    # Nothing compacts in 1M, so whatever a session does, its context is larger by just the base.
    result = sim.compare([sim.load(RANDOM, window="1M")], "base=19K,20K")
    own = result.to_dict()["scenarios"][0]["metrics"]["peak_context"]
    assert own["high"] - own["low"] > 5000
    assert interval(differences(result)["peak_context"]) == pytest.approx((1000,) * 3)


def test_the_interval_is_that_of_a_paired_t_test():
    sides = [sim.load(RANDOM, window=window) for window in ("200K", "300K")]
    first, second = (sim.run(side).to_frame().cost_usd for side in sides)
    expected = (second - first).mean(), *stats.ttest_rel(second, first).confidence_interval()
    assert interval(differences(sim.compare(sides))["cost_usd"]) == pytest.approx(expected)


def test_identical_scenarios_differ_by_exactly_nothing():
    scenario = sim.load(RANDOM, turns=40)
    # The first scenario's seed and runs hold for all.
    result = sim.compare([scenario, sim.load(scenario, seed=9, runs=3)])
    found = differences(result)
    assert {estimate["mean"] for estimate in found.values()} == {0}
    assert {interval(found[name]) for name in found if not name.endswith("_rate")} == {(0, 0, 0)}
    # No session of 20 differed, which a share of up to 1 - 0.025^(1/20) would allow.
    assert found["stall_rate"]["high"] == pytest.approx(1 - 0.025 ** (1 / 20))
    assert result.to_frame().scenario.nunique() == 2
    assert all(name in headline(result) for name in result.to_frame().scenario)


def test_a_scenario_that_stalls_is_not_the_cheapest():
    compared = sim.compare({"Tiny": sim.load(STEADY, window="2K"), "Roomy": STEADY}).to_dict()
    assert compared["cheapest"] == "Roomy"
    assert [failure["check"] for failure in compared["scenarios"][0]["failed_checks"]] == ["stalls"]


def test_stalls_too_rare_to_explain_a_gap_do_not_hide_the_cheapest():
    # The blocking line is at 8,500, so a prompt over 7,500 stalls: about one in 200.
    prompt = {"dist": "uniform", "min": 100, "max": 7540}
    tight = sim.load(
        STEADY, {"turns": 1, "runs": 1000, "workload.tokens_per_turn": 3920, "workload.prompt": prompt}
    )

    def beside(multiplier):
        roomy = sim.load(tight, {"window": "1M", "prices.multiplier": multiplier})
        return sim.compare({"Tight": tight, "Roomy": roomy}, engine="simpy")

    far, near = beside(2), beside(1)
    assert (far.to_dict()["cheapest"], near.to_dict()["cheapest"]) == ("Tight", "Roomy")
    stalling = far.to_dict()["scenarios"][0]["metrics"]["stall_rate"]["mean"]
    assert 0 < stalling < 0.01 and shows(headline(far), stalling)
    swept = sim.sweep(tight, "window=10K,1M", metrics="cost_usd", engine="simpy")
    assert "window=10K" in headline(swept)
    swept = sim.sweep(tight, ["window=10K,1M", "prices.multiplier=1,2"], metrics="cost_usd", engine="simpy")
    assert shows(headline(swept), stalling)


@pytest.mark.parametrize(("vary", "same"), [("base=1K,2K", True), ("turns=3,4", False)])
def test_it_says_whether_the_sessions_are_the_same(vary, same):
    result = sim.compare([STEADY], vary)
    assert result.to_dict()["same_sessions"] is same
