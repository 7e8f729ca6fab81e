"""One session's events, made ready to draw."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from sim import text
from sim.engines.fates import CLEARED, LOST, Fates
from sim.model.events import Event
from sim.page.palette import BLUE, DEPTHS, INK, RED, SKY
from sim.results.statistics import Values
from sim.scenario import derived
from sim.scenario.schema import Scenario

MOST_POINTS = 4000
MOST_SUBAGENTS = 300
FATES = "What has become of each past turn"

_KINDS = {
    ("compaction", "auto summary"): "AI summary",
    ("compaction", "auto memory"): "Session memory",
    ("compaction", "manual"): "By hand",
    ("compaction", "reactive"): "After a request too long",
    ("compaction", "idle"): "During a break",
    ("microcompact", ""): "Old results cleared",
    ("snip", ""): "Old rounds cut",
    ("collapse", ""): "Background summary",
    ("failed_compaction", ""): "Failed compaction",
    ("end", "blocked"): "Stall",
    ("end", "too_long"): "Stall",
    ("end", "thrashing"): "Stall",
}


def outline(events: Sequence[Event]) -> list[Event]:
    """Thin out a session's events until they are few enough to draw, keeping both sides of every large fall."""
    step = 1 + len(events) // MOST_POINTS
    kept = {*range(0, len(events), step), len(events) - 1}
    for index, (before, after) in enumerate(pairwise(events)):
        if after.context < 0.95 * before.context:
            kept |= {index, index + 1}
    drawn: list[Event] = []
    for event in (events[index] for index in sorted(kept)):
        if drawn and event.context < drawn[-1].context:  # a fall is sudden, so it is drawn upright
            drawn.append(drawn[-1]._replace(position=event.position))
        drawn.append(event)
    return drawn


def last_turn(events: Sequence[Event]) -> float:
    """Return where the axis of turns ends: a little after the last event, so that a mark there is inside."""
    return 1.025 * max(1, events[-1].position)


def subagent_curves(events: Sequence[Event]) -> list[list[tuple[float, int]]]:
    """Return each subagent's context through its life, drawn over one turn from where its parent started it."""
    own: dict[int, list[Event]] = {}
    started_at: dict[int, float] = {}
    position = 0.0
    for event in events:
        if event.agent:
            own.setdefault(event.agent, []).append(event)
            started_at.setdefault(event.agent, position)
        elif event.event == "delegate":
            position = event.position
    step = 1 + len(own) // MOST_SUBAGENTS
    return [
        [
            (started_at[agent] + event.position - int(own[agent][0].position), event.context)
            for event in own[agent]
        ]
        for agent in list(own)[::step]
    ]


def levels(scenario: Scenario) -> list[tuple[str, int, str, str]]:
    """Return the horizontal lines to draw, such as the window, each with its label, height, colour and dash."""
    lines, server = derived.lines(scenario), derived.server_window(scenario)
    drawn = (
        ("Window" if server == scenario.window else "Server's window", server, INK, "solid"),
        ("Blocks at", derived.blocks_at(scenario), RED, "dashdot"),
        (
            "Compacts at",
            lines.auto_compact if derived.compacts_automatically(scenario) else None,
            RED,
            "dashed",
        ),
        ("Warns at", lines.warning, INK, "dotted"),
    )
    return [
        (f"{name} {text.tokens(level)}", level, colour, dash)
        for name, level, colour, dash in drawn
        if level is not None
    ]


def marks(events: Sequence[Event]) -> dict[str, list[tuple[float, int]]]:
    """Return where each kind of compaction, clearing or stall came, and the context that it started from."""
    found: dict[str, list[tuple[float, int]]] = {}
    for before, event in pairwise([events[0], *events]):
        for (name, detail), kind in _KINDS.items():
            if event.event == name and event.detail.startswith(detail):
                found.setdefault(kind, []).append((event.position, max(before.context, event.context)))
    return found


class FateMap(NamedTuple):
    """What has become of each past turn (a row of `kinds`) as a session goes on (a column)."""

    across: Values
    up: Values
    """The edges of the columns, and of the rows, in turns."""
    kinds: np.ma.MaskedArray[Any, Any]
    """Places in `names` and `colours`, masked where a turn has not begun."""
    names: list[str]
    colours: list[str]


def fate_map(seen: Fates) -> FateMap:
    """Sort the fates of a session's turns into the few kinds that are drawn."""
    positions = np.array([position for position, _ in seen.snapshots])
    end = max(1, positions[-1])
    turns = seen.turns[seen.turns < end]
    fates = np.array([fates[: len(turns)] for _, fates in seen.snapshots]).T
    deepest = max(1, int(fates[fates < LOST].max(initial=0)) - CLEARED)
    # Beyond a few levels, depths share a colour in bands that grow geometrically.
    depths = np.unique(np.geomspace(1, deepest + 1, len(DEPTHS) + 1).round().astype(int))
    depths = depths if deepest > len(DEPTHS) else np.arange(1, deepest + 2)
    bands = [
        {1: "once", 2: "twice"}.get(low, f"{low} times") if high == low + 1 else f"{low}–{high - 1} times"
        for low, high in pairwise(depths.tolist())
    ]
    shades = np.linspace(0, len(DEPTHS) - 1, len(bands)).astype(int)
    kinds = np.digitize(fates, [CLEARED, *(CLEARED + depths[:-1]), LOST])
    return FateMap(
        np.append(positions, end),
        np.append(turns, np.ceil(end)),
        np.ma.array(kinds, mask=turns[:, None] > positions),
        ["Word for word", "Results cleared", *(f"Summarised {band}" for band in bands), "Lost"],
        [SKY, BLUE, *(DEPTHS[shade] for shade in shades), INK],
    )
