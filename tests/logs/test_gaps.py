"""A bill that leaves out what was paid for is a lower bound, in the headline and in the JSON."""

import pytest

from tests.commands import cli
from tests.logs import making as m

CREATED = m.START.timestamp() * 1000


def claude_code():
    launch = m.result(6, toolUseResult={"isAsync": True, "status": "async_launched", "agentId": "child"})
    parent = [m.prompt(), m.response("a", 5, m.usage(1000), tool="Agent"), launch]
    return parent, [m.response("b", 9, m.usage(1000), isSidechain=True, agentId="child")]


def codex(launch):
    opening, context = m.codex_start("child")
    opening["payload"]["source"] = {"subagent": {"thread_spawn": {"parent_thread_id": "rollout"}}}
    count = m.codex_count(5, (2000, 0, 0), (2000, 0, 0))
    return [*m.codex_start(), m.codex_prompt(0), count, launch], [opening, context, count]


def codex_event():
    return codex(m.codex("event_msg", 6, type="collab_agent_spawn_end", new_thread_id="child"))


def codex_result():
    return codex(m.codex("response_item", 6, type="function_call_output", output='{"agent_id":"child"}'))


def opencode():
    def export(session, created, *parts):
        info = {"role": "assistant", "modelID": m.OPUS, "time": {"created": created}}
        step = {"type": "step-finish", "tokens": {"input": 1000}}
        return [{"info": session, "messages": [{"info": info, "parts": [*parts, step]}]}]

    task = {"type": "tool", "tool": "task", "state": {"metadata": {"sessionId": "child"}}}
    return export({"id": "parent"}, CREATED, task), export({"id": "child", "parentID": "parent"}, CREATED + 9)


def gemini_cli():
    def chat(name, kind, *calls):
        message = {"id": name, "type": "gemini", "timestamp": m.stamp(5), "model": m.OPUS}
        header = {"sessionId": name, "projectHash": "p", "kind": kind}
        return [header, message | {"tokens": {"input": 1000}, "toolCalls": calls}]

    return chat("parent", "main", {"name": "invoke_agent", "agentId": "child"}), chat("child", "subagent")


def atif():
    def trajectory(at, **fields):
        step = {"source": "agent", "timestamp": m.stamp(at), "metrics": {"prompt_tokens": 1000}, **fields}
        return [{"schema_version": "ATIF-v1.6", "agent": {"model_name": m.OPUS}, "steps": [step]}]

    result = {"subagent_trajectory_ref": [{"trajectory_path": "child.jsonl"}]}
    return trajectory(5, observation={"results": [result]}), trajectory(9)


def bill(*arguments):
    document = cli("logs", *arguments, "--json").json()
    return document["cost_usd"], document["cost_is_lower_bound"], document["absent_subagents"]


@pytest.mark.parametrize("family", [claude_code, codex_event, codex_result, opencode, gemini_cli, atif])
def test_a_subagent_that_was_launched_is_missed_until_its_log_is_given(tmp_path, family):
    parent, child = family()
    m.write_log(tmp_path / "parent.jsonl", *parent)
    assert bill(tmp_path) == (pytest.approx(0.005), True, 1)
    m.write_log(tmp_path / "child.jsonl", *child)
    assert bill(tmp_path) == (pytest.approx(0.01), False, 0)


def test_a_launch_before_the_period_leaves_no_gap_in_it(tmp_path):
    parent, _ = claude_code()
    m.write_log(tmp_path / "parent.jsonl", *parent, m.response("later", m.DAY, m.usage(2000)))
    assert bill(tmp_path, "--since", "2026-06-02") == (pytest.approx(0.01), False, 0)


@pytest.mark.parametrize(
    "gap",
    [
        m.response("unpriced", 9, m.usage(1000), model="house-coder"),
        m.response("uncounted", 9, m.usage()),
        m.boundary(9),
        b'{"type": "assistant", "mess',
    ],
)
def test_any_other_gap_makes_a_lower_bound(tmp_path, gap):
    log = m.write_log(tmp_path / "a.jsonl", m.prompt(), m.response("a", 5, m.usage(1000)), gap)
    assert bill(log) == (pytest.approx(0.005), True, 0)


@pytest.mark.parametrize(("rest", "is_lower_bound"), [(b"\n", False), (b'{"type": "assis\n', True)])
def test_records_with_no_break_between_them_all_count(tmp_path, rest, is_lower_bound):
    responses = [m.response(name, at, m.usage(1000), text="é}{") for at, name in enumerate("abc", 1)]
    log = m.write_log(tmp_path / "a.jsonl", m.prompt(), m.lines(*responses).replace(b"\n", b"") + rest)
    assert bill(log) == (pytest.approx(0.015), is_lower_bound, 0)
