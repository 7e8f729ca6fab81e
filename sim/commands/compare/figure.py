"""The figure of `sim compare`."""

import textwrap
from functools import partial

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from sim.commands.compare import page as compare
from sim.commands.compare.comparison import Comparison
from sim.experiments.subject import ALL_METRICS
from sim.page.figures.bars import bars
from sim.page.figures.drawing import Drawing, Panel
from sim.page.figures.style import in_unit, label, themed
from sim.page.palette import GREY, SKY
from sim.phrases.experiments import marked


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
