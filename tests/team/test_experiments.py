"""`compare`, `sweep`, `tune` and `sensitivity` on teams. Expected values are worked by hand."""

import pytest

import sim
from sim.errors import InputError
from sim.results.checks.work import LABELS
from sim.results.team_metrics import summarise
from sim.runner.tasks import Compute
from sim.runner.teams import run_teams
from tests.experiments.cases import STEADY
from tests.pages import failed_checks, headline, page, shows

# Three people each send one request of 1,900 tokens at time 0, and get 100 back.
TRIO = {**STEADY, "turns": 1, "runs": 2, "team": {"people": 3, "days": 1, "sessions_per_day": 1, "start": 0}}
DRAWN = {
    "extends": "workday",
    "turns": 2,
    "runs": 3,
    "team": {"people": 3, "days": 2, "sessions_per_day": 2, "between_people": 0.5},
    "limits": {"requests": 3},
}
SIMPY = {"engine": "simpy", "jobs": 1}


def test_a_sweep_gives_the_team_s_metrics_in_each_cell():
    table = sim.sweep(TRIO, ["team.people=2,3", "limits.requests=2,3"], **SIMPY).to_frame()
    assert list(table["input_tokens"] + table["cache_write_tokens"]) == [3800, 3800, 5700, 5700]
    # With two requests a minute, the third waits half a minute.
    assert list(table["throttled_share"]) == pytest.approx([0, 0, 1 / 3, 0])
    assert list(table["limit_wait_s"]) == pytest.approx([0, 0, 30, 0])


def test_a_sweep_names_each_outcome_and_leaves_failures_out_of_its_headline():
    result = sim.sweep(TRIO, "limits.input=1K,6K,7K", metrics="peak_input_per_minute", **SIMPY)
    assert list(result.to_frame()["never_fits_rate"]) == [1, 0, 0]
    assert [failed_checks(cell) for cell in result.to_dict()["cells"]] == [["never_fits"], [], []]
    assert shows(headline(result), 5700) and "limits.input=1K" in headline(result)


def test_a_comparison_pairs_the_periods():
    # A limit that nothing reaches changes no period, though the periods differ from one another.
    found = sim.compare([DRAWN], "limits.requests=1000,2000", **SIMPY).to_dict()
    cost = found["scenarios"][0]["metrics"]["cost_usd"]
    assert cost["low"] < cost["high"]
    difference = found["differences"][0]["metrics"]["cost_usd"]
    assert (difference["low"], difference["high"]) == (0, 0)


@pytest.mark.parametrize(
    ("change", "check"),
    [
        ({"limits.input": "1K"}, "never_fits"),
        ({"limits.monthly_cap": 0.0001}, "spend_cap"),
        ({"window": "1500"}, "stalls"),
    ],
)
def test_a_cheaper_team_that_fails_is_named_and_is_not_the_cheapest(change, check):
    result = sim.compare({"Small": sim.load(TRIO, {"team.people": 1, **change}), "Large": TRIO}, **SIMPY)
    document = result.to_dict()
    assert (document["cheapest"], failed_checks(document)) == ("Large", [check])
    assert "Large" in headline(result) and "Small" in headline(result)


@pytest.mark.parametrize(("clean", "failing"), [(9, 0.1), (39, 0)])
def test_a_stall_fails_its_period_only_where_stalls_are_common(clean, failing):
    # One stall is over 1% of 30 sessions, and under 1% of 120.
    ((period, _),) = run_teams([sim.load(TRIO)], Compute(**SIMPY))
    stalled = period._replace(totals=period.totals | {"stalls": 1})
    found = summarise([stalled, *[period] * clean])
    assert found["stall_rate"].mean == pytest.approx(1 / (3 * (clean + 1)))
    assert found["failure_rate"].mean == failing


def test_tune_finds_the_largest_team_within_a_share_of_waiting_calls():
    # Of n calls at once, n - 4 wait: a fifth of five, and a third of six.
    scenario = sim.load(TRIO, {"limits.requests": 4})
    goal = {"maximize": "sessions", "require": "throttled_share<=25%"}
    assert sim.tune(scenario, "team.people=3:7", **goal, **SIMPY).best == {"team.people": 5}


def test_a_team_that_fails_wins_only_if_the_goal_allows_it():
    # The first limit holds the peak down, by being too small for any call.
    vary, goal = "limits.input=1K,6K", {"minimize": "peak_input_per_minute", **SIMPY}
    result = sim.tune(TRIO, vary, **goal)
    assert result.best == {"limits.input": 6000}
    allowed = sim.tune(TRIO, "limits.input=900,1K", require="failure_rate<=100%", **goal)
    assert allowed.best is not None and "100%" in headline(allowed)
    assert sim.tune(TRIO, "limits.input=900,1K", **goal).best is None


def test_sensitivity_gives_nothing_to_a_limit_that_is_never_reached():
    vary = ["team.people=1,4", "limits.requests=100,200"]
    indices = sim.sensitivity(TRIO, vary, samples=8, **SIMPY).to_dict()["indices"]
    assert indices["limits.requests"]["total"]["mean"] == 0 < indices["team.people"]["total"]["mean"]


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: sim.compare([TRIO, STEADY]), "cannot be set beside a single session"),
        (lambda: sim.sweep(STEADY, "team.people=1,2"), "give every scenario a team"),
        (lambda: sim.sweep(TRIO, "turns=1,2", metrics="cycle_turns"), "only on a scenario without a team"),
        (
            lambda: sim.tune(STEADY, "turns=1,2", require="throttled_share<=1%"),
            "only on a scenario with a team",
        ),
    ],
)
def test_sessions_and_teams_are_not_mixed(call, said):
    with pytest.raises(InputError, match=said):
        call()


def test_run_plays_one_session_and_points_to_team():
    result = sim.run(TRIO)
    assert result.metrics["requests"].mean == 1
    assert "sim team" in page(result)


def test_progress_counts_each_day():
    told = []
    run_teams([sim.load(DRAWN)], Compute("simpy", 1, progress=lambda *counts: told.append(counts)))
    assert list(dict.fromkeys(told)) == [(day, 6) for day in range(1, 7)]


def test_cores_change_no_result():
    here, shared = (sim.sweep(DRAWN, "team.people=2,3", engine="simpy", jobs=jobs) for jobs in (1, 2))
    assert here.to_frame()["throttled_share"].all()
    assert here.to_dict() == shared.to_dict()


def test_each_result_can_be_drawn_and_reported(tmp_path):
    pytest.importorskip("plotly")
    for experiment in (sim.compare, sim.sweep, sim.tune):
        result = experiment(sim.load(TRIO), "limits.input=1K,6K", **SIMPY)
        assert any("peak input" in axes.get_title("left").lower() for axes in result.plot().axes)
        result.save_html(tmp_path / "report.html")
        assert LABELS["never_fits"] in (tmp_path / "report.html").read_text(encoding="utf-8")
