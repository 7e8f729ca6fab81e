"""The figure of `sim sensitivity`."""

import numpy as np
from matplotlib.axes import Axes

from sim.commands.sensitivity import page as sensitivity
from sim.commands.sensitivity.indices import Sensitivity
from sim.page.figures.bars import MOST_BARS, bars
from sim.page.figures.drawing import Drawing, Panel
from sim.page.figures.style import label, themed, wrapped
from sim.page.palette import BLUE, GREY, ORANGE
from sim.phrases.experiments import quoted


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
