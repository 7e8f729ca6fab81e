"""What a report adds to a result's page. Only a chart's traces and layout hold markup; the rest is plain text."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sim.page.html.paths import Paths

Spec = dict[str, Any]
"""A trace or a piece of layout, as plotly.js reads it. A trace with `when: {slider: stop}` is drawn only there."""


class Chart(NamedTuple):
    """One chart of a report: its title, its series and its layout."""

    title: str
    traces: Sequence[Spec]
    layout: Spec
    note: str = ""
    height: int = 340
    wide: bool = False
    cursor: Sequence[float | None] = ()
    """For each stop of the first slider, where it stands on the x axis."""


class Slider(NamedTuple):
    """A control that steps through named positions (`stops`), beginning at the index `start`."""

    label: str
    stops: Sequence[str]
    start: int = 0


class Paste(NamedTuple):
    """Text for the reader to copy, under a caption that says where it goes."""

    caption: str
    text: str


class Reading(NamedTuple):
    """The figures, any warning and the settings that are shown for one position of the sliders."""

    figures: Mapping[str, str]
    warning: str
    paste: Paste


class Recipe(NamedTuple):
    """How to get the same result again: a command, and the files that it names."""

    command: str
    seed: int
    files: Mapping[str, str]
    note: str = ""
    paths: Paths = Paths()
    """Those that the report must not show."""


class Report(NamedTuple):
    """What an HTML report adds to a page: charts, sliders, and how to get the result again."""

    about: str
    """Sentences that say what work the simulated agent did."""
    charts: Sequence[Chart]
    recipe: Recipe
    sliders: Sequence[Slider] = ()
    readings: Mapping[tuple[int, ...], Reading] = {}
    """By the stop of each slider."""
    advised: Paste | None = None
    """The settings of the headline, if no position of the sliders has them."""
