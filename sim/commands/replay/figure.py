"""The figure of `sim replay`."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

from sim.commands.replay import page as replay_page
from sim.commands.replay.outcomes import Replay
from sim.logged.totals import TOKENS
from sim.page.figures.bars import bars
from sim.page.figures.drawing import Drawing, Panel, grid
from sim.page.figures.style import in_unit, label, themed
from sim.page.palette import BLUE, GREY, SKY
from sim.page.values import assignments
from sim.results.checks.work import LABELS
from sim.results.metrics import METRICS
from sim.results.statistics import Estimate


def replay(found: Replay) -> Drawing:
    """Describe each session's simulated input against the recorded, and the errors or the varied keys' effects."""
    spent, unit, _ = METRICS[found.spent]
    what, parts = ("Input cost", ["input_cost_usd"]) if unit == "usd" else ("Input tokens", list(TOKENS[:3]))
    recorded, simulated = (
        np.maximum(sum(side[part] for part in parts), 0.01) for side in (found.recorded, found.simulated)
    )

    def sessions(axes: Axes) -> None:
        axes.loglog(recorded, simulated, "o", color=themed(BLUE), alpha=0.5, markersize=4)
        axes.axline((recorded[0],) * 2, (recorded[0] * 1.01,) * 2, color=GREY, linewidth=1)
        axes.set(xlabel="Recorded", ylabel="Simulated")
        for axis in (axes.xaxis, axes.yaxis):
            if max(recorded) < 100 * min(recorded):  # powers of ten alone would be too few
                axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            in_unit(axis, unit)
        axes.tick_params(which="minor", labelbottom=False, labelleft=False)

    def changes(axes: Axes) -> None:
        cells = found.cells[:30]
        differences = [Estimate() if cell.failures else cell.differences[found.spent] for cell in cells]
        bars(axes, range(len(cells)), differences, color=themed(SKY))
        names = [
            label(assignments(cell.values))
            + "".join(f" ({LABELS[failure.check]})" for failure in cell.failures)
            for cell in cells
        ]
        axes.set_yticks(range(len(cells)), names)
        axes.set_ylim(len(cells) - 0.5, -0.5)
        axes.locator_params("x", nbins=5)
        in_unit(axes.xaxis, unit)

    def errors(axes: Axes) -> None:
        axes.hist(simulated / recorded - 1, bins=40, color=themed(SKY))
        axes.set_ylabel("Sessions")
        in_unit(axes.xaxis, "share")

    panels = {"sessions": Panel(f"{what} of each session", sessions)}
    if found.cells:
        panels["changes"] = Panel(f"{spent}, against their own policy", changes, "xlabel", (7.5, 5.5))
    else:
        panels["errors"] = Panel("Simulated against recorded", errors, "xlabel")
    return Drawing(replay_page.answer(found), (12, 5.5), panels, grid(2, 2))
