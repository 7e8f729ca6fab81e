"""Work that was not done is never a saving, in any command. Expected values are worked by hand.

A turn of `TOOLS` adds 1,200 tokens: a prompt of 100, two responses of 100 and a result of 900. A cap of c on results
throws away (900 - c) / 1,200 of them, which is a tenth at 780 and half at 300.

In `DELEGATING` each turn starts three subagents. A base of 9,000 is over the blocking line of 8,500, so all stall.
"""

import pytest
from pytest import approx

import sim
from sim.results.checks.work import check_stalls
from sim.results.statistics import Estimate
from tests.commands import cli
from tests.experiments.cases import STEADY, saved
from tests.pages import failed_checks, headline

CAP, BASE = "policy.result_cap", "subagents.base"
TOOLS = sim.load(
    STEADY,
    {
        "turns": 3,
        "runs": 2,
        "workload.tokens_per_turn": 1200,
        "workload.prompt": 100,
        "workload.tools": {"bash": {"share": 1, "result": 900}},
    },
)
GROUP = {"per_turn": 1, "fan_out": 3, "base": 500, "tokens": 2400, "report": 300}
DELEGATING = sim.load(TOOLS, {"turns": 1, "subagents": GROUP})
STALLING = sim.load(DELEGATING, {BASE: 9000})
TEAM = {"team": {"people": 2, "days": 1, "sessions_per_day": 1, "start": 0}}
SIMPY = {"engine": "simpy", "jobs": 1}

alone_and_in_a_team = pytest.mark.parametrize("team", [{}, TEAM], ids=["alone", "team"])


def winners(scenario, vary, **options):
    """The value that each of three commands calls the cheapest, and the checks that it lists."""
    ((key, values),) = vary.items()
    compared, swept, tuned = (
        command(scenario, vary, **options, **SIMPY).to_dict()
        for command in (sim.compare, sim.sweep, sim.tune)
    )
    by_name = {side["name"]: value for side, value in zip(compared["scenarios"], values, strict=True)}
    for document in (compared, swept, tuned):
        assert (document["withheld"] is None) is (compared["cheapest"] is not None)
    return [
        (by_name.get(compared["cheapest"]), failed_checks(compared)),
        (swept["cheapest"] and swept["cheapest"][key], failed_checks(swept)),
        (tuned["best"] and tuned["best"]["values"][key], failed_checks(tuned)),
    ]


@alone_and_in_a_team
def test_the_share_thrown_away_counts_the_subagents(team, engine):
    # The parent adds 1,200 and three reports of 300, and cuts 600. Each subagent adds 2,400 and cuts 600 twice.
    scenario = sim.load(DELEGATING, {CAP: 300, **team})
    metrics = (sim.team if team else sim.run)(scenario, engine=engine).metrics
    assert metrics["discarded_share"].mean == approx((600 + 3 * 1200) / (2100 + 3 * 2400))


@alone_and_in_a_team
def test_a_setting_whose_subagents_stall_wins_nothing(team):
    scenario = sim.load(DELEGATING, team)
    assert winners(scenario, {BASE: [9000, 500]}) == [(500, ["subagent_stalls"])] * 3
    assert winners(scenario, {BASE: [9000, 9100]}) == [(None, ["subagent_stalls"])] * 3


@alone_and_in_a_team
def test_a_setting_that_throws_far_more_away_wins_only_if_allowed(team):
    scenario = sim.load(TOOLS, team)
    # The current setting, which has no cap, is not among the values, and the one that throws most away is first.
    assert winners(scenario, {CAP: [779, 780]}) == [(780, ["discards"])] * 3
    assert winners(scenario, {CAP: [50, 300]}) == [(None, ["discards"])] * 3
    assert winners(scenario, {CAP: [50, 300]}, allow_discards=True) == [(50, [])] * 3


def test_far_more_is_against_the_current_setting():
    # It throws away a half, and 190 and 170 throw away 59% and 61%.
    assert winners(sim.load(TOOLS, {CAP: 300}), {CAP: [170, 190]}) == [(190, ["discards"])] * 3


def test_without_vary_the_first_scenario_is_the_current_setting():
    capped = sim.load(TOOLS, {CAP: 50})
    assert sim.compare({"Whole": TOOLS, "Capped": capped}, **SIMPY).to_dict()["cheapest"] == "Whole"
    assert sim.compare({"Capped": capped, "Whole": TOOLS}, **SIMPY).to_dict()["cheapest"] == "Capped"


def test_a_setting_that_throws_more_away_and_saves_nothing_stays_in_the_answer():
    dear = sim.load(TOOLS, {CAP: 300, "prices.multiplier": 10})
    assert failed_checks(sim.compare([TOOLS, dear], **SIMPY).to_dict()) == []
    assert failed_checks(sim.compare([TOOLS, dear], metrics="computed_tokens", **SIMPY).to_dict()) == [
        "discards"
    ]


def test_tune_lets_the_same_policy_throw_more_away_where_that_costs_more():
    # Results of 900 pass a cap of 900 whole. Of results of 1,900 it cuts 1,000, in a turn of 2,200.
    larger = {"tokens_per_turn": 2200, "prompt": 100, "response": 100}
    vary = {
        "workload": [larger | {"tools": {"bash": {"share": 1, "result": 1900}}}],
        "prices.multiplier": [10],
    }
    scenario = sim.load(TOOLS, {CAP: 900})
    assert sim.tune(scenario, vary, **SIMPY).best
    assert not sim.tune(scenario, vary | {"prices.multiplier": [0.1]}, **SIMPY).best
    assert not sim.tune(scenario, vary | {CAP: [900]}, **SIMPY).best


@pytest.mark.parametrize(
    ("flags", "cap", "failed"),
    [
        ([], 780, ["discards"]),
        (["--require", "discarded_share<=50%"], 300, []),
        (["--allow-discards"], 50, ["end_of_range"]),
    ],
)
def test_tune_stops_where_too_much_is_thrown_away(flags, cap, failed, tmp_path):
    goal = ("--vary", f"{CAP}=50:900", "--minimize", "computed_tokens", "--engine", "simpy")
    tuned = cli("tune", saved(tmp_path, TOOLS), *goal, *flags, "--json").json()
    assert (tuned["best"]["values"][CAP], failed_checks(tuned), tuned["withheld"]) == (cap, failed, None)


@pytest.mark.parametrize(
    ("vary", "goal", "is_said"),
    [
        ("base=500:1000", {}, True),
        ("base=500:1000", {"maximize": "cost_usd"}, True),
        ("base=500,700,1000", {}, True),
        ("base=500,1000", {}, False),  # a choice between two
        ("base=0:1000", {}, False),  # there is no smaller base
        ("base=500:1000", {"require": "peak_context>=4200"}, False),  # 700 + 3,500
        ("policy.warning_buffer=3100:3500", {}, False),  # it changes nothing
    ],
)
def test_a_winner_at_the_end_of_its_range_is_said_to_be(vary, goal, is_said):
    tuned = sim.tune(TOOLS, vary, **goal, **SIMPY).to_dict()
    assert tuned["best"] and failed_checks(tuned) == ["end_of_range"] * is_said


def test_so_is_the_cheapest_of_a_comparison():
    assert failed_checks(sim.compare(TOOLS, "base=500:1000:3", **SIMPY).to_dict()) == ["end_of_range"]


def test_subagents_that_are_allowed_to_stall_save_nothing():
    # A session with such a stall counts as the dearest, so the two tie, and the one with no stall wins.
    allowed = {"require": "subagent_stall_rate<=100%", **SIMPY}
    assert sim.tune(sim.load(DELEGATING, {BASE: 9000}), {BASE: [500, 9000]}, **allowed).best == {BASE: 500}
    assert sim.tune(DELEGATING, {BASE: [9000]}, **allowed).best == {BASE: 9000}
    assert sim.tune(DELEGATING, {BASE: [9000]}, require="stall_rate<=100%", **SIMPY).best is None


def test_tune_says_that_the_current_setting_is_cheap_for_its_stalls():
    tuned = sim.tune(STALLING, {BASE: [500]}, **SIMPY).to_dict()
    assert (failed_checks(tuned), tuned["withheld"]) == (["subagent_stalls"], None)


@alone_and_in_a_team
def test_every_command_names_a_key_of_the_subagents(team):
    scenario, vary = sim.load(STALLING, team), {BASE: [9000, 9100]}
    stalls = [
        (sim.team if team else sim.run)(scenario, **SIMPY).to_dict()["subagent_stalls"],
        sim.compare(scenario, vary, **SIMPY).to_dict()["scenarios"][0]["subagent_stalls"],
        sim.sweep(scenario, vary, **SIMPY).to_dict()["most_stalling"]["subagent_stalls"],
        sim.sensitivity(scenario, vary, samples=8, **SIMPY).to_dict()["most_stalling"]["subagent_stalls"],
        sim.tune(scenario, vary, **SIMPY).to_dict()["subagent_stalls"]["nearest"],
    ]
    for (stall,) in stalls:
        assert (stall["share"], stall["cause"]) == (1, "base_over_trigger")
        assert [change["key"] for change in stall["keys"]] == [BASE]


def test_sensitivity_is_demoted_by_stalls_unless_they_are_what_it_explains():
    def analysed(values, metric="cost_usd"):
        return sim.sensitivity(DELEGATING, {BASE: values}, metric=metric, samples=8, **SIMPY).to_dict()

    assert (failed_checks(analysed([500, 9000])), analysed([500, 9000])["stalling"]) == (
        ["subagent_stalls"],
        0.5,
    )
    assert (
        failed_checks(analysed([500, 600]))
        == failed_checks(analysed([500, 9000], "subagent_stall_rate"))
        == []
    )


@pytest.mark.parametrize(
    ("scenario", "require", "verdicts", "passes"),
    [
        (DELEGATING, ["cost_usd<=1"], ["holds"], True),
        (STALLING, ["cost_usd<=1"], ["withheld"], False),
        (STALLING, ["cost_usd<=0"], ["fails"], False),
        (STALLING, ["stall_rate<=100%"], ["holds"], False),
        (STALLING, ["cost_usd<=1", "subagent_stall_rate<=100%"], ["holds", "holds"], True),
        (sim.load(TOOLS, base=9000), ["cost_usd<=1"], ["withheld"], False),
    ],
    ids=range(6),
)
def test_a_limit_does_not_hold_by_undone_work(scenario, require, verdicts, passes):
    run = sim.run(scenario, require=require).to_dict()
    assert [verdict["verdict"] for verdict in run["verdicts"]] == verdicts
    assert run["meets_limits"] is (run["withheld"] is None) is passes


@pytest.mark.parametrize(
    ("share", "withholds"), [(0.01, []), (0.011, [False]), (0.05, [False]), (0.051, [True])]
)
def test_rare_stalls_pass_and_common_ones_withhold(share, withholds):
    for metric in ("stall_rate", "subagent_stall_rate"):
        assert [failure.withholds for failure in check_stalls({metric: Estimate(share)})] == withholds


@pytest.mark.parametrize(
    ("changes", "failed"), [({}, []), ({"base": 9000}, ["stalls"]), ({BASE: 9000}, ["subagent_stalls"])]
)
def test_a_team_that_stalls_gets_no_budget_and_no_limits(changes, failed):
    # The cap keeps the search for the largest team short.
    scenario = sim.load(DELEGATING, {**TEAM, **changes, "limits.monthly_cap": 30}, runs=19)
    result = sim.team(scenario, target="50%", **SIMPY)
    plan, outcome = result.to_dict(), "stalls" if failed else "holds"
    assert (failed_checks(plan), plan["withheld"] is not None) == (failed, bool(failed))
    assert {plan["outcome"], *result.to_frame().outcome} == {outcome}
    assert plan["metrics"]["failure_rate"]["mean"] == len(failed)
    answers = [plan["sizing"], plan["one_period"]["cost_usd"], plan["active_day_usd"]["mean"]]
    assert [answer is None for answer in answers] == [bool(failed)] * 3


@pytest.mark.parametrize(
    "command",
    [
        lambda: sim.run(STALLING),
        lambda: sim.team(sim.load(STALLING, TEAM), **SIMPY),
        lambda: sim.compare(TOOLS, {CAP: [50, 800]}, **SIMPY),
        lambda: sim.sweep(TOOLS, {CAP: [50, 800]}, **SIMPY),
        lambda: sim.tune(TOOLS, {CAP: [50, 800]}, **SIMPY),
    ],
    ids=["run", "team", "compare", "sweep", "tune"],
)
def test_the_cause_is_in_the_headline_and_the_report(command, tmp_path):
    pytest.importorskip("plotly")
    result = command()
    (failure,) = result.to_dict()["failed_checks"]
    result.save_html(tmp_path / "report.html")
    assert failure["cause"] in headline(result)
    assert failure["cause"] in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_sweeps_figure_marks_the_settings_that_fail():
    (axes,) = sim.sweep(TOOLS, {CAP: [50, 300, 800]}, **SIMPY).plot(panel="cost_usd").axes
    assert [list(line.get_xdata()) for line in axes.lines if line.get_marker() == "x"] == [[50, 300]]
