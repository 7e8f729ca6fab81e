"""`sim team`: its page, its JSON and its backward answers, on teams whose answers are hand arithmetic."""

import json

import numpy as np
import pytest
from pytest import approx

import sim
from sim.commands.team.budget import person_day, range_of
from sim.commands.team.edge import first_passing
from tests.commands import cli
from tests.team.test_limits import scripted

A_SESSION = (10_000 * 6.25 + 500 * 25) / 1e6
"""Dollars for one cold request and its answer."""


def planned(people, limits="off", target=None, **keys):
    return sim.team(scripted(people, limits, **{"runs": 1} | keys), target=target, engine="simpy", jobs=1)


def said(result):
    return " ".join(repr(result).split())


def test_the_command_gives_a_scripted_teams_bill(tmp_path):
    (tmp_path / "team.json").write_text(json.dumps(scripted(1, {"requests": 4}).to_dict()))
    flags = ("--people", 10, "--days", 2, "--runs", 2, "--engine", "simpy", "--out", tmp_path / "runs.csv")
    found = cli("team", tmp_path / "team.json", *flags, "--json").json()
    assert found["metrics"]["cost_usd"]["mean"] == approx(20 * A_SESSION)
    assert found["active_day_usd"]["mean"] == approx(A_SESSION)
    assert (found["outcome"], found["metrics"]["throttled_share"]["mean"]) == ("holds", 0.6)
    assert len((tmp_path / "runs.csv").read_text().splitlines()) == 3

    (tmp_path / "result.json").write_text(json.dumps(found))
    assert cli("team", tmp_path / "result.json", "--engine", "simpy", "--json").json() == found


def test_the_page_leads_with_the_cost_and_the_waiting():
    page = said(planned(10, {"requests": 4}))
    assert "will cost about $0.75" in page
    # Six calls wait 15, 30, ... 90 seconds.
    assert "60% of calls wait, for 52s on average, mostly for the limit on requests" in page
    assert "too few runs" in page
    assert "takes all people and all days to be alike" in page


@pytest.mark.parametrize(
    ("people", "limits", "outcome", "words"),
    [
        (2, {"input": 9000}, "never_fits", "needs 10,000 of the limit on input tokens"),
        (2, {"monthly_cap": 0.4}, "spend_cap", "cap is reached on working day 3"),
        (2000, {"requests": 1}, "queue_grows", "asks for more requests than the limit gives"),
    ],
)
def test_a_problem_is_named_as_the_result(people, limits, outcome, words):
    result = planned(people, limits, **{"team.days": 3})
    assert result.outcome == result.to_dict()["outcome"] == outcome
    assert "The limits do not hold" in said(result) and words in said(result)


def test_a_short_period_warns_of_the_cap_that_a_month_would_reach():
    assert "a whole month would cost about $15.75" in said(planned(10, {"monthly_cap": 10}))


def test_a_model_without_a_price_has_no_bill_and_no_verdict_on_the_cap():
    result = planned(2, {"monthly_cap": 1, "requests": 4}, "1%", model="unheard-of")
    found = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert found["metrics"]["cost_usd"]["mean"] is found["sizing"]["month_usd"] is None
    assert "spend cap cannot be checked" in said(result)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["workday"], "has no team"),
        (["team", "--people", "0"], "--people"),
        (["team", "--target", "1"], "under 100%"),
        (
            [
                "team",
                "--set",
                "team.sessions_per_day=1e-9",
                "--runs",
                "1",
                "--engine",
                "simpy",
                "--target",
                "1%",
            ],
            "nobody",
        ),
        (["team", "--target", "few"], "target"),
    ],
)
def test_bad_input_is_named(arguments, words):
    done = cli("team", *arguments)
    assert done.status == 2 and words in done.err


@pytest.mark.parametrize("runs", [19, 30, 100])
def test_the_range_of_one_period_covers_as_it_says_though_bills_are_skewed(runs):
    bills = np.random.default_rng(0).lognormal(sigma=2, size=(4000, runs + 1))
    ranges = [range_of(each[1:]) for each in bills]
    covered = np.mean([low <= each[0] <= high for each, (low, high, _) in zip(bills, ranges, strict=True)])
    assert ranges[0].coverage >= 0.9
    assert covered == approx(ranges[0].coverage, abs=0.015)
    assert range_of(bills[0, :18]) is None


def test_the_parts_of_the_variance_add_up_to_that_of_the_bill():
    team = sim.load({"team": {"people": 8, "days": 5, "between_people": 0.5, "between_days": 0.3}}).team
    rng = np.random.default_rng(0)
    rates = 2 * rng.gamma(4, 1 / 4, (20_000, 8, 1)) * rng.gamma(1 / 0.09, 0.09, (20_000, 1, 5))
    costs = rng.poisson(rates).astype(float)
    parts = person_day(team, costs).variances(8, 5)
    # The bill is 80. The rest is Poisson's 2 a person and day, and the product of the two spreads.
    by_hand = {"people": 80**2 * 0.25 / 8, "days": 80**2 * 0.09 / 5, "sessions": 40 * (2 + 4 * 0.25 * 0.09)}
    assert parts == approx(by_hand, rel=0.02)
    assert sum(parts.values()) == approx(costs.sum(axis=(1, 2)).var(), rel=0.04)


@pytest.mark.parametrize("source", ["people", "days"])
def test_the_page_names_the_spread_that_matters_most(source):
    keys = {"team.days": 4, "team.sessions_per_day": 10, f"team.between_{source}": 0.5, "runs": 19}
    assert f"differs from another's is how much {source} differ" in said(planned(4, **keys))


@pytest.mark.parametrize("guess", [0, 7, 640, 1e15])
def test_the_search_finds_the_edge_from_any_guess(guess):
    assert [first_passing(lambda n, edge=edge: n >= edge, guess) for edge in (1, 57, 631)] == [1, 57, 640]


def test_the_smallest_limits_let_eight_of_ten_calls_in_at_once():
    sizing = planned(10, {"requests": 40}, "20%").to_dict()["sizing"]
    smallest = sizing["smallest_limits"]
    assert [smallest[kind] for kind in ("requests", "input", "output")] == [8, 80_000, 4000]
    assert smallest["throttled_share"]["mean"] == 0.2
    assert [(each["people"], each["bound_by"]) for each in sizing["largest_teams"]] == [(50, "rate_limits")]


def test_the_smallest_limits_fit_the_largest_call_and_count_as_the_scenario_does():
    smallest = planned(1, {"reserves": "until_done", "burst": 30, "requests": 4}, 0).to_dict()["sizing"][
        "smallest_limits"
    ]
    assert [smallest[kind] for kind in ("requests", "input", "output")] == [2, 60_000, 1000]


def test_a_tier_fails_by_a_months_spending_though_the_period_is_a_day():
    result = planned(10, target="20%", **{"prices.multiplier": 40})
    sizing, a_month = result.to_dict()["sizing"], 40 * 21 * A_SESSION
    assert sizing["month_usd"] == approx(10 * a_month)
    assert (sizing["tier"], sizing["tiers"]["anthropic-start"]["fails"]) == ("anthropic-build", ["spend_cap"])
    assert "anthropic-start would do, but its spend cap is too low" in said(result)
    # Scale lets in 1,000 calls at once, which is 80% of 1,250; sizes are tried to two digits.
    assert [(each["people"], each["bound_by"]) for each in sizing["largest_teams"]] == [
        (500 // a_month, "spend_cap"),
        (1000 // a_month, "spend_cap"),
        (1200, "rate_limits"),
    ]
