"""The figure of `sim logs`."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from sim.logged.cache_use import cache_use
from sim.logs.corpus import Session
from sim.logs.records import AUTOMATIC, BY_HAND
from sim.page.figures.drawing import Drawing, Panel
from sim.page.figures.style import in_unit, label, legend_outside, themed
from sim.page.palette import INK, ORANGE, RED, SKY, YELLOW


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
