"""The charts of `sim team`: demand through the day against each limit, and the bill of each run."""

from functools import partial

import numpy as np

from sim import text
from sim.commands.team.demand import HOURS, STEP, Demand, busiest, caption, demands
from sim.commands.team.page import answer
from sim.commands.team.plan import Plan
from sim.page.chart import AnySeries, Band, Chart, Line, Markers, Rule, Scale
from sim.page.drawing import Drawing
from sim.page.html.parts import Report
from sim.page.palette import INK, RED, SKY
from sim.phrases.about import about
from sim.phrases.recipe import recipe


def drawing(plan: Plan) -> Drawing:
    """Describe a panel for each bucket, with the mean and the busiest minute at each time of day."""
    buckets = demands(plan)
    panels = {demand.kind: partial(_demand, plan, demand, caption(buckets)) for demand in buckets}
    return Drawing(answer(plan), panels, size=(11, 8.5), shared="x", has_one_legend=True)


def report(plan: Plan, target: float | None = None) -> Report:
    """Build the report: a chart of what a period may cost, and one for each bucket."""
    charts = [_demand(plan, demand, caption([demand])) for demand in demands(plan)]
    if plan.is_priced and not (plan.is_cut_short or plan.withheld):
        charts.insert(0, _bills(plan))
    return Report(about([plan.scenario]), charts, recipe("team", [plan.scenario], [("--target", target)]))


def _demand(plan: Plan, demand: Demand, footnote: str) -> Chart:
    """Chart what the team takes from one bucket through the day."""
    hover = [
        (
            f"{_clock(step * STEP)} to {_clock((step + 1) * STEP)}",
            f"Mean {text.amount(mean, demand.unit)}",
            f"Busiest {text.amount(most, demand.unit)}",
        )
        for step, (mean, most) in enumerate(zip(demand.mean, demand.most, strict=True))
    ]
    series: list[AnySeries] = [
        Band(
            HOURS, np.zeros(len(HOURS)), demand.most, opacity=0.5, name=busiest(plan), colour=SKY, hover=hover
        ),
        Line(HOURS, demand.mean, name="Mean minute", colour=INK, hover=hover),
    ]
    if demand.drawn_limit:
        series.append(Rule(demand.drawn_limit, weight=1, name="Limit", colour=RED))
    return Chart(
        f"{demand.kind.capitalize()} a minute",
        Scale("Hours from the start of the day", low=0, high=24, ticks=range(0, 25, 3)),
        Scale(unit=demand.unit, low=0, high=demand.top),
        series,
        finding=demand.verdict,
        footnote=footnote,
    )


def _clock(minutes: int) -> str:
    return f"{minutes // 60}:{minutes % 60:02}"


def _bills(plan: Plan) -> Chart:
    """Chart the cost of each run, within the range that one real period may fall in."""
    costs = sorted(plan.totals("cost_usd"))
    left, right = 0.5, len(costs) + 0.5
    series: list[AnySeries] = []
    if period := plan.one_period("cost_usd"):
        name = f"One real period, with a chance of {period.coverage:.0%}"
        series.append(
            Band([left, right], [period.low, period.low], [period.high, period.high], name=name, colour=SKY)
        )
    series.append(
        Markers(np.arange(1, len(costs) + 1), costs, hover=[[text.dollars(cost)] for cost in costs])
    )
    return Chart(
        "Cost of the period",
        Scale("Runs, from the cheapest to the dearest", low=left, high=right, ticks=()),
        Scale(unit="usd", low=0),
        series,
        note="Each dot is one run.",
    )
