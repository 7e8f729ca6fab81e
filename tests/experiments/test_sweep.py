import csv
import json
import signal
from unittest import mock

import numpy as np
import pytest

import sim
from sim.experiments.subject import Subject
from sim.workload.generator import Generator
from tests.commands import cli
from tests.experiments.cases import RANDOM, STEADY, saved
from tests.pages import headline, page, shows
from tests.support import rounds, write_trace


def values_of(*vary, scenario=STEADY):
    return [tuple(cell["values"].values()) for cell in sim.sweep(scenario, vary).to_dict()["cells"]]


def test_cells_by_hand(engine):
    # Triggers are 7,000 and 6,000, so requests of 7,900 and 6,900 are the first to be compacted instead.
    table = sim.sweep(STEADY, {"policy.autocompact_buffer": ["2K", 3000]}, engine=engine).to_frame()
    assert table["policy.autocompact_buffer"].tolist() == [2000, 3000]
    # A summary leaves 1,300, so later cycles send 2,200, 3,200, ..., which peak lower.
    assert table.peak_context.tolist() == [6900, 5900]
    # Compactions come before requests 7, 12, ... 27, and before 6, 10, ... 30.
    assert table.compactions.tolist() == [5, 7]


@pytest.mark.parametrize(
    ("vary", "expected"),
    [
        ("window=10K,20000,0.03M,10000", [10_000, 20_000, 30_000]),
        ("window=10K:20K:3", [10_000, 15_000, 20_000]),
        ("window=10K:16K", [10_000, 11_000, 12_000, 13_000, 14_000, 15_000, 16_000]),
        ("window=10,000:20,000:2", [10_000, 20_000]),
        ("cache.ttl=off,5m,1h", ["off", 300, 3600]),
        ("policy.restore.files=0:2", [0, 1, 2]),
        ("policy.summary.failure_rate=0:50%:3", [0, 0.25, 0.5]),
        ("policy.microcompact.above=50%:80%:3", ["50%", "65%", "80%"]),
        ("policy.auto_compact=true,false", [True, False]),
        ('name="[bold]","{a}",\'["b"]\'', ["[bold]", "{a}", '["b"]']),
        ('name="a:b",c', ["a:b", "c"]),
    ],
)
def test_ways_to_give_values(vary, expected):
    assert values_of(vary) == [(value,) for value in expected]


def test_a_lone_number_is_one_value():
    assert sim.sweep(STEADY, {"window": 20_000}).to_frame().window.tolist() == [20_000]


def test_the_last_key_moves_fastest():
    assert values_of("turns=1,2", "base=10,20") == [(1, 10), (1, 20), (2, 10), (2, 20)]


def test_a_cell_is_the_run_of_its_scenario(engine):
    sizes = ["10K", {"mean": "20K", "cv": 1}]
    cells = sim.sweep(RANDOM, {"workload.tokens_per_turn": sizes, "window": ["150K", "1M"]}, engine=engine)
    assert [cell["metrics"] for cell in cells.to_dict()["cells"]] == [
        sim.run(sim.load(RANDOM, {"workload.tokens_per_turn": size}, window=window)).to_dict()["metrics"]
        for size in sizes
        for window in ("150K", "1M")
    ]


@pytest.mark.parametrize(
    ("vary", "workloads"),
    [
        (["window=150K:300K:4", "workload.reread=0,5K", "base=10K,20K"], 1),
        (["window=150K:300K:70"], 1),  # more cells than one task takes
        (["window=150K:300K:4", "turns=5,6,7"], 3),
    ],
)
def test_a_workload_is_drawn_once_for_the_cells_that_share_it(vary, workloads):
    with mock.patch.object(Generator, "sessions", autospec=True, side_effect=Generator.sessions) as draw:
        sim.sweep(RANDOM, vary, jobs=1)
    assert sum(call.args[2] for call in draw.call_args_list) == workloads * RANDOM["runs"]


def signalled_at(cell, number):
    """Send this process a signal just as that cell, counted from 0, is to be summed up."""
    summarise, cells = Subject.summarise, iter(range(100))

    def interrupt(*arguments):
        if next(cells) == cell:
            signal.raise_signal(number)
        return summarise(*arguments)

    return mock.patch.object(Subject, "summarise", interrupt)


@pytest.fixture
def ctrl_c():
    """A suite that is started in the background inherits a SIGINT that is ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_interrupted_sweep_keeps_its_finished_cells(tmp_path, ctrl_c, jobs):
    table = tmp_path / "cells.csv"
    with signalled_at(2, signal.SIGINT):
        status, out, _ = cli(
            "sweep",
            saved(tmp_path, STEADY),
            "--vary",
            "turns=3:7:5",
            "--jobs",
            jobs,
            "--out",
            table,
            "--json",
        )
    assert status == 130
    assert json.loads(out)["complete"] is False
    rows = csv.DictReader(table.read_text().splitlines())
    assert [(row["turns"], float(row["requests"])) for row in rows] == [("3", 3), ("4", 4)]


def test_an_interrupted_sweep_says_so(ctrl_c):
    with signalled_at(2, signal.SIGINT):
        result = sim.sweep(STEADY, "turns=3:7:5")
    assert not result.complete and shows(page(result), 2, 5)
    assert shows(result.plot().get_suptitle(), 2, 5)


def test_the_table_is_on_disk_before_the_sweep_ends(tmp_path):
    table, seen = tmp_path / "cells.csv", []
    sim.sweep(STEADY, "turns=3,4", checkpoint=table, jobs=1, progress=lambda *_: seen.append(table.exists()))
    assert seen == [False, True]


def test_the_day_of_the_list_prices_is_not_given_for_prices_that_are_varied():
    scenario = sim.load(RANDOM, priced_on="2026-10-01", turns=3)
    assert "2026-10-01" in sim.sweep(scenario, "base=1K,2K").explain()
    assert "2026-10-01" not in sim.sweep(scenario, "prices.input=1,2").explain()


def test_a_long_key_is_broken_between_its_words():
    lines = str(sim.sweep(STEADY, "policy.autocompact_buffer=1K,2K")).splitlines()
    assert {"policy.", "autocompact_", "buffer"} <= {line.split()[0] for line in lines if line}


def test_overrides_outlast_a_varied_preset_or_model(tmp_path):
    # With no cache, 3 requests are 8,700 tokens in and 300 out.
    file = saved(tmp_path, STEADY, {"turns": 3, "cache.ttl": "off"})
    prices = ("--set", "prices.input=1", "--set", "prices.output=10")
    found = cli("sweep", file, *prices, "--vary", "model=claude-opus-4-6,claude-haiku-4-5", "--json").json()
    assert [cell["metrics"]["cost_usd"]["mean"] for cell in found["cells"]] == pytest.approx([0.0117] * 2)

    scenario = sim.load(RANDOM, {"policy.autocompact_buffer": "80K"})
    found = sim.compare(scenario, {"policy.preset": ["reference", "claude-code"]}).to_dict()
    assert [side["thresholds"]["auto_compact"] for side in found["scenarios"]] == [100_000] * 2


def test_keys_that_are_legal_only_together():
    vary = ("workload.opening.scale=2,4", "workload.opening.rounds=3")
    assert values_of(*vary) == [(2, 3), (4, 3)]
    assert values_of("policy.snip.above=30%:40%:2", "policy.snip.target=10%") == [
        ("30%", "10%"),
        ("40%", "10%"),
    ]


def test_a_range_keeps_its_ends():
    assert values_of("workload.think_time=0.5:200:3") == [(0.5,), (100.25,), (200,)]


def test_numpy_numbers_in_a_mapping():
    table = sim.sweep(STEADY, {"workload.prompt": [{"mean": np.int64(200), "cv": np.float64(0)}]}).to_frame()
    assert table["workload.prompt"].tolist() == ['{"mean": 200, "cv": 0.0}']


def test_the_table_is_not_written_over_a_varied_trace(tmp_path):
    traces = [tmp_path / write_trace(tmp_path / name, rounds(100)) for name in ("a.csv", "b.csv")]
    before = traces[1].read_text()
    done = cli(
        "sweep", "heavy_coding", "--vary", f"workload.trace={traces[0]},{traces[1]}", "--out", traces[1]
    )
    assert (done.status, "b.csv" in done.err, traces[1].read_text()) == (2, True, before)


def test_the_headline_is_of_a_metric_that_moves():
    result = sim.sweep(STEADY, {"cache.ttl": ["off", "1h"]})
    assert shows(headline(result), result.to_frame().cost_usd.min())
