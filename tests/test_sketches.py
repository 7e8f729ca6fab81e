"""Small pictures survive a pipe, a narrow terminal and one without Unicode."""

import io

import pytest
from rich.console import Console

from sim.page.chart import Chart, Line, Markers, Scale
from sim.page.parts import Page, Table
from sim.page.sketch import Bar, Share, sketch_bar, sketch_chart
from sim.page.terminal import as_text, show

WINDOWS = Scale("window", "tokens", is_log=True, ticks=[1e5, 1e6])
VALLEY = Chart(
    "",
    WINDOWS,
    Scale(unit="usd"),
    [Line([1e5, 10**5.5, 1e6], [80, 20, 80]), Markers([10**5.5], [20], name="best")],
)
BAR = Bar([Share("base", 19_000), Share("used", 1), Share("free", 147_999), Share("reserve", 33_000)])
PAGE = Page(
    "a · b",
    "It is 3 ± 1.",
    [VALLEY, BAR, Table(("x", "y"), [["→ a", "–"]])],
    ["The method, by a summary of each turn."],
)


def test_the_arrow_is_under_the_lowest_column():
    *rows, _, arrow = sketch_chart(VALLEY, 100).splitlines()
    column = arrow.index("^")
    assert [row.ljust(column + 1)[column] for row in rows] == [" ", " ", " ", "█"]  # a quarter of the top
    assert [row[5] for row in rows] == ["█"] * 4


def test_a_bar_gives_each_part_its_share_and_hides_none():
    drawn = sketch_bar(BAR, 100).splitlines()[0]
    assert [drawn.count(shade) for shade in "█▓░▒"] == [6, 1, 43, 10]


@pytest.mark.parametrize("width", [30, 100])
def test_a_page_fits_a_terminal_without_unicode(width):
    stream = io.TextIOWrapper(io.BytesIO(), "ascii")  # which raises on anything else
    show(PAGE, Console(file=stream, width=width))
    stream.seek(0)
    lines = stream.read().splitlines()
    assert max(map(len, lines)) <= width
    assert sum("#" in line for line in lines) >= 5


@pytest.mark.parametrize("line", [Line([1], [5]), Line([1, 2], [0, 0]), Line([1, 2, 3], [1, None, 2])])
def test_a_line_with_little_to_show_is_drawn(line):
    assert len(sketch_chart(Chart("", Scale(), Scale(), [line]), 80).splitlines()) == 5


def test_the_explanation_and_the_terms_are_shown_only_when_asked_for():
    short, whole = as_text(PAGE), as_text(PAGE.explained())
    assert whole.startswith(as_text(PAGE._replace(explanation=())))
    assert ["summary of each" in shown for shown in (short, whole)] == [False, True]
    assert PAGE.glossary.split(".")[0] in whole


def test_only_a_page_that_holds_something_back_points_to_it():
    assert "--explain" in as_text(PAGE).splitlines()[-1]
    assert "--explain" not in as_text(PAGE.explained())
