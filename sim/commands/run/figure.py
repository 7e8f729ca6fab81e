"""The figure of `sim run`: one session's context, how often all compact, and the fate of past turns."""

from functools import partial

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from sim import text
from sim.commands.run.page import answer
from sim.commands.run.timeline import FATES, fate_map, last_turn, levels, marks, outline, subagent_curves
from sim.model.events import Event
from sim.page.figures.drawing import Drawing, Panel
from sim.page.figures.style import in_unit, label, legend, legend_outside, themed
from sim.page.palette import BLUE, FILLS, INK, MARKS, PINK, RED, SKY
from sim.results.metrics import METRICS, waits
from sim.results.simulation import Simulation
from sim.results.statistics import survival


def drawing(run: Simulation) -> Drawing:
    """Describe the first session's context, the turns between compactions, and what became of each past turn."""
    panels = {
        "context": Panel(
            "What fills the context, in the first session", partial(_context, run), size=(11, 4.5)
        ),
        **{
            name: Panel(METRICS[name].label, partial(_distribution, run, name))
            for name in ("first_compaction_turns", "cycle_turns")
        },
        "fates": Panel(FATES, partial(_fates, run)),
    }
    return Drawing(f"{label(run.scenario.name)}: {answer(run)}", (13, 8), panels, _arrange)


def _arrange(figure: Figure) -> list[Axes]:
    top, bottom = figure.subfigures(2, 1, height_ratios=(1.25, 1), squeeze=False)[:, 0]
    return [top.subplots(), *bottom.subplots(1, 3, width_ratios=(1, 1, 1.25))]


def _context(run: Simulation, axes: Axes) -> None:
    events: list[Event] = outline(run.main_events)
    positions = [event.position for event in events]
    fills = {part: [getattr(event, part) for event in events] for part in FILLS}
    shown = [part for part in FILLS if any(fills[part])] or ["base"]
    names, colours = zip(*(FILLS[part] for part in shown), strict=True)
    areas = axes.stackplot(
        positions,
        [fills[part] for part in shown],
        labels=names,
        colors=list(map(themed, colours)),
        linewidth=0,
    )

    lines = levels(run.scenario)
    handles: list[Artist] = [
        axes.axhline(level, color=themed(colour), linestyle=dash, linewidth=1, label=name)
        for name, level, colour, dash in lines
    ]
    for kind, points in marks(run.main_events).items():
        colour, shape, _ = MARKS[kind]
        size = rcParams["font.size"] * (0.8 if len(points) < 40 else 0.45 if len(points) < 300 else 0.2)
        style = {
            "markersize": size,
            "markeredgecolor": themed(INK),
            "markeredgewidth": size / 12,
            "clip_on": False,
        }
        handles += axes.plot(*zip(*points, strict=True), shape, color=themed(colour), label=kind, **style)

    if curves := subagent_curves(run.events):
        handles.append(
            axes.add_collection(
                LineCollection(curves, colors=themed(PINK), linewidths=1.2, label="Subagents' own contexts")
            )
        )
    peaks = (context for curve in curves for _, context in curve)
    top = max(
        *peaks,
        run.formula.lines.effective,
        *(line[1] for line in lines),
        *(event.context for event in events),
    )
    axes.set(xlim=(0, last_turn(events)), ylim=(0, top * 1.04), xlabel="Turns", ylabel="Context, tokens")
    in_unit(axes.yaxis, "tokens")
    legend_outside(axes, handles=[*handles, *reversed(areas)])


def _distribution(run: Simulation, name: str, axes: Axes) -> None:
    axes.set(xlabel="Turns", ylabel="Share of compactions" if "cycle" in name else "Share of sessions")
    lengths, complete, _ = waits(run.runs)[name]
    if not complete.any():
        axes.text(0.5, 0.5, "None was seen", ha="center", transform=axes.transAxes)
        axes.set(xticks=[], yticks=[])
        return
    # Kaplan-Meier weights, or the ends of sessions would hide the long waits.
    curve = survival(lengths, complete)
    shares = -np.diff(curve.waiting, prepend=1)
    heights, _, _ = axes.hist(
        curve.times, bins=25, weights=shares, color=themed(SKY), edgecolor=themed("white"), linewidth=0.5
    )
    estimate, formula = run.metrics[name], getattr(run.formula.cadence, name)
    if estimate.mean is not None:
        interval = f" ({text.span(estimate.low, estimate.high, 'turns')})" if estimate.low is not None else ""
        axes.axvline(
            estimate.mean,
            ymax=0.78,
            color=themed(BLUE),
            lw=2,
            label=f"Simulated {estimate.mean:.1f}{interval}",
        )
    if formula is not None:
        axes.axvline(
            formula, ymax=0.78, color=themed(RED), linestyle="--", lw=2, label=f"By formula {formula:.1f}"
        )
    legend(axes, loc="upper left", borderaxespad=0.1)
    axes.set_ylim(0, np.max(heights) * 1.33)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))


def _fates(run: Simulation, axes: Axes) -> None:
    across, up, kinds, names, colours = fate_map(run.fates)
    colours = list(map(themed, colours))
    axes.pcolormesh(
        across, up, kinds, cmap=ListedColormap(colours), vmin=-0.5, vmax=len(names) - 0.5, rasterized=True
    )
    patches = [Patch(color=colours[kind], label=names[kind]) for kind in np.unique(kinds.compressed())]
    axes.legend(
        handles=patches,
        loc="upper left",
        fontsize="small",
        borderaxespad=0.1,
        labelspacing=0.25,
        handlelength=1,
    )
    axes.set(xlabel="Turns so far", ylabel="Past turn", xlim=(0, across[-1]))
    axes.yaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
