"""The long form, the points of `sensitivity`, and the types of columns.

`STEADY` peaks at its base + 1,000 a turn - 100.
"""

import json

import pytest

import sim
from sim.page.export import frame_of
from tests.experiments.cases import STEADY

THREE = sim.load(STEADY, turns=3, runs=2)
HOW = {"engine": "simpy", "jobs": 1}


def peaks(result, *columns):
    table = result.to_frame(long=True)
    return table[table.metric == "peak_context"][list(columns)].to_numpy().tolist()


def test_the_long_form_has_a_row_for_each_cell_and_metric():
    assert peaks(sim.run(THREE, **HOW), "run", "value") == [[0, 3900], [1, 3900]]
    for experiment in (sim.sweep, sim.tune):
        found = peaks(experiment(THREE, "base=1K,2K", **HOW), "base", "mean", "low", "high")
        assert found == [[1000, 3900, 3900, 3900], [2000, 4900, 4900, 4900]]
    compared = peaks(sim.compare(THREE, "base=1K,2K", **HOW), "scenario", "mean", "difference_low")
    assert compared[1] == ["base=2K", 4900, 1000]


def test_the_long_form_of_a_team_a_replay_and_advice_holds_what_the_wide_one_does(tmp_path):
    sim.run(sim.load("heavy_coding_200k", runs=3, turns=15), jobs=1).save_logs(tmp_path)
    team = sim.team(sim.load("team", {"team.people": 1, "team.days": 1}, runs=2), **HOW)
    replay, cells = (sim.replay(tmp_path, vary=vary, engine="simpy") for vary in ((), "cache.ttl=off,1h"))
    for result, metric, part, column in [
        (team, "requests", "value", "requests"),
        (replay, "requests", "recorded", "recorded_requests"),
        (cells, "cost_usd", "difference", "cost_usd_difference"),
        (sim.advise(tmp_path), "saving_usd", "mean", "saving_usd"),
    ]:
        long, wide = result.to_frame(long=True), result.to_frame()
        assert len(wide) > 1
        assert long[long.metric == metric][part].tolist() == wide[column].tolist()


def test_a_result_with_no_estimates_says_that_it_has_no_long_form():
    with pytest.raises(sim.InputError, match="no long form"):
        sim.scenarios().to_frame(long=True)


def test_each_sampled_point_has_its_outcome():
    result = sim.sensitivity(THREE, ["base=1K:2K", "turns=1,2,3"], metric="peak_context", samples=8, **HOW)
    points = result.samples()
    assert points.peak_context.tolist() == (points.base + 1000 * points.turns - 100).tolist()
    a, b, mixed = (points[points.matrix == name] for name in ("A", "B", "AB:base"))
    assert (len(points), mixed.base.tolist(), mixed.turns.tolist()) == (32, b.base.tolist(), a.turns.tolist())
    assert sorted(peaks(result, "key", "order")) == [
        [key, order] for key in ("base", "turns") for order in ("first", "total")
    ]


@pytest.mark.parametrize(
    ("vary", "column", "values"),
    [
        ("cache.ttl=off,5m", "cache.ttl", ["off", "300"]),
        ("cache.ttl=5m,1h", "cache.ttl", [300, 3600]),
        ("policy.trigger.above=50%,6K", "policy.trigger.above", ["50%", "6000"]),
        ("server.window=null,20K", "server.window", ["unset", "20000"]),
        ("base=1K,{mean: 2K}", "base", ["1000", '{"mean": "2K"}']),
        ("subagents=off,{per_turn: 0}", "subagents_value", ["off", '{"per_turn": "0"}']),
    ],
)
@pytest.mark.parametrize("long", [False, True])
def test_each_column_has_one_type_and_no_group_is_lost(vary, column, values, long):
    table = sim.sweep(THREE, vary, **HOW).to_frame(long=long)
    assert list(table.groupby(column, sort=False).groups) == values
    assert [name for name in table if len(set(map(type, table[name]))) > 1] == []


def test_gaps_keep_a_column_numeric_or_boolean():
    table = frame_of({"unknown": [None, None], "flag": [True, None], "count": [1, None]})
    assert table.dtypes.astype(str).tolist() == ["float64", "boolean", "float64"]


def test_a_table_saved_as_json_keeps_its_numbers(tmp_path):
    sim.sweep(THREE, "cache.ttl=off,5m", **HOW).save_table(tmp_path / "cells.json")
    assert [row["cache.ttl"] for row in json.loads((tmp_path / "cells.json").read_text())] == ["off", 300]
