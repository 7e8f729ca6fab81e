"""The page of `sim sweep`."""

import re
from collections.abc import Sequence

from sim import text
from sim.commands.sweep.sweep import Sweep
from sim.experiments.space import Point
from sim.experiments.subject import ALL_METRICS
from sim.experiments.unmeasured import cure, how_often
from sim.page.estimates import with_interval
from sim.page.parts import Page, PageItem, Table
from sim.page.values import assignments, shown
from sim.phrases.experiments import (
    WIDEST_HEADING,
    describe_experiment,
    describe_period,
    heading,
    how_to_allow,
    lacks_a_figure,
    quoted,
)
from sim.phrases.runs import ask_for_runs, describe_causes, describe_varied_prices, headline
from sim.results.checks import work
from sim.results.checks.failure import withheld

MOST_ROWS = 60


def page(found: Sweep) -> Page:
    """Build the page: a row for each setting, with the metrics to show and the shares of any work left undone."""
    keys, cells = found.space.keys, found.cells
    checks = [check for check in work.STALLS if any(work.share(cell, check) for cell in cells.values())]
    checks += [failure.check for failure in found.failures]
    names = list(dict.fromkeys([*found.shown, *(work.METRIC_OF[check] for check in checks)]))
    columns = [heading(name) for name in names]
    rows = [
        [*map(shown, keys, point), *(with_interval(cell[name], ALL_METRICS[name].unit) for name in names)]
        for point, cell in list(cells.items())[:MOST_ROWS]
    ]
    blocks: list[PageItem] = [Table([*map(_key_heading, keys), *columns], rows, len(keys))]
    if len(cells) > MOST_ROWS:
        blocks.append(
            f"These are the first {MOST_ROWS} of {len(cells):,} settings; --out and --json give them all."
        )
    if not found.complete:
        blocks.append(f"Interrupted: {len(cells):,} of {len(found.points):,} settings were finished.")
    if unknown := [point for point, cell in cells.items() if lacks_a_figure(cell, names)]:
        # One at which sessions stall is explained below.
        point = min(unknown, key=lambda each: (bool(found.failures_at[each]), how_often(cells[each])))
        why = cure(found.space.scenarios([point])[0], cells[point], keys)
        blocks.append(f"A dash means that there is no figure. At {_where(found, [point])}, {why}.")
    if worst := found.most_stalling:
        most = ", where most do" if sum(work.stalled(cell) > 0 for cell in cells.values()) > 1 else ""
        blocks += describe_causes(found.causes, f"At {_where(found, [worst])}{most}")
    if any(failure.check in work.LIMITS for failure in found.failures):
        blocks.append("`sim team` names the limit to raise.")
    blocks += how_to_allow(found.failures)
    blocks += ask_for_runs(
        [name for name in names if any(cell[name].needs_more_runs for cell in cells.values())]
    )
    notes = [
        "Figures are means with their 95% intervals.",
        *describe_period(found.space.scenario),
        describe_varied_prices(found.space),
    ]
    blocks.append(" ".join(notes).strip())
    return Page(describe_experiment(found.space), answer(found), blocks)


def _first_that_moves(found: Sweep) -> str:
    known = [name for name in found.shown if _means(found, name)] or found.shown
    return next((name for name in known if len(set(_means(found, name).values())) > 1), known[0])


def _key_heading(key: str) -> str:
    """Broken at dots and underscores, before a narrow table breaks it in mid-word."""
    lines = [""]
    for word in re.findall(r"[^._]+[._]*", key):
        if lines[-1] and len(lines[-1] + word) > WIDEST_HEADING:
            lines.append("")
        lines[-1] += word
    return "\n".join(lines)


def _means(found: Sweep, name: str) -> dict[Point, float]:
    """The figures that a headline may use: those of the settings that pass the checks."""
    return {
        point: mean
        for point, cell in found.cells.items()
        if (mean := cell[name].mean) is not None
        and (name in work.MEASURES_OF_FAILURE or not found.failures_at[point])
    }


def _where(found: Sweep, points: Sequence[Point]) -> str:
    if len(points) == 1:
        return assignments(found.space.named(points[0]))
    if len(points) == len(found.points):
        return "every setting"
    return f"{len(points):,} of the {len(found.points):,} settings"


def answer(found: Sweep) -> str:
    """Return the headline: the lowest and the highest value of a metric, and the settings that it leaves out."""
    name = _first_that_moves(found)
    if name in work.MEASURES_OF_FAILURE:
        said = _span(found, name)
    elif withheld(found.failures):
        said = headline("No setting does the work, so none can be called the cheapest.", found.failures)
    else:
        said = headline(_span(found, name), found.failures)
    return said if found.complete else f"{said} The sweep was not finished."


def _span(found: Sweep, name: str) -> str:
    unit, means = ALL_METRICS[name].unit, _means(found, name)
    unknown = [point for point, cell in found.cells.items() if cell[name].mean is None]
    if not means:
        return f"There is no figure for {quoted(name)} at {_where(found, unknown).replace('every ', 'any ')}."

    def at(point: Point) -> str:
        trouble = "" if name in work.MEASURES_OF_FAILURE else work.troubles(found.finished[point])
        return f"{_where(found, [point])} (where {trouble})" if trouble else _where(found, [point])

    lowest, highest = min(means, key=means.__getitem__), max(means, key=means.__getitem__)
    low, high = (text.amount(means[point], unit) for point in (lowest, highest))
    if low == high:
        about = "about " if len(set(means.values())) > 1 else ""
        said = f"is {about}{low} at {_where(found, list(means))}"
        stalling = [point for point in means if work.stalled(found.finished[point])]
        if stalling and name not in work.MEASURES_OF_FAILURE:
            said += f", though there are stalls at {_where(found, stalling)}"
    else:
        said = f"runs from {low} at {at(lowest)} to {high} at {at(highest)}"
    what = f"The cost of a {found.space.subject.run}" if name == "cost_usd" else quoted(name)
    no_figure = f" It has no figure at {_where(found, unknown)}." if unknown else ""
    return f"{what} {said}.{no_figure}"
