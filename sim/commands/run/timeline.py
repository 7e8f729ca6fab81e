"""One session's events, made ready to draw."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, cast

import numpy as np

from sim import text
from sim.engines.fates import CLEARED, LOST, Fates
from sim.mechanisms.registry import MARKS
from sim.model.events import Event
from sim.page.chart import Dash, Regions, Rule, Shape
from sim.page.palette import BLUE, BY_NAME, DEPTHS, GREEN, INK, PINK, RED, SKY, YELLOW
from sim.scenario import derived
from sim.scenario.schema import Scenario

MOST_POINTS = 4000
MOST_SUBAGENTS = 300


class Marking(NamedTuple):
    """How one kind of event is named and drawn."""

    event: str
    label: str
    colour: str
    shape: Shape
    details: tuple[str, ...] = ("",)
    """It is for the events whose detail begins with one of these."""


MARKINGS = (
    Marking("compaction", "AI summary", INK, "triangle-down", ("auto summary",)),
    Marking("compaction", "Session memory", GREEN, "diamond", ("auto memory",)),
    Marking("compaction", "By hand", YELLOW, "square", ("manual",)),
    Marking("compaction", "After a request too long", PINK, "triangle-up", ("reactive",)),
    Marking("compaction", "During a break", GREEN, "triangle-right", ("idle",)),
    *(
        Marking(event, mark.label, BY_NAME[mark.colour], cast(Shape, mark.shape))
        for event, mark in MARKS.items()
    ),
    Marking("failed_compaction", "Failed compaction", RED, "cross"),
    Marking("end", "Stall", RED, "star", ("blocked", "too_long", "thrashing")),
)
"""Those of the pipeline, and those that mechanisms declare in their own files."""


class Moment(NamedTuple):
    """A point in a session, and the size of a context there."""

    turn: float
    context: int


def outline(events: Sequence[Event]) -> list[Event]:
    """Thin out a session's events until they are few enough to draw, keeping both sides of every large fall."""
    step = 1 + len(events) // MOST_POINTS
    kept = {*range(0, len(events), step), len(events) - 1}
    for index, (before, after) in enumerate(pairwise(events)):
        if after.context < 0.95 * before.context:
            kept |= {index, index + 1}
    drawn: list[Event] = []
    for index in sorted(kept):
        event = events[index]
        if drawn and event.context < drawn[-1].context:  # a fall is sudden, so it is drawn upright
            drawn.append(drawn[-1]._replace(position=event.position))
        drawn.append(event)
    return drawn


def last_turn(events: Sequence[Event]) -> float:
    """Return where the scale of turns ends: a little after the last event, so that a mark there is inside."""
    return 1.025 * max(1, events[-1].position)


def subagent_curves(events: Sequence[Event]) -> list[list[Moment]]:
    """Return each subagent's context through its life, drawn over one turn from where its parent started it."""
    curves: dict[int, list[Moment]] = {}
    shifts: dict[int, float] = {}
    delegated_at = 0.0
    for event in events:
        if event.agent:
            shift = shifts.setdefault(event.agent, delegated_at - int(event.position))
            curves.setdefault(event.agent, []).append(Moment(shift + event.position, event.context))
        elif event.event == "delegate":
            delegated_at = event.position
    step = 1 + len(curves) // MOST_SUBAGENTS
    return list(curves.values())[::step]


def levels(scenario: Scenario) -> list[Rule]:
    """Return a rule for each size of context at which something happens, such as the window."""
    lines, server = derived.lines(scenario), derived.server_window(scenario)
    rules = []

    def add(name: str, level: int | None, colour: str, dash: Dash) -> None:
        if level is not None:
            rules.append(Rule(level, dash, name=f"{name} {text.tokens(level)}", colour=colour))

    add("Window" if server == scenario.window else "Server's window", server, INK, "solid")
    add("Blocks at", derived.blocks_at(scenario), RED, "dashdot")
    if derived.compacts_automatically(scenario):
        add("Compacts at", lines.auto_compact, RED, "dashed")
    add("Warns at", lines.warning, INK, "dotted")
    return rules


def marks(events: Sequence[Event]) -> dict[Marking, list[Moment]]:
    """Return where each kind of compaction, clearing or stall came, and the context that it started from."""
    moments: dict[Marking, list[Moment]] = {}
    for before, event in pairwise([events[0], *events]):
        for marking in MARKINGS:
            if event.event == marking.event and event.detail.startswith(marking.details):
                moment = Moment(event.position, max(before.context, event.context))
                moments.setdefault(marking, []).append(moment)
    return moments


def fate_map(seen: Fates) -> Regions:
    """Map what has become of each past turn (a row) as a session goes on (a column), in a few kinds."""
    positions = np.array([position for position, _ in seen.snapshots])
    end = max(1, positions[-1])
    turns = seen.turns[seen.turns < end]
    fates = np.array([snapshot[: len(turns)] for _, snapshot in seen.snapshots]).T
    depths = _depth_edges(deepest=max(1, int(fates[fates < LOST].max(initial=0)) - CLEARED))
    summarised = [f"Summarised {_how_often(low, high - 1)}" for low, high in pairwise(depths)]
    shades = np.linspace(0, len(DEPTHS) - 1, len(summarised)).astype(int)
    kinds = np.digitize(fates, [CLEARED, *(CLEARED + depth for depth in depths[:-1]), LOST])
    return Regions(
        x_edges=np.append(positions, end),
        y_edges=np.append(turns, np.ceil(end)),
        kinds=np.ma.array(kinds, mask=turns[:, None] > positions),
        names=["Word for word", "Results cleared", *summarised, "Lost"],
        colours=[SKY, BLUE, *(DEPTHS[shade] for shade in shades), INK],
    )


def _depth_edges(deepest: int) -> list[int]:
    """Return the number of summaries at which each shade begins, and one past the deepest."""
    if deepest <= len(DEPTHS):
        return list(range(1, deepest + 2))
    # Depths share a shade, in bands that grow geometrically.
    return sorted({round(edge) for edge in np.geomspace(1, deepest + 1, len(DEPTHS) + 1)})


def _how_often(least: int, most: int) -> str:
    """Put a range of counts in words, such as "twice" or "3–5 times"."""
    if least < most:
        return f"{least}–{most} times"
    return {1: "once", 2: "twice"}.get(least, f"{least} times")
