"""`sim team`: its page, its JSON and its backward answers, on teams whose answers are hand arithmetic."""

import json

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import sim
from sim.commands.team.budget import PersonDay, person_day, range_of
from sim.commands.team.edge import first_passing
from tests.commands import cli
from tests.pages import fits_a_screen, headline, page, shows
from tests.team.test_limits import scripted

A_SESSION = (10_000 * 6.25 + 500 * 25) / 1e6
"""Dollars for one cold request and its answer."""


def planned(people, limits="off", target=None, **keys):
    return sim.team(scripted(people, limits, **{"runs": 1} | keys), target=target, engine="simpy", jobs=1)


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


def test_the_page_leads_with_the_range_to_budget_by():
    result = planned(4, runs=19, **{"team.between_days": 0.5, "team.sessions_per_day": 3.5})
    bills = result.to_frame()["cost_usd"]
    # The cheapest and the dearest of 19 periods enclose the next one 9 times in 10.
    assert bills.min() < bills.max() and shows(headline(result), bills.min(), bills.max(), 0.9)
    assert fits_a_screen(result)


@pytest.mark.parametrize("target", [None, "1%"])
@pytest.mark.parametrize("limits", [{"requests": 4}, {"input": 1000, "monthly_cap": 0.1}])
def test_the_page_fits_a_screen_when_the_limits_do_not_do(limits, target):
    assert fits_a_screen(planned(10, limits, target))


def test_the_page_gives_the_limits_of_the_tier_that_it_names():
    result = planned(10, {"requests": 4}, "1%")
    tier = result.to_dict()["sizing"]["tier"]
    limits = planned(10, {"preset": tier}).to_dict()["limits"]
    (row,) = (line for line in str(result).splitlines() if line.startswith(f"{tier} "))
    assert shows(row, *(limits[key] for key in ("requests", "input", "output", "monthly_cap")))


def test_the_page_leads_with_the_cost_and_the_waiting():
    result = planned(10, {"requests": 4})
    # Six calls wait 15, 30, ... 90 seconds.
    assert shows(headline(result), 10 * A_SESSION, 0.6, 52.5)
    assert result.to_dict()["waited_for"] == {"requests": 6, "input": 0, "output": 0}
    # One run gives no range, and a team whose people are all alike gives one that is too narrow.
    assert "--runs 19" in page(result) and "team.between_people" in page(result)


@pytest.mark.parametrize(
    ("people", "limits", "outcome", "key"),
    [
        (2, {"input": 9000}, "never_fits", "limits.input"),
        (2, {"monthly_cap": 0.4}, "spend_cap", "limits.monthly_cap"),
        (2000, {"requests": 1}, "queue_grows", "limits.requests"),
    ],
)
def test_a_problem_is_named_as_the_result(people, limits, outcome, key):
    result = planned(people, limits, **{"team.days": 3})
    assert result.outcome == result.to_dict()["outcome"] == outcome
    assert [change["key"] for change in result.to_dict()["keys"][outcome]] == [key]
    assert key in page(result)
    assert result.to_dict()["cap_day"] == (3 if outcome == "spend_cap" else None)


def test_a_short_period_warns_of_the_cap_that_a_month_would_reach():
    assert shows(headline(planned(10, {"monthly_cap": 10})), 21 * 10 * A_SESSION)


def test_a_model_without_a_price_has_no_bill_and_no_verdict_on_the_cap():
    result = planned(2, {"monthly_cap": 1, "requests": 4}, "1%", model="unheard-of")
    found = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert found["metrics"]["cost_usd"]["mean"] is found["sizing"]["month_usd"] is None
    assert found["cap_day"] is None and "$" not in headline(result)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["workday"], "team"),
        (["team", "--people", "0"], "--people"),
        (["team", "--target", "1"], "target"),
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
            "target",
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


def test_a_dear_period_is_the_one_in_twenty():
    # For 4 people and 9 days the variance is 4 x 81 + 9 x 16 + 3 x 36, which is 24 squared.
    spend = PersonDay(mean=10, people=1, days=1, sessions=3)
    assert spend.dear(4, 9) == approx(stats.norm(360, 24).ppf(0.95), abs=0.01)


def test_the_month_that_a_cap_must_hold_is_a_dear_one():
    # Poisson's one session a day, of 100 people for 21 days, has a variance of 2,100. The cap spares a search.
    document = planned(100, {"monthly_cap": 0.01}, "50%", **{"team.between_days": 1e-6}).to_dict()
    margin = document["sizing"]["month_usd"] - 21 * document["metrics"]["cost_usd"]["mean"]
    assert margin == approx(1.645 * 2100**0.5 * A_SESSION, rel=0.27)  # three standard errors


@pytest.mark.parametrize("source", ["people", "days"])
def test_the_page_names_the_spread_that_matters_most(source):
    keys = {"team.days": 4, "team.sessions_per_day": 10, f"team.between_{source}": 0.5, "runs": 19}
    result = planned(4, **keys)
    shares = result.to_dict()["variance_shares"]
    assert max(shares, key=shares.get) == source
    assert shows(result.explain(), shares[source])


@pytest.mark.parametrize("guess", [0, 7, 640, 1e15])
def test_the_search_finds_the_edge_from_any_guess(guess):
    assert [first_passing(lambda n, edge=edge: n >= edge, guess) for edge in (1, 57, 631)] == [1, 57, 640]


def test_the_smallest_limits_let_eight_of_ten_calls_in_at_once():
    sizing = planned(10, {"requests": 40}, "20%").to_dict()["sizing"]
    smallest = sizing["smallest_limits"]
    assert [smallest[kind] for kind in ("requests", "input", "output")] == [8, 80_000, 4000]
    assert smallest["throttled_share"]["mean"] == 0.2
    assert [(each["people"], each["bound_by"]) for each in sizing["largest_teams"]] == [(50, "rate_limits")]


def test_the_smallest_limits_hold_all_together():
    # Each limit holds up other calls, so three that each keep to the target would together miss it.
    # The cap only spares the search for the largest team.
    keys = {
        "team.start": {"dist": "uniform", "min": 0, "max": "1h"},
        "workload.tokens_per_turn": 20_500,
        "workload.prompt": {"mean": 20_000, "cv": 0.7},
        "workload.response": {"mean": 500, "cv": 0.7},
    }
    smallest = planned(200, {"monthly_cap": 0.01}, "10%", **keys).to_dict()["sizing"]["smallest_limits"]
    limits = {kind: smallest[kind] for kind in ("requests", "input", "output")}
    assert 0 < planned(200, limits, **keys).metrics["throttled_share"].mean <= 0.1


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
    assert "anthropic-build" in page(result)
    # Scale lets in 1,000 calls at once, which is 80% of 1,250; sizes are tried to two digits.
    assert [(each["people"], each["bound_by"]) for each in sizing["largest_teams"]] == [
        (500 // a_month, "spend_cap"),
        (1000 // a_month, "spend_cap"),
        (1200, "rate_limits"),
    ]


def test_limits_that_fail_do_not_inflate_the_month():
    # Under the limit each second request waits until its cache has expired. With no limit it reads 10,000.
    warm = A_SESSION + (10_000 * 0.5 + 1500 * 6.25 + 500 * 25) / 1e6
    result = planned(3, {"requests": 1}, "1%", turns=2, **{"cache.ttl": "100s"})
    assert result.metrics["cost_usd"].mean > 1.4 * 3 * warm
    assert result.to_dict()["sizing"]["month_usd"] == approx(21 * 3 * warm)


def test_a_teams_tokens_are_of_all_four_kinds():
    assert planned(2, **{"cache.ttl": "off"}).metrics["total_tokens"].mean == 2 * 10_500
