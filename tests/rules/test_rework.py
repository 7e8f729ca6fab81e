"""Rework: the requests that follow a compaction and do none of the work."""

import pytest

import sim
from tests.support import MEMORY, REPLY, SMALL, rounds, row

# Four requests whose mean adds 1,600, of which the response is 100. The first three reach the trigger.
FILLS = [*rounds(2100, 2100, 2100), REPLY]


def test_rework_is_billed_and_adds_to_the_context(play):
    run = play(FILLS, {"workload.rework": 2})
    assert run.sent == [1000, 3100, 5200, 1300, 2900, 4500]
    assert (run.requests, run.rework_requests, run.residual_tokens) == (6, 2, 300)
    # The summary reads 5,200 of its 7,400. Each request reads the one before it, or the base after the summary.
    assert run.bill == (2200, 5200 + 3500, 1000 + 3100 + 5200 + 1000 + 1300 + 2900, 6 * 100 + 500)
    assert run.elapsed_s == 4 * 2 + 10 + 2
    assert run.verbatim_tokens == (0 + 2100 + 4200 + 0) / 4


def test_the_table_of_requests_names_rework_and_adds_up(play):
    run = play(FILLS, {"workload.rework": 2})
    table = run.result.requests()
    assert table.call.tolist() == ["request", "request", "request", "summary", "rework", "rework", "request"]
    assert table.cost_usd.sum() == pytest.approx(run.cost_usd)


def test_rework_stops_short_of_the_trigger(play):
    run = play(FILLS, {"workload.rework": 9})
    assert run.sent[3:] == [1300, 2900, 4500, 6100]
    assert run.outcome == "completed"


@pytest.mark.parametrize(("rework", "outcome", "compactions"), [(5, "completed", 14), (6, "thrashing", 3)])
def test_rework_that_fills_the_window_is_a_stall(play, rework, outcome, compactions):
    # 1,300 and five rounds of 1,000 leave room for one round of work, and six leave none.
    run = play([row(1000)] * 20, {"workload.rework": rework})
    assert (run.outcome, run.compactions) == (outcome, compactions)
    assert run.rework_requests == 5 * compactions


def test_rework_counts_towards_a_trigger_on_rounds(play):
    run = play([row(200)] * 9, {"workload.rework": 2}, trigger={"rounds": 4})
    assert (run.compactions, run.rework_requests) == (3, 6)  # before the 5th, the 7th and the 9th


def test_a_failed_compaction_brings_none(play):
    assert play(FILLS, {"workload.rework": 2, "policy.summary.failure_rate": 1}).rework_requests == 0


def test_after_an_idle_compaction_it_waits_for_the_user_and_a_session_left_open_has_none(play):
    rows = [row(2100), row(2100, turn=2, wait=100, prompt=200)]
    run = play(rows, {"workload.rework": 1}, idle_compact={"after": 50, "min_tokens": 3000})
    assert run.sent == [1000, 1500, 3500]
    table = run.result.requests()
    assert table.call.tolist() == ["request", "summary", "rework", "request", "summary"]
    assert table.time_s[2] == 102


def test_a_subagent_reworks_at_its_own_size(engine):
    workload = {"tokens_per_turn": 100, "prompt": 0, "response": 100, "tools": {"bash": {"result": 900}}}
    subagents = {"per_turn": 1, "base": 1000, "tokens": 7100, "report": 100}

    def metrics(rework):
        keys = {"turns": 1, "workload": workload | {"rework": rework}, "subagents": subagents}
        return sim.run(sim.load(SMALL, keys), engine=engine, jobs=1).metrics

    # It makes 7 rounds of 1,000 and a report of 100, so its mean request adds 888. It compacts after 6.
    without, with_rework = metrics(0), metrics(1)
    assert (without["subagent_requests"].mean, with_rework["subagent_requests"].mean) == (8, 9)
    assert with_rework["total_tokens"].mean - without["total_tokens"].mean == 1300 + 100 + 2 * 888


def test_a_constant_must_be_whole():
    with pytest.raises(sim.InputError, match=r"workload\.rework"):
        sim.load(SMALL, {"workload.rework": 2.5})


def test_rework_counts_towards_an_update_of_session_memory(play):
    # The work adds 6,300 before the summary and 100 after it. Two requests of rework add 3,200 more.
    memory = MEMORY | {"update_every": 9000}
    updates = [
        play([*FILLS, REPLY], {"workload.rework": rework}, session_memory=memory)
        .result.events()
        .event.tolist()
        .count("memory_update")
        for rework in (0, 2)
    ]
    assert updates == [0, 1]
