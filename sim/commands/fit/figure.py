"""The figure of `sim fit`."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from sim import text
from sim.commands.fit import page as fit_page
from sim.commands.fit.evidence import COMPARED, Fit
from sim.commands.fit.forecast import MARKS, requests_until
from sim.page.figures.drawing import Drawing, Panel, grid
from sim.page.figures.style import in_unit, series_colour, themed
from sim.page.palette import INK, ORANGE

TIMES = (1, 10, 60, 300, 3600, 86_400)


def fit(found: Fit) -> Drawing:
    """Describe the distributions seen in the logs beside those that the fitted scenario gives."""
    panels = {
        name: Panel(COMPARED[name][0], partial(_distribution, found, name), "xlabel")
        for name in found.distributions
    }
    panels["growth"] = Panel("Requests until it adds so much", partial(_growth, found))
    return Drawing(fit_page.answer(found), (16, 7.5), panels, grid(len(panels), 4))


def _distribution(found: Fit, name: str, axes: Axes) -> None:
    sides = zip(found.distributions[name], ("Observed", "Simulated"), (INK, ORANGE), ("-", "--"), strict=True)
    for values, side, colour, dash in sides:
        axes.ecdf(np.maximum(values, 1), label=side, color=themed(colour), linestyle=dash)
    axes.set(xscale="log", ylabel="Share at or below")
    if COMPARED[name][1] == "seconds":
        axes.set_xticks(TIMES)
    in_unit(axes.xaxis, COMPARED[name][1])
    axes.tick_params(axis="x", which="minor", labelbottom=False)
    in_unit(axes.yaxis, "share")
    axes.legend(loc="upper left")


def _growth(found: Fit, axes: Axes) -> None:
    fresh = [table for table, is_fresh in zip(found.observed, found.fresh, strict=True) if is_fresh]
    sides = ((fresh or found.observed, "-", "observed"), (found.simulated, ":", "simulated"))
    for index, mark in enumerate(MARKS):
        for tables, style, side in sides:
            curve, name = requests_until(tables, mark), f"{text.tokens(mark)}, {side}"
            times, shares = np.append(0, curve.times), np.append(1, curve.waiting)
            axes.step(times, shares, style, where="post", color=series_colour(index), label=name)
    axes.set(xlabel="Requests", ylabel="Share not there yet", ylim=(0, 1.02))
    in_unit(axes.yaxis, "share")
    axes.set_xlim(0, 1.5 * axes.get_xlim()[1])  # room for the legend
    axes.legend(fontsize="x-small", loc="upper right")
