"""The figures of `sim compare` and `sim sensitivity`: ranked bars with their intervals."""

import textwrap
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from sim.analysis.experiments.comparison import Comparison
from sim.analysis.experiments.sensitivity import Sensitivity
from sim.analysis.experiments.subject import ALL_METRICS
from sim.analysis.statistics import Estimate
from sim.report.curves import bands, whiskers
from sim.report.figures.drawing import Drawing, Panel
from sim.report.figures.style import in_unit, label, themed, wrapped
from sim.report.pages import compare, sensitivity
from sim.report.pages.experiments import marked, quoted
from sim.report.palette import BLUE, GREY, INK, ORANGE, SKY

MOST_BARS = 15


def comparison(found: Comparison) -> Drawing:
    """Describe a panel of bars for each metric, and one for its paired differences from the first scenario.

    The whole figure has the main metrics.
    """
    sides, shown = found.sides, found.shown
    # Wrapped, not cut: the names that --vary makes differ only at their ends.
    names = [
        textwrap.fill(marked(label(side.scenario.name, 120), found.failures_of(side)), 40) for side in sides
    ]

    def draw(name: str, axes: Axes, paired: bool = False) -> None:
        rows = found.differences if paired else [side.metrics for side in sides]
        estimates, unit = [row[name] for row in rows], ALL_METRICS[name].unit
        colours = [GREY if found.failures_of(side) else themed(SKY) for side in sides[paired:]]
        bars(axes, range(len(rows)), estimates, color=colours, capsize=3)
        for place, estimate in enumerate(estimates):
            if estimate.mean is None:
                axes.text(0, place, " no figure", va="center", fontsize="small")
        if paired:
            axes.axvline(0, color=GREY, linewidth=0.8)
        else:
            axes.set_xlim(0, None)
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.set_yticks(range(len(rows)), names[paired:])
        axes.xaxis.set_major_locator(MaxNLocator(4))
        in_unit(axes.xaxis, unit)

    height = 2 + (0.4 + 0.2 * max(name.count("\n") for name in names)) * len(sides)
    longest = max(len(line) for name in names for line in name.split("\n"))
    width = max(
        13, 0.085 * longest + 3.3 * len(shown)
    )  # so that the titles of the panels do not run together
    panel = partial(Panel, titles="xlabel", size=(7.5, height - 0.8))
    metrics = {name: ALL_METRICS[name].label for name in (*shown, *found.subject.metrics)}
    panels = {name: panel(title, partial(draw, name)) for name, title in metrics.items()}
    for name, title in metrics.items():
        change = f"{title}: change from {label(sides[0].scenario.name)}"
        panels[f"{name}_difference"] = panel(change, partial(draw, name, paired=True))
    return Drawing(
        compare.answer(found),
        (width, height),
        panels,
        lambda figure: figure.subplots(1, len(shown), sharey=True, squeeze=False)[0],
    )


def indices(found: Sensitivity) -> Drawing:
    """Describe the share of the variance that each of the most important keys explains, alone and in total."""
    top = dict(list(found.indices.items())[:MOST_BARS])
    some = f"; the top {MOST_BARS} of {len(found.indices)} keys" if len(found.indices) > MOST_BARS else ""

    def draw(axes: Axes) -> None:
        rows = np.arange(len(top))
        for order, name, shift, colour in (
            ("total", "With the other keys", -0.2, BLUE),
            ("first", "Alone", 0.2, ORANGE),
        ):
            estimates = [getattr(index, order) for index in top.values()]
            bars(axes, rows + shift, estimates, height=0.4, color=themed(colour), label=name)
        axes.set_yticks(rows, [label(key) for key in top])
        axes.set_xlabel(
            wrapped(f"Share of the variation in {quoted(found.metric)}", axes) + f"\nwith 95% intervals{some}"
        )
        axes.set_ylim(len(top) - 0.5, -0.5)
        axes.axvline(0, color=GREY, linewidth=0.8)
        axes.legend(loc="lower right")

    height = 2.2 + 0.42 * len(top)
    return Drawing(
        sensitivity.answer(found), (10, height), {"indices": Panel("", draw, size=(10, height - 0.8))}
    )


def bars(axes: Axes, places: ArrayLike, estimates: Sequence[Estimate], **style: Any) -> None:
    """Draw estimates as horizontal bars, with whiskers for their intervals."""
    axes.barh(
        places, np.nan_to_num(bands(estimates)[0]), xerr=whiskers(estimates), ecolor=themed(INK), **style
    )
