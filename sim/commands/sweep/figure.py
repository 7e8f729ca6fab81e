"""The figure of `sim sweep`: lines with bands, or heat maps."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from sim.commands.sweep.curves import along, failing, scales
from sim.commands.sweep.sweep import Sweep
from sim.experiments.subject import ALL_METRICS
from sim.page.curves import Scale
from sim.page.figures.drawing import Drawing, Panel, grid
from sim.page.figures.style import in_unit, in_values_of, label, legend, legend_outside, series_colour, themed
from sim.page.palette import INK
from sim.page.values import assignments, tick
from sim.phrases.experiments import ways

MOST_LINES = 4
MOST_TICKS = 8
DODGE = 0.12
STYLES = ("o-", "s--", "^-.", "D:")


def drawing(found: Sweep) -> Drawing:
    """Describe a panel for each metric: lines, or a heat map if the second key has many values.

    The whole figure has the metrics to show. Any keys after the second are held at their first value.
    """
    across, *rest = sorted(
        scales(found), key=lambda scale: (not scale.numeric, len(scale.values) <= MOST_LINES)
    )
    shown = found.shown
    fixed = {scale.key: scale.values[0] for scale in rest[1:]}
    notes = [f"at {assignments(fixed)}"] if fixed else []
    if not found.complete:
        notes.append(f"interrupted after {len(found.finished):,} of {len(found.points):,} settings")
    heat = bool(rest) and len(rest[0].values) > MOST_LINES

    def draw(name: str, axes: Axes) -> None:
        if heat:
            _heat_map(axes, found, name, across, rest[0], fixed)
        else:
            _lines(axes, found, name, across, rest[0] if rest else None, fixed)
        axes.set_xlabel(label(across.key))
        marks = {words: mark for mark, words in zip(*axes.get_legend_handles_labels(), strict=True)}
        (partial(legend_outside, beside=False) if heat else legend)(axes, handles=list(marks.values()))

    panels = {
        name: Panel(ALL_METRICS[name].label, partial(draw, name), None if heat else "ylabel")
        for name in (*shown, *found.space.subject.metrics)
    }
    title = ", ".join([label(found.space.scenario.name), *notes])
    size = 11, 0.8 + 3.5 * ((len(shown) + 1) // 2)
    return Drawing(title, size, panels, grid(len(shown), 2), one_legend=True, note=", ".join(notes))


def _lines(
    axes: Axes, found: Sweep, name: str, across: Scale, series: Scale | None, fixed: dict[str, Any]
) -> None:
    values = series.values if series else [None]
    for index, value in enumerate(values):
        # With no line to tell them apart, marks at one place would hide one another.
        places = np.array(across.places) + (0 if across.numeric else DODGE * (index - (len(values) - 1) / 2))
        chosen = {series.key: value} if series else {}
        mean, low, high = along(found, name, across, fixed | chosen)
        style: dict[str, Any] = {
            "color": series_colour(index),
            "label": label(assignments(chosen), 60),
            "markersize": 4,
        }
        if across.numeric:
            axes.plot(places, mean, STYLES[index], **style)
            axes.fill_between(places, low, high, color=series_colour(index), alpha=0.2, linewidth=0)
        else:
            axes.errorbar(
                places, mean, np.abs([mean - low, high - mean]), fmt=STYLES[index][0], capsize=3, **style
            )
        if (fails := failing(found, across, fixed | chosen)).any():
            axes.plot(
                places[fails], mean[fails], "x", color=themed(INK), markersize=8, label=_some_fail(found)
            )
    in_unit(axes.yaxis, ALL_METRICS[name].unit)
    if across.numeric:
        in_values_of(axes.xaxis, across.key)
    else:
        _name_ticks(axes.xaxis, across, 30)
        axes.set_xlim(-0.5, len(across.values) - 0.5)


def _heat_map(axes: Axes, found: Sweep, name: str, across: Scale, up: Scale, fixed: dict[str, Any]) -> None:
    def means(metric: str) -> Any:
        return np.array([along(found, metric, across, fixed | {up.key: value})[0] for value in up.values])

    image = axes.imshow(means(name), origin="lower", aspect="auto")
    scale = axes.inset_axes((1.03, 0, 0.04, 1))  # an inset takes no room from the figure's other axes
    in_unit(axes.figure.colorbar(image, cax=scale).ax.yaxis, ALL_METRICS[name].unit)
    if np.isnan(means(name)).any():
        axes.plot(
            [], [], "s", color=themed("white"), mec=themed(INK), mew=0.5, markersize=10, label="No figure"
        )
    rows, columns = np.nonzero([failing(found, across, fixed | {up.key: value}) for value in up.values])
    if len(rows):
        axes.plot(
            columns,
            rows,
            "X",
            color=themed("white"),
            mec=themed(INK),
            mew=0.5,
            markersize=5,
            label=_some_fail(found),
        )
    axes.set_ylabel(label(up.key))
    _name_ticks(axes.xaxis, across, MOST_TICKS)
    _name_ticks(axes.yaxis, up, 12)


def _some_fail(found: Sweep) -> str:
    return f"No saving: {ways(found.failures)}"


def _name_ticks(axis: Axis, scale: Scale, most: int) -> None:
    step = -(-len(scale.values) // most)
    words = [tick(scale.key, value) for value in scale.values] if scale.numeric else scale.labels
    names = [label(word, 24) for word in words[::step]]
    slant: dict[str, Any] = (
        {"rotation": 30, "ha": "right"} if axis is axis.axes.xaxis and len("".join(names)) > 45 else {}
    )
    axis.set_ticks(range(0, len(scale.values), step), names, **slant)
