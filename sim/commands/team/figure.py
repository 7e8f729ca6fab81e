"""The figure of `sim team`: demand through the day, against each limit."""

from functools import partial

from matplotlib.axes import Axes

from sim.commands.team.demand import HOURS, MEAN, TIME, Demand, busiest, caption, demands
from sim.commands.team.page import answer
from sim.commands.team.plan import Plan
from sim.page.figures.drawing import Drawing, Panel
from sim.page.figures.style import in_unit, legend, themed, wrapped
from sim.page.palette import BLUE, RED, SKY


def drawing(plan: Plan) -> Drawing:
    """Describe a panel for each bucket, with the mean and the busiest minute at each time of day."""
    found = demands(plan)

    def draw(each: Demand, axes: Axes) -> None:
        axes.fill_between(HOURS, each.most, color=themed(SKY), alpha=0.5, linewidth=0, label=busiest(plan))
        axes.plot(HOURS, each.mean, color=themed(BLUE), label=MEAN)
        if each.drawn_limit:
            axes.axhline(each.drawn_limit, color=themed(RED), linestyle="--", label="Limit")
        axes.set(xlim=(0, 24), ylim=(0, each.top), xticks=range(0, 25, 2))
        axes.set_xlabel(f"{wrapped(TIME, axes)}\n{wrapped(caption(found), axes)}")
        axes.set_title(wrapped(each.verdict, axes), loc="right", fontsize="small", fontweight="normal")
        in_unit(axes.yaxis, each.unit)
        legend(axes)

    panels = {
        each.label.split()[0].lower(): Panel(each.label, partial(draw, each), "ylabel") for each in found
    }
    return Drawing(
        answer(plan), (11, 8.5), panels, lambda figure: figure.subplots(len(found), sharex=True), True
    )
