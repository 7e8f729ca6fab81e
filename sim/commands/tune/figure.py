"""The figure of `sim tune`: every policy tried, by its cost and by what it remembers."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from matplotlib.axes import Axes

from sim.commands.tune.page import DISCARDING, OUTSIDE, UNDONE, WITHIN, answer, groups, trade
from sim.commands.tune.trials import Trial
from sim.commands.tune.tuning import Tuning
from sim.experiments.subject import ALL_METRICS
from sim.page.curves import bands, whiskers
from sim.page.figures.drawing import Drawing, Panel, grid
from sim.page.figures.style import in_unit, in_values_of, label, legend, themed
from sim.page.palette import BLUE, GREY, INK, ORANGE, RED, SKY

STYLES: dict[str, dict[str, Any]] = {
    UNDONE: {"marker": "x", "color": RED},
    DISCARDING: {"marker": "v", "color": RED, "markerfacecolor": "none"},
    OUTSIDE: {"marker": "o", "color": GREY, "markerfacecolor": "none"},
    WITHIN: {"marker": "o", "color": SKY},
    "Pareto front": {"marker": ".", "color": BLUE, "linestyle": "-"},
    "Current": {"marker": "s", "color": INK, "markersize": 7},
    "Best": {"marker": "*", "color": ORANGE, "markeredgecolor": INK, "markersize": 16, "zorder": 5},
}


def drawing(found: Tuning) -> Drawing:
    """Describe each policy tried by its cost and its memory, and by the first key if that is a number."""
    panels = {"front": Panel(trade(found), partial(_front, found))}
    if all(type(trial.point[0]) in (int, float) for trial in found.search.trials.values()):
        panels["objective"] = Panel(
            ALL_METRICS[found.goal.metric].label, partial(_objective, found), "ylabel"
        )
    return Drawing(answer(found), (12, 5.5), panels, grid(len(panels), 2), one_legend=True)


def _style(name: str) -> dict[str, Any]:
    style = {"linestyle": "none", "markersize": 5, "label": name, **STYLES[name]}
    return style | {key: themed(value) for key, value in style.items() if key.endswith("color")}


def _means(trials: Sequence[Trial], name: str) -> Any:
    return bands([trial.estimate(name, common=True) for trial in trials])[0]


def _front(found: Tuning, axes: Axes) -> None:
    best = [found.winner] if found.winner else []
    marked = {**groups(found), "Pareto front": found.front, "Current": [found.search.baseline], "Best": best}
    for name, trials in marked.items():
        if trials:
            axes.plot(_means(trials, found.subject.traded), _means(trials, found.spent), **_style(name))
    if found.front:
        _, low, high = bands([trial.estimate(found.spent, common=True) for trial in found.front])
        axes.fill_between(
            _means(found.front, found.subject.traded), low, high, color=themed(BLUE), alpha=0.12, linewidth=0
        )
    spent, unit, _ = ALL_METRICS[found.spent]
    axes.set(xlabel=ALL_METRICS[found.subject.traded].label, ylabel=f"{spent} a {found.subject.run}")
    in_unit(axes.xaxis, "tokens")
    in_unit(axes.yaxis, unit)
    axes.legend()


def _objective(found: Tuning, axes: Axes) -> None:
    name, key = found.goal.metric, found.space.axes[0].key
    for group, trials in groups(found).items():
        bars = whiskers([trial.estimate(name, common=True) for trial in trials])
        places = [trial.point[0] for trial in trials]
        axes.errorbar(places, _means(trials, name), bars, elinewidth=0.6, **_style(group))
    if found.winner:
        axes.plot(found.winner.point[0], _means([found.winner], name), **_style("Best"))
    axes.set_xlabel(label(key))
    legend(axes)
    in_values_of(axes.xaxis, key)
    in_unit(axes.yaxis, ALL_METRICS[name].unit)
