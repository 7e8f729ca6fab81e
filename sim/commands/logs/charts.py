"""The chart of `sim logs`."""

from functools import partial
from pathlib import Path

import numpy as np

from sim.logged.cache_use import cache_use
from sim.logs.corpus import Session
from sim.logs.records import AUTOMATIC, BY_HAND
from sim.page.chart import AnySeries, Chart, Layer, Markers, Scale, Shape, Stack
from sim.page.drawing import Drawing
from sim.page.palette import INK, ORANGE, PAPER, RED, SKY, YELLOW
from sim.page.ticks import shortened
from sim.results.statistics import Values


def drawing(session: Session) -> Drawing:
    """Describe the context of each request of a logged session, with its compactions and cache misses."""
    title = f"{shortened(Path(session.file).name)}: the context of each request"
    return Drawing(title, {"context": partial(_context, session)}, size=(12, 5))


def _context(session: Session) -> Chart:
    requests, use = session.requests, cache_use(session)
    numbers, contexts = np.arange(1, len(requests) + 1), requests["context"]
    read = np.minimum(requests["cache_read_tokens"], contexts)
    layers = [Layer("Read from the cache", SKY, read), Layer("Written, or plain", ORANGE, contexts - read)]
    series: list[AnySeries] = [Stack(numbers, layers, is_stepped=True)]

    def mark(name: str, chosen: Values, shape: Shape, colour: str) -> None:
        if chosen.any():
            x, y = numbers[chosen], contexts[chosen]
            series.append(Markers(x, y, name=name, shape=shape, colour=colour, size=1.25, style="outlined"))

    next_compaction = np.append(requests["compaction"][1:], 0)
    mark("Automatic compaction", next_compaction == AUTOMATIC, "triangle-down", INK)
    mark("Compaction by hand", next_compaction == BY_HAND, "square", YELLOW)
    mark("Cold return", use.missed & use.expired, "circle", PAPER)
    mark("Miss of a live cache", use.missed & ~use.expired, "cross", RED)
    starts = numbers[requests["turns"] > 0]
    series.append(
        Markers(starts, np.zeros(len(starts)), name="A turn starts", shape="tick", colour=INK, size=2.6)
    )
    return Chart(
        "",
        Scale("Requests", low=0.5, high=len(requests) + 0.5),
        Scale("Context, tokens", "tokens", low=0),
        series,
        legend="beside",
        is_wide=True,
    )
