"""The page of `sim team`."""

from sim import text
from sim.capacity.changes import clause, sentence
from sim.commands.team.budget import FEWEST_RUNS
from sim.commands.team.plan import Plan, rates_of
from sim.page.parts import Page, PageItem, Table
from sim.phrases.runs import describe_causes, describe_prices, headline
from sim.results.checks.work import stalled
from sim.results.team_metrics import TEAM_METRICS
from sim.runner.period import DAYS_A_MONTH
from sim.scenario.team import Limits

COUNTED = {"requests": "requests", "input": "input tokens", "output": "output tokens"}
LEFT_OUT = (
    *("calls", "throttled_calls", "total_tokens", "days_played"),
    *("stalls", "subagents", "subagent_stalls", "added_tokens", "discarded_tokens", "discarded_share"),
)
"""The metrics that the table does without, beside the rates of problems, which the headline gives."""
HOW_FAR = "--target 1% finds how far"
SOURCES = {
    "people": "how much people differ (team.between_people)",
    "days": "how much days differ (team.between_days)",
    "sessions": "how many sessions a person happens to start and how long they run",
}


def page(plan: Plan) -> Page:
    """Build the page: the bill and whether the limits hold, then the figures and how far to trust them."""
    blocks: list[PageItem] = []
    if stalled(plan.metrics):
        blocks += describe_causes(plan.causes)
    blocks += [_explain(plan, problem) for problem in plan.problems]
    blocks += _budget(plan)
    if not plan.withheld:
        blocks.append(_usage(plan))
    blocks.append(_table(plan))
    if plan.limits:
        blocks.append(describe_limits(plan.limits))
    if "waits" in plan.keys and "queue_grows" not in plan.problems:
        blocks.append(f"For fewer calls to wait, {clause(plan.keys['waits'])}; {HOW_FAR}.")
    blocks += _spread(plan)
    blocks.append(describe_prices(plan.scenario))
    return Page(title(plan), answer(plan), blocks)


def people(count: int) -> str:
    """Write a number of people."""
    return "1 person" if count == 1 else f"{count:,} people"


def title(plan: Plan) -> str:
    """Return the page's title: the scenario's name, window, team, runs and seed."""
    scenario = plan.scenario
    return " · ".join(
        [
            scenario.name.replace("\n", " "),
            f"{text.tokens(scenario.window)} window",
            people(plan.team.people),
            f"{text.plural(scenario.runs, 'simulated period')} of {text.plural(plan.team.days, 'day')}",
            f"seed {scenario.seed}",
        ]
    )


def answer(plan: Plan) -> str:
    """Return the headline: what the period will cost, and whether the limits hold."""
    period = f"{text.plural(plan.team.days, 'working day')} of {people(plan.team.people)}"
    if plan.withheld:
        said = headline(
            f"There is no budget for {period}, and no word on what limits they need.", plan.failures
        )
        return f"{said} {_verdict(plan)}" if plan.problems else said
    if plan.is_cut_short:
        cost = f"The work of {period} cannot be done, so its cost is not known."
    elif plan.is_priced and 0 < plan.problems.get("queue_grows", 0) < len(plan.periods):
        # Runs whose queue ran away cost many times what the others did, so no run is near the mean.
        costs = plan.totals("cost_usd")
        cost = f"{period} will cost anything from {text.dollars(min(costs))} to {text.dollars(max(costs))}."
    elif plan.is_priced:
        about = "more than" if plan.failures else "about"
        cost = f"{period} will cost {about} {text.dollars(plan.totals('cost_usd').mean())}."
    else:
        cost = f"The cost of {period} is not known, as the model has no price."
    return " ".join([headline(cost, plan.failures), _verdict(plan), *_unreached_cap(plan)])


def _verdict(plan: Plan) -> str:
    """Say whether the limits hold, and how many calls wait if they do."""
    if plan.limits is None:
        return "No limits are set, so no call waits."
    named = {
        "never_fits": "some calls can never fit",
        "queue_grows": "the queue of waiting calls only grows",
        "spend_cap": f"the monthly spend cap is reached on working day {plan.cap_day}",
    }
    if problems := [named[name] + _how_often(plan, count) for name, count in plan.problems.items()]:
        return f"The limits do not hold: {', and '.join(problems)}."
    share = plan.metrics["throttled_share"].mean
    if not share:
        if plan.failures:
            return "No call had to wait, but the undone work would add to the demand."
        return "The limits hold: no call to the model had to wait."
    wait = text.duration(plan.totals("limit_wait_s").sum() / plan.totals("throttled_calls").sum())
    through = "" if plan.failures else "The limits let all the work through, but "
    return (
        f"{through}{_share(share)} of calls wait, for {wait} on average, "
        f"mostly for the limit on {COUNTED[plan.tightest]}."
    )


def _share(share: float) -> str:
    """Format a share of calls, without rounding a tiny one to 0."""
    return "under 0.01%" if share < 1e-4 else text.percent(share)


def _how_often(plan: Plan, count: int) -> str:
    """Say in how many periods a problem was met, unless it was met in all."""
    return "" if count == len(plan.periods) else f" in {count} of {len(plan.periods)} simulated periods"


def _explain(plan: Plan, problem: str) -> str:
    """Say what causes a problem of the limits, what the figures mean in spite of it, and what to change."""
    assert plan.limits is not None
    changes = plan.keys[problem]
    if problem == "never_fits":
        too_large = " ".join(
            f"The largest call needs {text.count(plan.largest_call[kind])} of the limit on {COUNTED[kind]}, "
            f"which never has more than {text.count(bucket)} to give at once."
            for kind, bucket in plan.too_small.items()
        )
        return (
            f"{too_large} A real server would refuse such a call every time; a period has "
            f"{text.count(plan.totals('never_fit_calls').mean())} of them. Here they are let in, so that "
            f"the bill is whole. Make the calls smaller, or {clause(changes)}."
        )
    if problem == "queue_grows":
        said = (
            f"The team asks for more {COUNTED[plan.tightest]} than the limit gives, so that calls "
            "wait for a whole day without a break."
        )
        if plan.is_cut_short:
            said += " No more days were begun once that was clear, so the sums below are too low."
        return f"{said} To end that, {clause(changes)}; {HOW_FAR}."
    return (
        f"At the cap of {text.dollars(plan.limits.monthly_cap or 0)} a real server refuses every call "
        f"until the next month. Here the work goes on, to show what the budget must be. {sentence(changes)}"
    )


def _budget(plan: Plan) -> list[str]:
    """Say what range one real period may cost, and what a person costs."""
    if not plan.is_priced or plan.is_cut_short or plan.withheld:
        return []
    cost, day = plan.metrics["cost_usd"], plan.active_day.mean
    likely = plan.one_period("cost_usd")
    if likely is None:
        said = (
            f"There are too few runs to give the range that one real period may fall in; "
            f"that takes --runs {FEWEST_RUNS} or more."
        )
    elif likely.low < likely.high:
        said = (
            f"Budget for {text.span(likely.low, likely.high, 'usd')}: "
            f"one real period falls in that range with a chance of {likely.coverage:.0%}."
        )
    else:
        said = "Every period costs the same."
    if cost.low != cost.high:
        said += (
            " The table's 95% interval is only the simulation's doubt about the mean, so do not budget by it."
        )
    if day is None:
        return [said]
    dear = text.amount(plan.dear_active_day, "usd")
    return [
        said,
        f"A person costs {text.dollars(day)} on an active day (one with a session), "
        f"and at most {dear} on 90% of such days.",
    ]


def _table(plan: Plan) -> Table:
    """Return the table of metrics, with only the columns that so many runs can fill."""
    headings = ["", "mean"]
    if len(plan.periods) > 1:
        headings.append("95% interval")
    if plan.one_period("sessions"):
        headings.append("one real period")
    rows = []
    for name, estimate in plan.metrics.items():
        metric = TEAM_METRICS[name]
        if name in LEFT_OUT or metric.unit == "rate":
            continue
        if not estimate.mean and name != "sessions":
            continue
        likely = plan.one_period(name)
        row = [
            metric.label,
            text.amount(estimate.mean, metric.unit),
            text.span(estimate.low, estimate.high, metric.unit),
            text.span(likely.low, likely.high, metric.unit) if likely else "",
        ]
        rows.append(row[: len(headings)])
    return Table(tuple(headings), rows)


def describe_limits(limits: Limits) -> str:
    """Say what some limits allow."""
    rates = [f"{text.tokens(rate)} {COUNTED[kind]}" for kind, rate in rates_of(limits).items()]
    allowed = [f"{text.listed(rates)} a minute"] if rates else []
    if limits.monthly_cap:
        allowed.append(f"{text.dollars(limits.monthly_cap)} a month")
    whose = f"The limits (preset {limits.preset})" if limits.preset else "The limits"
    return f"{whose} are {', and '.join(allowed) or 'all off'}."


def _unreached_cap(plan: Plan) -> list[str]:
    """Warn of a spend cap that the period could not put to the test."""
    cap = plan.limits.monthly_cap if plan.limits else None
    if not cap or plan.cap_day:
        return []
    if plan.person_day is None:
        return ["Without a price, the spend cap cannot be checked."]
    month = plan.person_day.mean * plan.team.people * DAYS_A_MONTH
    if month < cap:
        return []
    return [f"The period ends under the spend cap, but a whole month would cost about {text.dollars(month)}."]


def _usage(plan: Plan) -> str:
    """Name the assumption that the whole bill rests on."""
    return (
        f"The bill is proportional to the assumed {text.plural(plan.team.sessions_per_day, 'session')} "
        "a person and day (team.sessions_per_day), and no range here allows for that being wrong. "
        "`sim fit` measures it from the logs of a pilot group."
    )


def _spread(plan: Plan) -> list[str]:
    """Say what makes one period differ most from another."""
    if plan.withheld:
        return []
    team, said = plan.team, []
    if shares := plan.variance_shares:
        first, *rest = sorted(shares, key=shares.__getitem__, reverse=True)
        others = " and ".join(f"{source} give {shares[source]:.0%}" for source in rest)
        said.append(
            f"The main reason that one period's bill differs from another's is {SOURCES[first]}. "
            f"That gives {shares[first]:.0%} of the variance, while {others}."
        )
    if alike := [source for source in ("people", "days") if not getattr(team, f"between_{source}")]:
        keys = " and ".join(f"team.between_{source}" for source in alike)
        said.append(
            f"This scenario takes all {' and all '.join(alike)} to be alike. Real ones differ, so the ranges "
            f"are too narrow and the peaks too low; set {keys}."
        )
    return said
