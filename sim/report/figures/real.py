"""The figures of `sim logs`, `fit`, `replay` and `advise`."""

import textwrap
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

from sim import text
from sim.analysis.advice.advice import Advice
from sim.analysis.advice.options import Option
from sim.analysis.advice.spending import CAUSES
from sim.analysis.checks.work import LABELS
from sim.analysis.fit.evidence import COMPARED, Fit
from sim.analysis.fit.forecast import MARKS, requests_until
from sim.analysis.logged.cache_use import cache_use
from sim.analysis.logged.totals import TOKENS
from sim.analysis.metrics import METRICS
from sim.analysis.replay.outcomes import Replay
from sim.analysis.statistics import Estimate
from sim.logs.corpus import Session
from sim.logs.records import AUTOMATIC, BY_HAND
from sim.report.curves import bands
from sim.report.figures.bars import bars
from sim.report.figures.drawing import Drawing, Panel, grid
from sim.report.figures.style import in_unit, label, legend_outside, series_colour, themed
from sim.report.pages import advise as advise_page
from sim.report.pages import fit as fit_page
from sim.report.pages import replay as replay_page
from sim.report.palette import BLUE, GREY, INK, ORANGE, RED, SKY, YELLOW
from sim.report.values import assignments

WINDOW_TICKS = (100_000, 150_000, 200_000, 300_000, 500_000, 1_000_000)
TIMES = (1, 10, 60, 300, 3600, 86_400)


def context_curve(session: Session) -> Drawing:
    """Describe the context of each request of a logged session, with its compactions and cache misses."""
    rows, use = session.requests, cache_use(session)
    number, context = np.arange(1, len(rows) + 1), rows["context"]
    next_compacts = np.append(rows["compaction"][1:], 0)
    marks = (
        ("Automatic compaction", next_compacts == AUTOMATIC, "v", INK),
        ("Compaction by hand", next_compacts == BY_HAND, "s", YELLOW),
        ("Cold return", use.missed & use.expired, "o", "white"),
        ("Miss of a live cache", use.missed & ~use.expired, "X", RED),
    )

    def draw(axes: Axes) -> None:
        read = np.minimum(rows["cache_read_tokens"], context)
        axes.fill_between(
            number, read, step="mid", color=themed(SKY), linewidth=0, label="Read from the cache"
        )
        axes.fill_between(
            number, read, context, step="mid", color=themed(ORANGE), linewidth=0, label="Written, or plain"
        )
        for name, where, shape, colour in marks:
            if where.any():
                axes.plot(
                    number[where],
                    context[where],
                    shape,
                    color=themed(colour),
                    markeredgecolor=themed(INK),
                    label=name,
                )
        starts = number[rows["turns"] > 0]
        axes.plot(starts, np.zeros(len(starts)), "|", color=themed(INK), markersize=14, label="A turn starts")
        axes.set(xlabel="Requests", ylabel="Context, tokens", ylim=(0, None), xlim=(0.5, len(rows) + 0.5))
        in_unit(axes.yaxis, "tokens")
        legend_outside(axes)

    title = f"{label(Path(session.file).name)}: the context of each request"
    return Drawing(title, (12, 5), {"context": Panel("", draw, size=(12, 4.5))})


def fit(found: Fit) -> Drawing:
    """Describe the distributions seen in the logs beside those that the fitted scenario gives."""
    panels = {
        name: Panel(COMPARED[name][0], partial(_distribution, found, name), "xlabel")
        for name in found.distributions
    }
    panels["growth"] = Panel("Requests until it adds so much", partial(_growth, found))
    return Drawing(fit_page.answer(found), (16, 7.5), panels, grid(len(panels), 4))


def _distribution(found: Fit, name: str, axes: Axes) -> None:
    sides = zip(found.distributions[name], ("Observed", "Simulated"), (INK, ORANGE), ("-", "--"), strict=True)
    for values, side, colour, dash in sides:
        axes.ecdf(np.maximum(values, 1), label=side, color=themed(colour), linestyle=dash)
    axes.set(xscale="log", ylabel="Share at or below")
    if COMPARED[name][1] == "seconds":
        axes.set_xticks(TIMES)
    in_unit(axes.xaxis, COMPARED[name][1])
    axes.tick_params(axis="x", which="minor", labelbottom=False)
    in_unit(axes.yaxis, "share")
    axes.legend(loc="upper left")


def _growth(found: Fit, axes: Axes) -> None:
    fresh = [table for table, is_fresh in zip(found.observed, found.fresh, strict=True) if is_fresh]
    sides = ((fresh or found.observed, "-", "observed"), (found.simulated, ":", "simulated"))
    for index, mark in enumerate(MARKS):
        for tables, style, side in sides:
            curve, name = requests_until(tables, mark), f"{text.tokens(mark)}, {side}"
            times, shares = np.append(0, curve.times), np.append(1, curve.waiting)
            axes.step(times, shares, style, where="post", color=series_colour(index), label=name)
    axes.set(xlabel="Requests", ylabel="Share not there yet", ylim=(0, 1.02))
    in_unit(axes.yaxis, "share")
    axes.set_xlim(0, 1.5 * axes.get_xlim()[1])  # room for the legend
    axes.legend(fontsize="x-small", loc="upper right")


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


def advise(advice: Advice) -> Drawing:
    """Describe where a month's spending went, and what each auto-compact window would save."""

    def spending(axes: Axes) -> None:
        causes = [textwrap.fill(CAUSES[cause], 22) for cause in advice.spending]
        bars(axes, range(len(causes)), list(advice.spending.values()), color=themed(SKY), tick_label=causes)
        axes.yaxis.set_inverted(True)
        axes.locator_params(axis="x", nbins=4)
        in_unit(axes.xaxis, advice.unit)

    def saving(axes: Axes) -> None:
        for index, (name, options) in enumerate(_by_cache(advice).items()):
            windows, colour = np.array([option.settings.window for option in options]), series_colour(index)
            mean, low, high = bands([option.saved for option in options])
            axes.plot(windows, mean, "o-", color=colour, markersize=3, label=name)
            axes.fill_between(windows, low, high, color=colour, alpha=0.1, linewidth=0)
            dear = [np.nan if option.stalled_if_dear.any() else option.saving_if_dear for option in options]
            axes.plot(windows, dear, "--", color=colour)
        axes.plot([], [], "--", color=GREY, label="if forgetting is dear")
        axes.axhline(0, color=themed(INK), linewidth=0.8)
        axes.set(xlabel="Auto-compact window", xscale="log")
        axes.set_xticks([tick for tick in WINDOW_TICKS if tick <= axes.get_xlim()[1]])
        axes.minorticks_off()
        in_unit(axes.xaxis, "tokens")
        in_unit(axes.yaxis, advice.unit)
        legend_outside(axes)

    headline, panels = (
        advise_page.answer(advice),
        {"spending": Panel("Where it went, a month", spending, "xlabel")},
    )
    if not advice.is_modelled:
        return Drawing(headline, (9, 5.5), panels)
    panels["saving"] = Panel("Saving a month, where no session stalls", saving, "ylabel", (9, 4.5))
    return Drawing(headline, (13, 5.5), panels, lambda figure: figure.subplots(1, 2, width_ratios=(1, 1.4)))


def _by_cache(advice: Advice) -> dict[str, list[Option]]:
    """Group by their cache settings the options that set a window and cause no more stalls."""
    series: dict[str, list[Option]] = {}
    for option in advise_page.on_grid(advice):
        if option.settings.window and not option.stalls_more:
            cache = option.settings._replace(window=None)
            series.setdefault(advise_page.name_of(cache) if cache.ttl else "cache as it is", []).append(
                option
            )
    # The cache that the sessions already have would hide the same line under another name.
    first_names = {tuple(one.saving for one in options): name for name, options in reversed(series.items())}
    return {name: options for name, options in series.items() if name in first_names.values()}
