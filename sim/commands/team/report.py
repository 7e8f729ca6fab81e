"""The report of `sim team`: demand through the day against each limit, and the bill of each run."""

from sim import text
from sim.commands.team.demand import HOURS, MEAN, STEP, TIME, Demand, busiest, caption, demands
from sim.commands.team.plan import Plan
from sim.page.html.drawing import axis, layout, plain, trace
from sim.page.html.parts import Chart, Report, Spec
from sim.page.palette import BLUE, RED, SKY
from sim.phrases.about import about
from sim.phrases.recipe import recipe


def report(plan: Plan, target: float | None = None) -> Report:
    """Build the report: a chart for each bucket, and one of what a period may cost."""
    charts = [_demand(each, busiest(plan)) for each in demands(plan)]
    if plan.is_priced and not (plan.is_cut_short or plan.withheld):
        charts.append(_bills(plan))
    return Report(about([plan.scenario]), charts, recipe("team", [plan.scenario], [("--target", target)]))


def _demand(found: Demand, busiest: str) -> Chart:
    told = [
        plain(
            f"{_clock(step * STEP)} to {_clock((step + 1) * STEP)}",
            f"Mean {text.amount(mean, found.unit)}",
            f"Busiest {text.amount(most, found.unit)}",
        )
        for step, (mean, most) in enumerate(zip(found.mean, found.most, strict=True))
    ]
    traces = [
        trace(
            HOURS, found.most, busiest, told, mode="lines", fill="tozeroy", line={"color": SKY, "width": 1}
        ),
        trace(HOURS, found.mean, MEAN, told, mode="lines", line={"color": BLUE}),
    ]
    if found.drawn_limit:
        line = {"color": RED, "dash": "dash"}
        traces.append(trace([0, 24], [found.drawn_limit] * 2, "Limit", mode="lines", line=line))
    frame = layout(axis(TIME, range=[0, 24], dtick=4), axis("", found.unit, range=[0, found.top]))
    return Chart(found.label, traces, frame, f"{found.verdict} {caption([found])}", height=380)


def _clock(minutes: int) -> str:
    return f"{minutes // 60}:{minutes % 60:02}"


def _bills(plan: Plan) -> Chart:
    costs = sorted(plan.totals("cost_usd"))
    places, ends = list(range(1, len(costs) + 1)), [0.5, len(costs) + 0.5]
    told = (plain(text.dollars(cost)) for cost in costs)
    traces = [trace(places, costs, hover=told, mode="markers", marker={"color": BLUE, "size": 8})]
    if found := plan.one_period("cost_usd"):
        name = f"One real period, with a chance of {found.coverage:.0%}"
        corners = [found.low, found.low, found.high, found.high]
        shade: Spec = {"mode": "none", "fill": "toself", "fillcolor": SKY, "opacity": 0.25}
        traces.insert(0, trace([*ends, *ends[::-1]], corners, name, **shade))
    across = axis("Runs, from the cheapest to the dearest", range=ends, showticklabels=False, showgrid=False)
    frame = layout(across, axis("", "usd", rangemode="tozero"), showlegend=bool(found))
    return Chart("Cost of the period", traces, frame, "Each dot is one run.", height=380)
