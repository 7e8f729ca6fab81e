"""The charts of `sim replay`: each session against its log, and the errors or the varied keys' effects."""

from functools import partial

import numpy as np

from sim.commands.replay.outcomes import Replay
from sim.commands.replay.page import answer
from sim.logged.totals import TOKENS
from sim.page.chart import Bars, Chart, Histogram, Layer, Line, Markers, Scale
from sim.page.drawing import Drawing
from sim.page.key_words import values_in_words
from sim.page.palette import GREY, SKY
from sim.results.checks.work import LABELS
from sim.results.metrics import METRICS
from sim.results.statistics import Estimate, Values

BINS = 40
MOST_BARS = 30


def drawing(replay: Replay) -> Drawing:
    """Describe each session's simulated input against the recorded, and the errors or the varied keys' effects."""
    panels = {"sessions": partial(_sessions, replay)}
    if replay.cells:
        panels["changes"] = partial(_changes, replay)
    else:
        panels["errors"] = partial(_errors, replay)
    return Drawing(answer(replay), panels, size=(12, 5.5), columns=2)


def _inputs(replay: Replay) -> tuple[Values, Values]:
    """Return each session's recorded input and its simulated, in dollars if it is priced. None is zero."""
    parts = ["input_cost_usd"] if METRICS[replay.spent].unit == "usd" else TOKENS[:3]
    recorded = sum(replay.recorded[part] for part in parts)
    simulated = sum(replay.simulated[part] for part in parts)
    return np.maximum(recorded, 0.01), np.maximum(simulated, 0.01)


def _sessions(replay: Replay) -> Chart:
    """Chart each session's simulated input against its recorded, with the line on which they are equal."""
    unit = METRICS[replay.spent].unit
    recorded, simulated = _inputs(replay)
    ends = [0.9 * min(*recorded, *simulated), 1.1 * max(*recorded, *simulated)]
    return Chart(
        "Input cost of each session" if unit == "usd" else "Input tokens of each session",
        Scale("Recorded", unit, is_log=True),
        Scale("Simulated", unit, is_log=True),
        [
            Line(ends, ends, colour=GREY, weight=0.67),
            Markers(recorded, simulated, size=0.8, style="translucent"),
        ],
    )


def _errors(replay: Replay) -> Chart:
    """Chart how far the sessions' simulated inputs are from the recorded."""
    recorded, simulated = _inputs(replay)
    counts, edges = np.histogram(simulated / recorded - 1, BINS)
    return Chart(
        "Simulated against recorded",
        Scale("Error in a session's input", "share"),
        Scale("Sessions", is_whole=True),
        [Histogram(edges, [Layer("", SKY, counts)])],
    )


def _changes(replay: Replay) -> Chart:
    """Chart what each setting would change. One that fails a check has no bar, and says which."""
    spent = METRICS[replay.spent]
    names, differences = [], []
    for cell in replay.cells[:MOST_BARS]:
        failed = [f"({LABELS[failure.check]})" for failure in cell.failures]
        names.append(" ".join([values_in_words(cell.values), *failed]))
        differences.append(Estimate() if failed else cell.differences[replay.spent])
    return Chart(
        f"{spent.label}, against their own policy",
        Scale(unit=spent.unit, marks_zero=True),
        Scale(names=names, letters=64),
        [Bars(differences, colour=SKY)],
    )
