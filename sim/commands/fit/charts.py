"""The charts of `sim fit`: what the logs show, beside what the fitted scenario gives."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from sim import text
from sim.commands.fit.evidence import COMPARED, Fit
from sim.commands.fit.forecast import MARKS, requests_until
from sim.commands.fit.page import answer
from sim.page.chart import Chart, Dash, Line, Scale
from sim.page.drawing import Drawing
from sim.page.palette import INK, ORANGE, SERIES
from sim.results.statistics import Values
from sim.workload.table import RequestTable

TIMES = (1, 10, 60, 600, 3600, 86_400)
"""The ticks of a scale of waits, in seconds."""


def drawing(fit: Fit) -> Drawing:
    """Describe the distributions seen in the logs beside those that the fitted scenario gives."""
    panels = {name: partial(_distribution, fit, name) for name in fit.distributions}
    panels["growth"] = partial(_growth, fit)
    return Drawing(answer(fit), panels, size=(16, 7.5), columns=4)


def _distribution(fit: Fit, name: str) -> Chart:
    """Chart the share of the observed and of the simulated values that are at or below each size."""
    title, unit = COMPARED[name]
    observed, simulated = fit.distributions[name]
    return Chart(
        title,
        Scale(unit=unit, is_log=True, ticks=TIMES if unit == "seconds" else None),
        Scale("Share at or below", "share", low=0, high=1),
        [
            _cumulative(observed, "Observed", INK, "solid"),
            _cumulative(simulated, "Simulated", ORANGE, "dashed"),
        ],
        legend="upper left",
    )


def _cumulative(values: Values, name: str, colour: str, dash: Dash) -> Line:
    """Return the steps of an empirical distribution. Values under 1 count as 1, to fit a log scale."""
    ordered = np.sort(np.maximum(values, 1))
    sizes = np.concatenate([ordered[:1], ordered])
    return Line(sizes, np.linspace(0, 1, len(sizes)), name=name, colour=colour, dash=dash, is_stepped=True)


def _growth(fit: Fit) -> Chart:
    """Chart how many requests it takes a session to add each of a few numbers of tokens."""

    def not_there_yet(tables: Sequence[RequestTable], mark: int, side: str, colour: str, dash: Dash) -> Line:
        curve, name = requests_until(tables, mark), f"{text.tokens(mark)}, {side}"
        requests, shares = np.append(0, curve.times), np.append(1, curve.waiting)
        return Line(requests, shares, name=name, colour=colour, dash=dash, is_stepped=True)

    fresh = [table for table, is_fresh in zip(fit.observed, fit.fresh, strict=True) if is_fresh]
    lines = []
    for mark, colour in zip(MARKS, SERIES, strict=False):
        lines.append(not_there_yet(fresh or fit.observed, mark, "observed", colour, "solid"))
        lines.append(not_there_yet(fit.simulated, mark, "simulated", colour, "dotted"))
    return Chart(
        "Requests until it adds so much",
        Scale("Requests", low=0),
        Scale("Share not there yet", "share", low=0, high=1.02),
        lines,
        legend="right margin",
    )
