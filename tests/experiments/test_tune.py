import json

import pytest

import sim
from sim.commands.tune.goal import goal_of
from sim.results.statistics import Estimate
from tests.commands import cli
from tests.experiments.cases import RANDOM, STEADY, saved
from tests.pages import failed_checks, headline

BUFFER = "policy.autocompact_buffer"


def test_the_smallest_safe_buffer_by_hand(tmp_path):
    # The trigger is 9,000 - buffer, and the server summarises a context of up to 8,900.
    # The first cycle goes 1,900, 2,900, ... 8,900, and meets the blocking line of 8,500 just in time.
    # Later ones go 2,200, ... 8,200, 9,200, and 9,200 is refused. So the trigger must be at most 8,200:
    # a buffer of 800. That gives cycles of 6 turns, as does any up to 1,799, where the trigger is 7,201.
    goal = ("--maximize", "cycle_turns", "--require", "overflow_rate<=0")
    document = cli("tune", saved(tmp_path, STEADY), "--vary", f"{BUFFER}=0:3K", *goal, "--json").json()
    assert document["best"]["values"] == {BUFFER: 800}
    assert document["best"]["metrics"]["cycle_turns"]["mean"] == pytest.approx(6)
    assert document["baseline"]["metrics"]["cycle_turns"]["mean"] == pytest.approx(5)
    low, high = document["as_good"][BUFFER]
    assert low == 800 and 1650 <= high <= 1799  # the first grid has steps of 150


def test_the_least_input_to_compute_by_hand(tmp_path):
    # Three requests of 1,900, 2,900 and 3,900. With a cache, each token is computed once.
    flags = ("--vary", "cache.ttl=off,5m", "--minimize", "computed_tokens", "--json")
    document = cli("tune", saved(tmp_path, STEADY, {"turns": 3, "cache.ttl": "off"}), *flags).json()
    assert document["best"]["metrics"]["computed_tokens"]["mean"] == 3900
    assert document["baseline"]["metrics"]["computed_tokens"]["mean"] == 1900 + 2900 + 3900


def test_the_search_finds_an_edge_to_the_token():
    # As above, but a base of 1,037 makes it 8,237 and a buffer of 763. The first cycle ends at 7,937 or
    # 8,937, which is now refused too, so the trigger must be at most 7,937: a buffer of 1,063.
    result = sim.tune(
        sim.load(STEADY, base=1037), f"{BUFFER}=0:3K", maximize="cycle_turns", require="overflow_rate<=0"
    )
    assert result.best == {BUFFER: 1063}


@pytest.mark.parametrize(
    ("limit", "verdict"),
    [
        ("<=3", True),
        ("<=2.5", None),
        ("<=1", None),
        ("<=0.9", False),
        (">=1", True),
        (">=1.5", None),
        (">=3.1", False),
    ],
)
def test_a_limit_holds_only_if_the_bad_end_meets_it(limit, verdict):
    (parsed,) = goal_of(None, None, f"cost_usd{limit}").limits
    assert parsed.holds(Estimate(2, 1, 3)) is verdict


@pytest.mark.parametrize(("most", "qualifies"), [(71, False), (72, True)])
def test_runs_are_added_until_a_limit_can_be_told(most, qualifies):
    # Nothing overflows in 1M. With no hit in n runs the bound is 1 - 0.025^(1/n): under 5% from n = 72.
    scenario = sim.load(RANDOM, turns=3)
    result = sim.tune(scenario, "window=1M,2M", require="overflow_rate<=5%", max_runs=most)
    assert result.to_frame().runs.tolist() == [most, most]
    assert (result.best is not None) is qualifies
    assert failed_checks(result.to_dict()).count("limits") == (not qualifies)


def test_the_winner_and_the_baseline_are_measured_on_fresh_sessions():
    document = sim.tune(RANDOM, "window=150K,300K").to_dict()
    for side in (document["best"], document["baseline"]):
        assert side["seed"] != document["scenario"]["seed"]
        again = sim.run(sim.load(RANDOM, side["values"], seed=side["seed"], runs=side["runs"]))
        assert side["metrics"] == again.to_dict()["metrics"]
    assert document["best"]["seed"] == document["baseline"]["seed"]


@pytest.mark.parametrize("require", [(), "stall_rate<=100%"])
@pytest.mark.parametrize("metric", ["cost_usd", "compactions", "elapsed_s"])
def test_a_policy_that_stalls_never_wins(metric, require):
    # At 2K no request is sent. At 6K the trigger is 3,000, and the session thrashes within a few turns.
    result = sim.tune(STEADY, "window=2K,6K,10K", minimize=metric, require=require)
    table = result.to_frame()
    assert table.stall_rate.tolist() == [1, 1, 0]
    assert table[metric].idxmax() == 2
    assert result.best == {"window": 10_000}
    assert table.on_front.tolist() == [False, False, True]


def test_a_winner_that_is_allowed_to_stall_says_so():
    result = sim.tune(STEADY, "window=2K,6K", require="stall_rate<=1")
    assert result.best == {"window": 2000}
    assert "100%" in headline(result)


def test_if_every_policy_stalls_nothing_qualifies():
    result = sim.tune(STEADY, "window=2K,6K")
    assert result.best is None
    assert [miss["limit"] for miss in result.to_dict()["binding"]] == ["stall_rate<=1%"]


def test_a_winner_that_discards_more_says_so():
    result = sim.tune(sim.load(RANDOM, window="1M"), "policy.result_cap=off,500", allow_discards=True)
    assert result.best == {"policy.result_cap": 500}
    assert result.to_dict()["discards_more"] == ["verbatim_tokens", "cut_tokens"]


def test_a_winner_that_discards_no_more_does_not():
    # A cache changes the bill and nothing else.
    result = sim.tune(sim.load(STEADY, {"cache.ttl": "off"}), "cache.ttl=off,5m")
    assert result.best == {"cache.ttl": 300}
    assert result.to_dict()["discards_more"] == []


def test_of_equals_the_scenario_keeps_its_own_value():
    result = sim.tune(STEADY, "policy.warning_buffer=1K:5K")
    assert result.best == {"policy.warning_buffer": 3000}
    assert result.to_dict()["baseline"]["values"] == result.best


def test_the_front_has_those_that_no_other_beats():
    # A cache lowers the cost at no loss, so no policy without one is on the front. In 5 turns the trigger of 4,000
    # at 7K is met, and that of 20K is not: it holds more and, with no summary to pay for, costs less.
    front = sim.tune(sim.load(STEADY, turns=5), ["window=7K,20K", "cache.ttl=off,5m"]).to_dict()["front"]
    assert [entry["values"] for entry in front] == [{"window": 20_000, "cache.ttl": 300}]


def test_if_nothing_qualifies_it_names_the_limit_that_binds(tmp_path):
    # Cycles are 5 turns at a buffer of 2K and 4 at 3K.
    limits = ("--require", "cost_usd<=$100", "--require", "cycle_turns >= 5.25")
    command = ("tune", saved(tmp_path, STEADY), "--vary", f"{BUFFER}=2K,3K", *limits)
    status, out, _ = cli(*command)
    assert status == 1
    assert "cycle_turns>=5.25" in out
    status, out, _ = cli(*command, "--json")
    document = json.loads(out)
    assert (status, document["best"], document["yaml"]) == (1, None, None)
    assert [(each["limit"], each["nearest"]["values"]) for each in document["binding"]] == [
        ("cycle_turns>=5.25", {BUFFER: 2000})
    ]


@pytest.mark.parametrize(
    "changes",
    [
        {BUFFER: "1234", "cache.ttl": "90m", "policy.summary.drop_share": "0.35"},
        {"policy.microcompact.above": "62.5%", "policy.snip": "on", "policy.reactive_compact": "false"},
        {"policy.summary.tokens": "{mean: 250, cv: 0.1}", "cache.ttl": "off"},
    ],
)
def test_the_yaml_to_paste_gives_the_winner(tmp_path, changes):
    assignments = [f"{key}={value}" for key, value in changes.items()]
    file = saved(tmp_path, STEADY)
    goal = "--maximize" if changes.get("cache.ttl") == "off" else "--minimize"  # or it would not be advised
    command = ("tune", file, goal, "cost_usd", *(f"--vary={each}" for each in assignments))
    lines = cli(*command, "--json").json()["yaml"]
    assert lines.strip() in cli(*command, "--explain").out
    pasted = tmp_path / "pasted.yaml"
    pasted.write_text(f"extends: {file.name}\n" + lines)
    assert sim.load(pasted, name="x") == sim.load(file, assignments, name="x") != sim.load(file, name="x")


@pytest.mark.parametrize(
    "key",
    ["workload.tools.read.result", "workload.tokens_per_turn.mean", "base.mcp_tools", "policy.restore.other"],
)
def test_a_pasted_part_keeps_the_rest_of_its_whole(key, tmp_path):
    result = sim.tune(RANDOM, {key: [3000, 4000]})
    pasted = tmp_path / "pasted.yaml"
    pasted.write_text(f"extends: {saved(tmp_path, RANDOM).name}\n{result.to_dict()['yaml']}")
    assert sim.load(pasted, name="same") == sim.load(RANDOM, result.best, name="same")


def test_a_loss_that_was_never_seen_is_not_certified_as_none():
    assert sim.tune(RANDOM, {BUFFER: ["40K"]}, require="lost_tokens<=0").best is None
    assert sim.tune(RANDOM, {BUFFER: ["40K"]}, require="lost_tokens<=10K").best == {BUFFER: 40_000}


@pytest.mark.parametrize(
    ("limit", "said"), [("verbatim_tokens>=100.000", "ambiguous"), ("cycle_turns>=50%", "no share")]
)
def test_a_limit_is_not_misread(limit, said):
    with pytest.raises(sim.InputError, match=said):
        goal_of(None, None, [limit])
