"""The page of `sim compare`."""

from collections.abc import Sequence

from sim import text
from sim.commands.compare.comparison import Comparison, Side
from sim.experiments.subject import ALL_METRICS, SESSIONS, TEAMS
from sim.experiments.unmeasured import cure, how_often
from sim.page.estimates import with_interval
from sim.page.parts import Page, PageItem, Table
from sim.phrases.experiments import (
    capital,
    change_or_chance,
    describe_period,
    heading,
    how_to_allow,
    lacks_a_figure,
    quoted,
    stacked,
)
from sim.phrases.runs import ask_for_runs, change, describe_causes, describe_prices, headline
from sim.results.checks import work

SHOWN = {
    SESSIONS: (
        "first_compaction_turns",
        "cycle_turns",
        "compactions",
        "cost_usd",
        "compaction_wait_s",
        "verbatim_tokens",
        "lost_tokens",
        "overflow_rate",
        "stall_rate",
    ),
    TEAMS: (
        "cost_usd",
        "peak_requests_per_minute",
        "peak_input_per_minute",
        "peak_output_per_minute",
        "throttled_share",
        "longest_wait_s",
    ),
}
TRADED = {
    SESSIONS: "holds the most of the conversation word for word, {} tokens",
    TEAMS: "has the lowest peak, {} input tokens a minute",
}
MOST_IN_FULL = 3


def page(found: Comparison) -> Page:
    """Build the page: each scenario's metrics, and their differences from the first scenario's."""
    first, subject, in_full = found.sides[0].scenario, found.subject, len(found.sides) <= MOST_IN_FULL
    shown = found.shown
    if in_full and not found.asked:
        cost = SHOWN[subject].index("cost_usd")
        shown = tuple(dict.fromkeys([*SHOWN[subject][:cost], found.spent, *SHOWN[subject][cost:]]))
    if in_full:
        shown = tuple(dict.fromkeys([*shown, *(work.METRIC_OF[failure.check] for failure in found.left_out)]))
    blocks: list[PageItem] = [
        *_one_model(found),
        _by_metric(found, shown) if in_full else _by_scenario(found),
        f"Each difference is from {first.name}, taken {subject.run} by {subject.run}. Figures are means with their "
        "95% intervals, and ~ marks a difference that may be only chance.",
    ]
    if not found.same_sessions:
        what = "teams or their workloads" if subject is TEAMS else "workloads"
        blocks.append(f"The {what} differ, so the sessions share only their random numbers.")
    if unknown := [side for side in found.sides if lacks_a_figure(side.metrics, shown)]:
        worst = min(unknown, key=lambda side: how_often(side.metrics))
        blocks.append(
            f"A dash means that there is no figure. With {worst.scenario.name}, {cure(worst.scenario, worst.metrics)}."
        )
    for side in found.sides:
        if any(work.share(side.metrics, check) for check in work.LIMITS):
            trouble = work.troubles(side.metrics)
            blocks.append(f"With {side.scenario.name}, {trouble}. `sim team` names the limit to raise.")
        if work.stalled(side.metrics):
            blocks += describe_causes(side.causes, f"With {side.scenario.name}")
    blocks += how_to_allow(found.failures)
    blocks += ask_for_runs(
        [name for name in shown if any(side.metrics[name].needs_more_runs for side in found.sides)]
    )
    blocks += describe_period(first)
    blocks += dict.fromkeys(describe_prices(side.scenario) for side in found.sides)
    return Page(
        f"{len(found.sides)} scenarios · "
        f"{text.plural(first.runs, f'simulated {subject.run}')} each · seed {first.seed}",
        answer(found),
        blocks,
    )


def answer(found: Comparison) -> str:
    """Return the headline: which scenario leads on cost, or on the first metric asked for, and which are left out."""
    name = _main(found)
    if name in work.MEASURES_OF_FAILURE:
        return _extremes(found, name, found.sides)
    if name != found.spent:
        return headline(_extremes(found, name, found.sound), found.left_out)
    if not found.sound:
        return headline("No scenario can be called the cheapest.", found.failures)
    return headline(_cheapest(found), found.failures)


def _cheapest(found: Comparison) -> str:
    subject, name, ranked = found.subject, found.spent, found.by_cost
    cheapest = ranked[0]
    among = ""
    if len(ranked) < len(found.sound):
        among = " once stalls are allowed for"
    elif len(ranked) < len(found.sides):
        among = " of those that do the work"
    unit, tied = ALL_METRICS[name].unit, found.leaders(name, ranked)
    least = "the cheapest" if name == "cost_usd" else "the lightest on tokens"
    each = f"{text.amount(found.spending(cheapest), unit)}{' tokens' * (unit == 'tokens')} a {subject.run}"
    if len(tied) > 1:
        said = f"No scenario is clearly {least}{among}: {_tie(found, name, tied, each)}."
    else:
        said = f"{cheapest.scenario.name} is {least}{among}, at {each}"
        if trouble := work.troubles(cheapest.metrics):
            said += f", though {trouble}"
        if len(ranked) > 1:
            gap = text.amount(found.difference(name, ranked[1], cheapest).mean, unit)
            said += f". That is {gap} less than {ranked[1].scenario.name}"
        said += "."
    best, *level = found.leaders(subject.traded, _ranked(found.sound, subject.traded, -subject.traded_sign))
    if level or found.asked or len(found.sound) == 1:
        return said
    amount = text.amount(best.metrics[subject.traded].mean, "tokens")
    return f"{said} {best.scenario.name}{' also' * (tied == [best])} {TRADED[subject].format(amount)}."


def _one_model(found: Comparison) -> list[str]:
    """Keep a comparison of presets from being read as one of products and their prices."""
    scenarios = [side.scenario for side in found.sides]
    if len({each.policy.preset for each in scenarios}) == 1 or len({each.model for each in scenarios}) > 1:
        return []
    return [
        f"All use the model {scenarios[0].model}. This compares their rules for making room, "
        "not the products or their prices."
    ]


def _main(found: Comparison) -> str:
    return found.shown[0] if found.asked else found.spent


def _ranked(sides: Sequence[Side], name: str, sign: int) -> list[Side]:
    return sorted(sides, key=lambda side: sign * (side.metrics[name].mean or 0))


def _names(sides: Sequence[Side]) -> str:
    names = [side.scenario.name for side in sides]
    return "; ".join(names) if any("," in name for name in names) else text.listed(names)


def _tie(found: Comparison, name: str, tied: Sequence[Side], amount: str) -> str:
    if all(change(found.difference(name, side, tied[0]), "count") == "same" for side in tied[1:]):
        return f"{_names(tied)} are the same, at {amount}"
    return f"{_names(tied)} differ by no more than chance, at about {amount}. More --runs may tell them apart"


def _extremes(found: Comparison, name: str, sides: Sequence[Side]) -> str:
    """Name the lowest and the highest of some scenarios, as either may be the better one."""
    unit = ALL_METRICS[name].unit
    known = [side for side in sides if side.metrics[name].mean is not None]
    unknown = [side for side in sides if side.metrics[name].mean is None]
    no_figure = f" There is no figure for {_names(unknown)}." if unknown else ""
    if len(known) < 2:
        return f"{capital(quoted(name))} cannot be compared.{no_figure}"
    lowest, highest = (found.leaders(name, _ranked(known, name, sign)) for sign in (1, -1))
    low, high = (text.amount(sides[0].metrics[name].mean, unit) for sides in (lowest, highest))
    if any(side in highest for side in lowest):
        said = f"No scenario clearly leads on {quoted(name)}: {_tie(found, name, max(lowest, highest, key=len), low)}"
    else:
        said = (
            f"{capital(quoted(name))} is lowest with {_names(lowest)}, at {low}, "
            f"and highest with {_names(highest)}, at {high}"
        )
    return f"{said}.{no_figure}"


def _difference(found: Comparison, side: int, name: str) -> str:
    return change_or_chance(found.differences[side - 1][name], ALL_METRICS[name].unit) if side else ""


def _by_metric(found: Comparison, shown: Sequence[str]) -> Table:
    rows = []
    for name in shown:
        label, unit, _ = ALL_METRICS[name]
        rows.append([label])
        for index, side in enumerate(found.sides):
            rows.append(
                [side.scenario.name, with_interval(side.metrics[name], unit), _difference(found, index, name)]
            )
    return Table(("", "mean", "difference"), rows)


def _by_scenario(found: Comparison) -> Table:
    rows = [
        [
            side.scenario.name,
            *(stacked(with_interval(side.metrics[name], ALL_METRICS[name].unit)) for name in found.shown),
            stacked(_difference(found, index, _main(found))),
        ]
        for index, side in enumerate(found.sides)
    ]
    return Table(
        ("", *(heading(name, 11) for name in found.shown), f"Difference in\n{heading(_main(found)).lower()}"),
        rows,
    )
