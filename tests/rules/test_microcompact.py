"""Step 1. Clearing a result of 1,000 frees 990."""

import pytest

from tests.support import REPLY, rounds, row

IDLE = {"idle": 60, "above": "off", "keep": 1}
THREE = rounds(1100, 1100, 1100)  # a context of 4,300
BACK = row(wait=60)


@pytest.mark.parametrize(("wait", "count", "cleared"), [(59.999, 0, 0), (60, 1, 1980)])
def test_due_after_a_pause(play, wait, count, cleared):
    run = play([*THREE, row(wait=wait)], microcompact=IDLE)
    assert (run.microcompactions, run.cleared_tokens, run.sent[-1]) == (count, cleared, 4300 - cleared)


def test_the_pause_begins_when_the_response_ends(play):
    assert play([row(1100), row(1100, duration=100), row(wait=59)], microcompact=IDLE).cleared_tokens == 0


@pytest.mark.parametrize(
    ("above", "ratio", "cleared"), [(4300, 1, 1980), (4301, 1, 0), (3800, 0.5, 1980), (3801, 0.5, 0)]
)
def test_due_when_the_estimate_is_high(play, above, ratio, cleared):
    run = play([*THREE, REPLY], {"workload.estimate_ratio": ratio}, microcompact=IDLE | {"above": above})
    assert run.cleared_tokens == cleared


@pytest.mark.parametrize(("keep", "cleared"), [(0, 2970), (1, 1980), (2, 990), (3, 0)])
def test_keeps_the_newest(play, keep, cleared):
    assert play([*THREE, REPLY, BACK], microcompact=IDLE | {"keep": keep}).cleared_tokens == cleared


def test_spares_a_result_until_it_has_been_sent(play):
    run = play([row(1100), BACK, BACK], microcompact=IDLE | {"keep": 0})
    assert run.sent == [1000, 2100, 2200 - 990]


@pytest.mark.parametrize(("result", "count"), [(3, 0), (10, 0), (11, 1)])
def test_a_result_no_larger_than_its_placeholder_stays(play, result, count):
    run = play([*rounds(100 + result, 1100), BACK], microcompact=IDLE)
    assert (run.microcompactions, run.cleared_tokens) == (count, count)


def test_a_tiny_result_takes_one_of_the_kept_places(play):
    assert play([*rounds(1100, 105), BACK], microcompact=IDLE).cleared_tokens == 990


@pytest.mark.parametrize(
    "tool", ["read", "bash", "grep", "glob", "web_search", "web_fetch", "edit", "write", "image"]
)
def test_clearable_tools(play, tool):
    assert play([row(1100, tool), row(500), BACK], microcompact=IDLE).cleared_tokens == 990


@pytest.mark.parametrize("tool", ["agent", "mcp", "skill"])
def test_other_tools_are_not_cleared_and_take_no_kept_place(play, tool):
    assert play([row(1100, tool), row(500), row(1100, tool), BACK], microcompact=IDLE).cleared_tokens == 0


def test_counts_only_when_it_frees_tokens(play):
    run = play([*THREE, BACK, BACK], microcompact=IDLE)
    assert (run.microcompactions, run.cleared_tokens) == (1, 1980)


def test_results_that_were_summarised_take_no_kept_place(play):
    run = play([*THREE, row(1100, compact=1), row(1100), BACK], microcompact=IDLE)
    assert run.cleared_tokens == 990


def test_comes_before_auto_compact_and_takes_no_call_or_time(play):
    run = play([*rounds(3000, 3000), BACK], microcompact=IDLE)
    assert (run.sent[-1], run.compactions) == (7000 - 2890, 0)
    assert (run.input_tokens, run.output_tokens, run.elapsed_s) == (0, 300, 65)


@pytest.mark.parametrize(("keep_tokens", "cleared"), [(999, 3), (1000, 2), (1500, 1), (2000, 0)])
def test_the_newest_tokens_of_results_are_spared(play, keep_tokens, cleared):
    masking = {"above": 0, "keep": 0, "keep_tokens": keep_tokens}
    assert play([*rounds(600, 600, 600, 600), REPLY], microcompact=masking).cleared_tokens == cleared * 490


def test_a_least_gain_clears_in_batches(play):
    run = play([*rounds(*[600] * 5), REPLY], microcompact={"above": 0, "keep": 1, "min_gain": 980})
    assert run.sent == [1000, 1600, 2200, 2800 - 980, 3400 - 980, 4000 - 2 * 980]


@pytest.mark.parametrize(("min_gain", "cleared"), [(490, 490), (491, 0)])
def test_a_least_gain_is_net_of_the_placeholders(play, min_gain, cleared):
    clearing = {"above": 0, "keep": 1, "min_gain": min_gain}
    assert play([*rounds(600, 600), REPLY], microcompact=clearing).cleared_tokens == cleared
