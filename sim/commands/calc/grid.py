"""The window as `/context` draws it: a hundred cells, and beside them what each kind holds."""

from itertools import accumulate, zip_longest

from sim import text
from sim.scenario.base import PARTS, Base

BASE, MESSAGES, FREE, BUFFER = "⛁", "⛀", "⛶", "⛝"
SIDE = 10


def grid(window: int, limit: int, base: Base, used: int | None) -> str:
    """Draw the window as a square of symbols with a legend, in text. `limit` is where the free space ends."""
    used, limit = base.tokens if used is None else used, min(limit, window)
    rows = [
        *((BASE, PARTS[part], size) for part, size in base.parts if size),
        *([] if base.parts else [(BASE, "Base", base.tokens)]),
        *([(MESSAGES, "Messages", used - base.tokens)] if used > base.tokens else []),
        (FREE, "Free space", max(0, limit - used)),
        (BUFFER, "Buffer, held in reserve", window - limit),
    ]
    ends = list(zip(rows, accumulate(size for *_, size in rows), strict=True))
    cells = [
        next((mark for (mark, *_), end in ends if end > (cell + 0.5) * window / SIDE**2), BUFFER)
        for cell in range(SIDE**2)
    ]
    drawn = [" ".join(cells[start : start + SIDE]) for start in range(0, SIDE**2, SIDE)]
    legend = [
        f"{text.tokens(used)} of {text.tokens(window)} tokens ({used / window:.0%})",
        "",
        *(f"{mark} {name}: {text.tokens(size)} ({size / window:.1%})" for mark, name, size in rows),
    ]
    return "\n".join(
        f"{left:{2 * SIDE - 1}}   {right}".rstrip()
        for left, right in zip_longest(drawn, legend, fillvalue="")
    )
