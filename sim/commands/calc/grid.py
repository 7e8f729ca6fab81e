"""The window as `/context` draws it: a hundred cells, and beside them what each kind holds."""

from itertools import zip_longest
from typing import NamedTuple

from sim import text
from sim.scenario.base import PARTS, Base

BASE, MESSAGES, FREE, BUFFER = "⛁", "⛀", "⛶", "⛝"
SIDE = 10


class Region(NamedTuple):
    """A part of the window."""

    mark: str
    name: str
    size: int


def grid(window: int, limit: int, base: Base, used: int | None) -> str:
    """Draw the window as a square of symbols with a legend, in text. `limit` is where the free space ends."""
    used, limit = base.tokens if used is None else used, min(limit, window)
    regions = _regions(window, limit, base, used)
    cells = [_mark_at((cell + 0.5) * window / SIDE**2, regions) for cell in range(SIDE**2)]
    drawn = [" ".join(cells[start : start + SIDE]) for start in range(0, SIDE**2, SIDE)]
    legend = [f"{text.tokens(used)} of {text.tokens(window)} tokens ({used / window:.0%})", ""]
    legend += [f"{mark} {name}: {text.tokens(size)} ({size / window:.1%})" for mark, name, size in regions]
    return "\n".join(
        f"{left:{2 * SIDE - 1}}   {right}".rstrip()
        for left, right in zip_longest(drawn, legend, fillvalue="")
    )


def _regions(window: int, limit: int, base: Base, used: int) -> list[Region]:
    """Divide the window, from its start to its end."""
    regions = [Region(BASE, PARTS[part], size) for part, size in base.parts if size]
    if not base.parts:
        regions.append(Region(BASE, "Base", base.tokens))
    if used > base.tokens:
        regions.append(Region(MESSAGES, "Messages", used - base.tokens))
    regions.append(Region(FREE, "Free space", max(0, limit - used)))
    regions.append(Region(BUFFER, "Buffer, held in reserve", window - limit))
    return regions


def _mark_at(position: float, regions: list[Region]) -> str:
    """Return the mark of the region that holds a position in the window."""
    end = 0
    for region in regions:
        end += region.size
        if end > position:
            return region.mark
    return BUFFER
