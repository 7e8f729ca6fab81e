"""Advice claims nothing that the logs cannot show: no price, no change of window, no saving from lost work."""

import json

import pytest

import sim
from sim.errors import SimWarning
from tests.logs import making as m

OPUS = "claude-opus-5-5"
BETWEEN = m.stamp(184 * m.DAY)[:10]


def write_session(folder, day, requests, model=OPUS):
    """A session of one request a turn, whose context starts at 34K and grows by 4K. Each answer is 100 tokens."""
    contexts = range(34_000, 34_000 + 4000 * requests, 4000)
    records = m.session(f"day{day}", contexts, start=day * m.DAY, model=model)
    m.write_log(folder / f"day{day}.jsonl", *(record | {"version": "2.1.358"} for record in records))


@pytest.mark.parametrize("models", [(OPUS, "mystery"), ("mystery", OPUS)])
def test_a_change_is_measured_in_tokens_if_one_side_has_no_price(models, tmp_path):
    for day, model in zip((183, 185), models, strict=True):
        write_session(tmp_path, day, 3, model)
    with pytest.warns(SimWarning):
        advice = sim.advise(tmp_path, changed=BETWEEN, engine="simpy").to_dict()
    assert advice["monthly_usd"] is None
    for side in ("before", "after"):
        measured = advice["changed"]["measured"][side]
        assert measured["cost_per_turn_usd"] is None
        assert measured["cost_per_turn_tokens"] == pytest.approx((34_000 + 38_000 + 42_000) / 3 + 100)


def test_sessions_too_short_to_show_their_window_are_no_change_of_it(tmp_path):
    write_session(tmp_path, 183, 120)  # up to 510K, which takes a window of 1M
    write_session(tmp_path, 185, 3)
    changed = sim.advise(tmp_path, changed=BETWEEN).to_dict()["changed"]
    assert changed["before"]["windows"] == changed["after"]["windows"] == {}


def test_no_saving_is_given_for_work_that_the_settings_in_force_would_stall(tmp_path):
    write_session(tmp_path / "logs", 183, 60)
    settings = tmp_path / "settings.json"
    line_below_the_base = {"env": {"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": "3"}}
    settings.write_text(json.dumps(line_below_the_base))
    advised = sim.advise(tmp_path / "logs", settings=settings, models=["claude-haiku-4-5"])
    advice = advised.to_dict()
    assert advice["options"][0]["stalls_more"]
    assert (advice["base_cut"], advice["models"]) == (None, {})
    assert not advice["advised"]["stalls_more"]
    assert "→" in str(advised)  # the table of changes stands without those rows
