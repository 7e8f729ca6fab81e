"""The page of `sim sweep`."""

import re
from collections.abc import Sequence

from sim import text
from sim.commands.sweep.sweep import Sweep
from sim.experiments.space import Point
from sim.experiments.subject import ALL_METRICS
from sim.experiments.unmeasured import how_often, why_unmeasured
from sim.page.estimates import with_interval
from sim.page.parts import Page, PageItem, Table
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
from sim.scenario.values import assignments, shown

MOST_ROWS = 60


def page(sweep: Sweep) -> Page:
    """Build the page: a row for each setting, with the metrics to show and the shares of any work left undone."""
    cells = sweep.cells
    names = _columns(sweep)
    blocks: list[PageItem] = [_table(sweep, names)]
    if len(cells) > MOST_ROWS:
        blocks.append(
            f"These are the first {MOST_ROWS} of {len(cells):,} settings; --out and --json give them all."
        )
    if not sweep.complete:
        blocks.append(f"Interrupted: {len(cells):,} of {len(sweep.points):,} settings were finished.")
    blocks += _why_a_dash(sweep, names)
    if worst := sweep.most_stalling:
        stalling = [cell for cell in cells.values() if work.stalled(cell) > 0]
        most = ", where most do" if len(stalling) > 1 else ""
        blocks += describe_causes(sweep.causes, f"At {_where(sweep, [worst])}{most}")
    if any(failure.check in work.LIMITS for failure in sweep.failures):
        blocks.append("`sim team` names the limit to raise.")
    blocks += how_to_allow(sweep.failures)
    blocks += ask_for_runs(
        [name for name in names if any(cell[name].needs_more_runs for cell in cells.values())]
    )
    notes = [
        "Figures are means with their 95% intervals.",
        *describe_period(sweep.space.scenario),
        describe_varied_prices(sweep.space),
    ]
    blocks.append(" ".join(notes).strip())
    return Page(describe_experiment(sweep.space), answer(sweep), blocks)


def _columns(sweep: Sweep) -> list[str]:
    """Return the metrics of the table: those to show, and then those that measure any work left undone."""
    cells = sweep.cells.values()
    checks = [check for check in work.STALLS if any(work.share(cell, check) for cell in cells)]
    checks += [failure.check for failure in sweep.failures]
    return list(dict.fromkeys([*sweep.shown, *(work.METRIC_OF[check] for check in checks)]))


def _table(sweep: Sweep, names: Sequence[str]) -> Table:
    """Return a row for each of the first settings, with its values and these metrics."""
    keys = sweep.space.keys
    rows = []
    for point, cell in list(sweep.cells.items())[:MOST_ROWS]:
        figures = [with_interval(cell[name], ALL_METRICS[name].unit) for name in names]
        rows.append([*map(shown, keys, point), *figures])
    return Table([*map(_key_heading, keys), *map(heading, names)], rows, labels=len(keys))


def _why_a_dash(sweep: Sweep, names: Sequence[str]) -> list[str]:
    """Return a note on why a figure is missing, if one is."""
    cells = sweep.cells
    unknown = [point for point, cell in cells.items() if lacks_a_figure(cell, names)]
    if not unknown:
        return []
    # A setting at which sessions stall has a note of its own, so prefer another.
    sound = [point for point in unknown if not sweep.failures_at[point]]
    worst = min(sound or unknown, key=lambda point: how_often(cells[point]))
    why = why_unmeasured(sweep.space.scenarios([worst])[0], cells[worst], sweep.space.keys)
    return [f"A dash means that there is no figure. At {_where(sweep, [worst])}, {why}."]


def _first_that_moves(sweep: Sweep) -> str:
    """Return the metric for the headline: the first that differs between settings, or else that has a figure."""
    known = [name for name in sweep.shown if _means(sweep, name)]
    for name in known:
        if len(set(_means(sweep, name).values())) > 1:
            return name
    return known[0] if known else sweep.shown[0]


def _key_heading(key: str) -> str:
    """Break a key into lines at dots and underscores, before a narrow table breaks it in mid-word."""
    lines = [""]
    for word in re.findall(r"[^._]+[._]*", key):
        if lines[-1] and len(lines[-1] + word) > WIDEST_HEADING:
            lines.append("")
        lines[-1] += word
    return "\n".join(lines)


def _means(sweep: Sweep, name: str) -> dict[Point, float]:
    """Return the figures that a headline may use: those of the settings that pass the checks."""
    means = {}
    for point, cell in sweep.cells.items():
        mean = cell[name].mean
        counts = name in work.MEASURES_OF_FAILURE or not sweep.failures_at[point]
        if mean is not None and counts:
            means[point] = mean
    return means


def _where(sweep: Sweep, points: Sequence[Point]) -> str:
    """Name one setting by its values, or several by their number."""
    if len(points) == 1:
        return assignments(sweep.space.named(points[0]))
    if len(points) == len(sweep.points):
        return "every setting"
    return f"{len(points):,} of the {len(sweep.points):,} settings"


def answer(sweep: Sweep) -> str:
    """Return the headline: the lowest and the highest value of a metric, and the settings that it leaves out."""
    name = _first_that_moves(sweep)
    if name in work.MEASURES_OF_FAILURE:
        said = _span(sweep, name)
    elif withheld(sweep.failures):
        said = headline("No setting does the work, so none can be called the cheapest.", sweep.failures)
    else:
        said = headline(_span(sweep, name), sweep.failures)
    return said if sweep.complete else f"{said} The sweep was not finished."


def _span(sweep: Sweep, name: str) -> str:
    """Say where a metric is lowest and where it is highest."""
    unit, means = ALL_METRICS[name].unit, _means(sweep, name)
    unknown = [point for point, cell in sweep.cells.items() if cell[name].mean is None]
    if not means:
        return f"There is no figure for {quoted(name)} at {_where(sweep, unknown).replace('every ', 'any ')}."

    def at(point: Point) -> str:
        trouble = "" if name in work.MEASURES_OF_FAILURE else work.troubles(sweep.finished[point])
        where = _where(sweep, [point])
        return f"{where} (where {trouble})" if trouble else where

    lowest, highest = min(means, key=means.__getitem__), max(means, key=means.__getitem__)
    low, high = (text.amount(means[point], unit) for point in (lowest, highest))
    if low == high:
        about = "about " if len(set(means.values())) > 1 else ""
        said = f"is {about}{low} at {_where(sweep, list(means))}"
        stalling = [point for point in means if work.stalled(sweep.finished[point])]
        if stalling and name not in work.MEASURES_OF_FAILURE:
            said += f", though there are stalls at {_where(sweep, stalling)}"
    else:
        said = f"runs from {low} at {at(lowest)} to {high} at {at(highest)}"
    what = f"The cost of a {sweep.space.subject.run}" if name == "cost_usd" else quoted(name)
    no_figure = f" It has no figure at {_where(sweep, unknown)}." if unknown else ""
    return f"{what} {said}.{no_figure}"
