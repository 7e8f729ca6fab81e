"""Figures and tables, and users' names in them."""

import csv
from xml.etree import ElementTree

import matplotlib as mpl
import pytest

import sim
from tests.commands import cli
from tests.experiments.cases import STEADY, saved

NAMES = ["<script>", "[bold]", "$x^$", "=1+1"]


def words_in(svg):
    return [element.text for element in ElementTree.parse(svg).iter("{http://www.w3.org/2000/svg}text")]


@pytest.fixture(autouse=True)
def _text_stays_text_in_svg():
    with mpl.rc_context({"svg.fonttype": "none"}):
        yield


@pytest.mark.parametrize(
    ("command", "column"), [(["compare"], "scenario"), (["sweep", "--metric", "cost_usd"], "name")]
)
def test_names_stay_plain_text(tmp_path, command, column):
    files = [saved(tmp_path, STEADY, {"name": name}, f"{index}.yaml") for index, name in enumerate(NAMES)]
    which = files if column == "scenario" else [files[0], "--vary", "name=" + ",".join(map(repr, NAMES))]
    table, figure = tmp_path / "table.csv", tmp_path / "figure.svg"
    status, out, _ = cli(*command, *which, "--out", table, "--plot", figure)
    assert status == 0
    assert set(NAMES) <= {line.split()[0] for line in out.splitlines() if line.strip()}
    assert set(NAMES) <= set(words_in(figure))
    assert [row[column] for row in csv.DictReader(table.read_text().splitlines())] == [*NAMES[:3], "'=1+1"]


def test_names_stay_plain_text_in_a_notebook():
    html = sim.compare(dict.fromkeys(NAMES, STEADY))._repr_html_()
    assert "&lt;script&gt;" in html
    assert "<script>" not in html


@pytest.mark.parametrize(
    ("arguments", "file", "start"),
    [
        (["sensitivity", "--samples", 8], "indices.png", b"\x89PNG"),
        (["tune"], "front.pdf", b"%PDF"),
    ],
)
def test_figures_are_written(tmp_path, arguments, file, start):
    scenario = saved(tmp_path, STEADY, {"name": " ".join(NAMES)})
    status, out, _ = cli(*arguments, scenario, "--vary", "window=2K:20K", "--plot", tmp_path / file)
    assert status == 0
    assert out.startswith(" ".join(NAMES))
    assert (tmp_path / file).read_bytes().startswith(start)


def test_a_line_has_the_means_of_the_cells():
    (axes,) = sim.sweep(STEADY, ["turns=5,3,4", "base=1K,2K"], metrics="peak_context").plot().axes
    assert [line.get_xydata().tolist() for line in axes.lines] == [
        [[3, 3900], [4, 4900], [5, 5900]],
        [[3, 4900], [4, 5900], [5, 6900]],
    ]


def test_equal_series_over_named_values_stand_side_by_side():
    vary = ["policy.auto_compact=true,false", "cache.ttl=off,5m"]
    (axes,) = sim.sweep(sim.load(STEADY, turns=3), vary, metrics="peak_context").plot().axes
    (off, _), (live, _) = (marks.get_xydata().tolist() for marks in axes.get_legend_handles_labels()[0])
    assert off[1] == live[1] == 3900
    assert -0.5 < off[0] < live[0] < 0.5


def test_a_heat_map_has_the_first_key_across_and_explains_its_blanks():
    figure = sim.sweep(
        STEADY, ["turns=1:5:5", "base=0:400:5"], metrics=["peak_context", "cycle_turns"]
    ).plot()
    expected = [[base + 1000 * turns - 100 for turns in range(1, 6)] for base in range(0, 500, 100)]
    assert figure.axes[0].images[0].get_array().tolist() == expected
    assert len(figure.legends[0].texts) == 1


def test_bars_keep_long_names_apart_and_mark_what_is_unknown():
    result = sim.compare([STEADY], ["policy.autocompact_buffer=2K", "policy.warning_buffer=3K", "turns=3,30"])
    cycles = result.plot().axes[0]
    assert [name.get_text().split()[-1] for name in cycles.get_yticklabels()] == ["turns=3", "turns=30"]
    assert [text.get_position()[1] for text in cycles.texts] == [0]


def test_the_front_is_drawn_even_if_nothing_qualifies():
    (front,) = sim.tune(STEADY, "window=2K,10K", require="cost_usd<=0").plot(panel="front").axes
    # One that leaves work undone, one outside the limits, the front, and the current setting
    assert len(front.get_legend().texts) == 4
