"""Every stall, finding and binding limit names keys, and changing those keys does what is promised."""

import json

import pytest

import sim
from tests.commands import cli
from tests.pages import page, shows
from tests.support import FAILING, REPLY, SMALL, rounds, row, write_trace
from tests.team.test_limits import scripted

SELF_HOSTED = {"window": "128K", "max_output": "8K", "turns": 15, "runs": 8}
OWN = {"policy.preset": "none", "policy.auto_compact": True, "policy.trigger.above": "105K"}
LATE = OWN | {"policy.trigger.above": "119K"}
ONE_JOB = {"engine": "simpy", "jobs": 1}


def changed(scenario, keys):
    return sim.load(scenario, {each["key"]: each["value"] for each in keys})


def names(keys):
    return [each["key"] for each in keys]


def check_cure(scenario, kind, cause, keys):
    result = sim.run(scenario, **ONE_JOB)
    found = result.to_dict()[kind][0]
    assert (found["cause"], names(found["keys"])) == (cause, keys)
    assert all(key in found["message"] for key in keys)
    assert found["message"] in page(result)
    assert sim.run(changed(scenario, found["keys"]), **ONE_JOB).to_dict()[kind] == []


@pytest.mark.parametrize(("max_output", "stall_rate"), [(1000, 0), (1001, 1)])
def test_a_summary_reserves_no_more_than_max_output(play, max_output, stall_rate):
    # The call is 1,000 of base + 7,900 + 100 of instruction, which leaves just 1,000 of the window.
    summary = {"max_output": "16K", "max_retries": 0}
    run = play([*rounds(3950, 3950), REPLY], {"max_output": max_output}, summary=summary)
    assert run.stall_rate == stall_rate


@pytest.mark.parametrize(
    ("changes", "cause", "keys"),
    [
        (LATE, "compaction_failed", ["policy.trigger.above"]),
        (
            OWN | {"max_output": "24K", "policy.output_slot": "4K", "policy.summary.max_output": "24K"},
            "compaction_failed",
            ["policy.summary.max_output"],
        ),
        (OWN | {"policy.summary": FAILING}, "compaction_failed", ["policy.summary.failure_rate"]),
        (OWN | {"workload.tools.bash.result": "110K"}, "compaction_failed", ["policy.result_cap"]),
        (OWN | {"max_output": "64K", "policy.trigger.above": "90K"}, "server_refused", ["max_output"]),
        (OWN | {"server.window": "64K", "policy.trigger.above": "65%"}, "server_refused", ["window"]),
        (
            OWN | {"policy.auto_compact": False, "policy.trigger.above": "90K"},
            "server_refused",
            ["policy.auto_compact"],
        ),
        (OWN | {"policy.summary.keep_tokens": "120K"}, "server_refused", ["policy.summary.keep_tokens"]),
        ({"base": "110K"}, "base_over_trigger", ["base"]),
        ({"policy.trigger.above": "15K"}, "base_over_trigger", ["policy.trigger.above"]),
        ({"policy.thrashing.within": 60, "turns": 30}, "refills_at_once", ["policy.thrashing.within"]),
        (
            {"policy.blocking_buffer": "60K", "policy.manual_compact": False},
            "blocks_before_trigger",
            ["policy.blocking_buffer"],
        ),
        (
            OWN | {"policy.auto_compact": False, "policy.trigger.above": "15K", "max_output": "4K"},
            "server_refused",
            ["policy.auto_compact"],
        ),
        ({"policy.trigger.rounds": 2}, "refills_at_once", ["policy.trigger.rounds"]),
        ({"workload.reread": "50K"}, "refills_at_once", ["workload.reread"]),
        ({"policy.restore.other": "100K"}, "no_room_after_compaction", ["policy.restore.other"]),
        (
            {"policy.blocking_buffer": "20K", "policy.manual_compact": False},
            "blocks_before_trigger",
            ["policy.trigger.above"],
        ),
        (
            {"policy.auto_compact": False, "policy.manual_compact": False},
            "compaction_off",
            ["policy.auto_compact"],
        ),
    ],
)
def test_the_change_that_is_named_ends_a_stall(changes, cause, keys):
    check_cure(sim.load(SELF_HOSTED, changes), "stalls", cause, keys)


@pytest.mark.parametrize(
    ("changes", "cause", "keys"),
    [
        ({"subagents.fork": True, "subagents.window": "64K"}, "inherited_history", ["subagents.window"]),
        ({"subagents.base": "110K"}, "base_over_trigger", ["subagents.base"]),
        (OWN | {"subagents.window": "32K"}, "server_refused", ["subagents.window"]),
    ],
)
def test_the_change_that_is_named_ends_a_subagents_stall(changes, cause, keys):
    check_cure(sim.load(SELF_HOSTED, changes), "subagent_stalls", cause, keys)


def test_a_prompt_that_nothing_can_shrink_takes_a_larger_window(tmp_path):
    trace = write_trace(tmp_path / "trace.csv", [row(prompt=20_000)])
    check_cure(sim.load(SMALL, {"workload.trace": trace}), "stalls", "no_room_after_compaction", ["window"])


def test_a_harness_has_its_setting_named():
    scenario = sim.load(SELF_HOSTED, {"policy.preset": "opencode", "window": "32K", "max_output": "32K"})
    printed = page(sim.run(scenario, **ONE_JOB))
    assert "limit.output" in printed and "opencode.json" in printed and shows(printed, 4000)


def test_experiments_and_teams_name_the_key():
    scenario, named = sim.load(SELF_HOSTED, LATE), "Lower policy.trigger.above to"
    sound = sim.load(SELF_HOSTED, {"name": "sound"})
    assert named in page(sim.compare([sound, scenario], **ONE_JOB).explain())
    swept = sim.sweep(scenario, vary={"policy.trigger.above": ["80K", "119K"]}, **ONE_JOB)
    assert named in page(swept.explain())
    assert swept.to_dict()["most_stalling"]["values"] == {"policy.trigger.above": 119_000}
    tuned = sim.tune(scenario, vary={"cache.ttl": ["5m", "1h"]}, **ONE_JOB)
    assert named in page(tuned)
    assert names(tuned.to_dict()["stalls"]["nearest"][0]["keys"]) == ["policy.trigger.above"]
    team = sim.load(scenario, {"team": {"people": 2, "days": 1}, "runs": 1})
    planned = sim.team(team, **ONE_JOB)
    assert named in page(planned)
    assert (
        sim.team(changed(team, planned.to_dict()["stalls"][0]["keys"]), **ONE_JOB).to_dict()["stalls"] == []
    )


@pytest.mark.parametrize(
    ("changes", "used", "code", "keys"),
    [
        ({}, "150K", "over_window", ["window"]),
        ({"policy.trigger.above": "15K"}, None, "base_over_trigger", ["policy.trigger.above"]),
        ({"base": "75K"}, None, "thrashing", ["policy.restore.budget"]),
        ({"base": {"mcp_tools": "30K", "other": "15K"}}, None, "large_base", ["base"]),
        (OWN | {"policy.auto_compact": False}, None, "never_compacts", ["policy.auto_compact"]),
        ({"policy.preset": "none"}, None, "never_compacts", ["policy.trigger.above", "policy.auto_compact"]),
        (OWN | {"max_output": "32K"}, None, "never_compacts", ["policy.trigger.above"]),
        (OWN | {"server.window": "100K"}, None, "server_window_smaller", ["window", "policy.trigger.above"]),
        ({"server.window": "200K"}, None, "window_unused", ["window"]),
        (LATE, None, "summary_will_not_fit", ["policy.trigger.above"]),
        (OWN | {"policy.trigger.above": "112K"}, None, "summary_will_not_fit", ["policy.trigger.above"]),
    ],
)
def test_the_change_that_is_named_ends_a_finding(tmp_path, changes, used, code, keys):
    def findings(scenario):
        (path := tmp_path / "mine.json").write_text(json.dumps(scenario.to_dict()))
        found = cli("calc", path, *(["--used", used] if used else []), "--json").json()["findings"]
        return {each["code"]: each["keys"] for each in found}

    scenario = sim.load(SELF_HOSTED, changes)
    named = findings(scenario)[code]
    assert names(named) == keys
    assert code not in findings(changed(scenario, named))


def test_a_finding_names_the_setting_behind_a_key():
    found = cli("calc", "--env", "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE=5", "--window", "200K", "--json").json()
    settings = {each["key"]: each["setting"] for each in found["findings"][0]["keys"]}
    assert settings["policy.trigger.effective_share"] == "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"


def planned(scenario, **options):
    return sim.team(sim.load(scenario, {"runs": 1}), **options, **ONE_JOB)


@pytest.mark.parametrize(
    ("limits", "problem", "key", "value"),
    [
        # A session is one call, of 10,000 tokens in and 500 out, for $0.075.
        ({"input": 4000, "burst": 30}, "never_fits", "limits.input", 20_000),
        ({"output": 100}, "never_fits", "limits.output", 500),
        ({"monthly_cap": 0.1}, "spend_cap", "limits.monthly_cap", 4),  # 2 people for 21 days cost $3.15
    ],
)
def test_the_limit_that_is_named_ends_a_teams_problem(limits, problem, key, value):
    result = planned(scenario := scripted(2, limits))
    named = result.to_dict()["keys"][problem]
    assert [(each["key"], each["direction"], each["value"]) for each in named] == [(key, "raise", value)]
    assert key in page(result) and shows(page(result), value)
    assert planned(changed(scenario, named)).to_dict()["outcome"] == "holds"


@pytest.mark.parametrize("kind", ["requests", "input", "output"])
def test_only_the_limit_that_is_named_moves_the_waiting_and_the_largest_team(kind):
    a_call = {"requests": 1, "input": 10_000, "output": 500}
    limits = {name: size * (4 if name == kind else 8) for name, size in a_call.items()}
    found = planned(scripted(6, limits), target=0).to_dict()
    (largest,) = found["sizing"]["largest_teams"]
    assert names(found["keys"]["waits"]) == names(largest["keys"]) == [f"limits.{kind}"]
    raised = planned(scripted(6, limits | {kind: 6 * a_call[kind]}), target=0).to_dict()
    assert (largest["people"], raised["sizing"]["largest_teams"][0]["people"], raised["keys"]) == (4, 6, {})


def test_a_queue_that_grows_names_its_limit():
    # 2,000 calls at one a minute wait for 33 hours.
    slow = {"requests": 1, "input": "1M"}
    assert names(planned(scripted(2000, slow)).to_dict()["keys"]["queue_grows"]) == ["limits.requests"]
    assert planned(scripted(2000, slow | {"requests": 10})).to_dict()["outcome"] == "holds"
