"""The report of `sim run`: one session's context, and the spread over all."""

import numpy as np

from sim import text
from sim.commands.run.timeline import FATES, fate_map, last_turn, levels, marks, outline, subagent_curves
from sim.model.events import Event
from sim.page.estimates import with_interval
from sim.page.html.drawing import Words, axis, layout, plain, trace
from sim.page.html.parts import Chart, Report, Spec
from sim.page.palette import BLUE, FILLS, GREY, INK, MARKS, PINK, RED, SKY
from sim.phrases.about import about
from sim.phrases.recipe import recipe
from sim.results.metrics import METRICS, by_run, waits
from sim.results.simulation import Simulation
from sim.results.statistics import Values, survival

BINS = 25
DASHES = {"dashed": "dash", "dotted": "dot"}


def report(run: Simulation) -> Report:
    """Build the report: the first session's context and past turns, and histograms over all sessions."""
    charts = [
        _context(run),
        _fates(run),
        *_cadence(run, "first_compaction_turns", "Share of sessions"),
        *_cadence(run, "cycle_turns", "Share of compactions"),
        _by_session(run, run.spent),
        _by_session(run, "verbatim_tokens"),
    ]
    return Report(about([run.scenario]), charts, recipe("run", [run.scenario]))


def _context(run: Simulation) -> Chart:
    events = outline(run.main_events)
    positions = np.round([event.position for event in events], 3)
    parts = [part for part in FILLS if any(getattr(event, part) for event in events)]
    traces = [
        trace(
            positions,
            [getattr(event, part) for event in events],
            FILLS[part][0],
            mode="none",
            stackgroup="context",
            fillcolor=FILLS[part][1],
        )
        for part in parts
    ]
    contexts, told = [event.context for event in events], [_told(event, parts) for event in events]
    traces.append(trace(positions, contexts, hover=told, mode="lines", line={"width": 0}))

    if curves := subagent_curves(run.events):
        turns, sizes = np.transpose([point for curve in curves for point in (*curve, (np.nan, np.nan))])
        traces.append(
            trace(
                turns,
                sizes,
                "Subagents' own contexts",
                mode="lines",
                line={"color": PINK, "width": 1},
            )
        )

    end = last_turn(events)
    for name, level, colour, dash in levels(run.scenario):
        line = {"color": colour, "dash": DASHES.get(dash, dash), "width": 1}
        traces.append(trace([0, end], [level] * 2, name, mode="lines", line=line))
    for kind, points in marks(run.main_events).items():
        colour, _, symbol = MARKS[kind]
        size = 11 if len(points) < 40 else 7 if len(points) < 300 else 4
        marker = {"symbol": symbol, "color": colour, "size": size, "line": {"color": INK, "width": size / 12}}
        told = [plain(kind, f"Turn {at:,.1f}, from {text.tokens(tokens)}") for at, tokens in points]
        across, up = zip(*points, strict=True)
        traces.append(trace(across, up, kind, told, mode="markers", marker=marker, cliponaxis=False))
    x, y = axis("Turns", range=[0, end]), axis("Context, tokens", "tokens", rangemode="tozero")
    frame = layout(x, y, hovermode="x")
    note = "in the first session. A mark shows how room was made. Click a name to hide it."
    return Chart("What fills the context", traces, frame, note, height=560, wide=True)


def _fates(run: Simulation) -> Chart:
    across, up, kinds, names, colours = fate_map(run.fates)
    traces = []
    for kind in np.unique(kinds.compressed()):
        # A rectangle for each stretch in which a turn has this fate.
        edges = np.diff((kinds == kind).filled(False).astype(int), axis=1, prepend=0, append=0)
        (rows, starts), (_, ends) = np.nonzero(edges > 0), np.nonzero(edges < 0)
        left, right, low, high, gap = across[starts], across[ends], up[rows], up[rows + 1], rows * np.nan
        x = np.column_stack([left, right, right, left, gap]).ravel().round(3)
        y = np.column_stack([low, low, high, high, gap]).ravel()
        style: Spec = {"mode": "none", "fill": "toself", "fillcolor": colours[kind], "hoveron": "fills"}
        traces.append(trace(x, y, names[kind], **style, hoverinfo="text", text=plain(names[kind])))
    frame = layout(
        axis("Turns so far", range=[0, across[-1]]),
        axis("Past turn", range=[0, up[-1]], dtick=1 if up[-1] < 8 else None),
        showlegend=True,
    )
    note = "in the first session. Read upwards from any moment to see how the agent holds each earlier turn."
    return Chart(FATES, traces, frame, note, height=420, wide=True)


def _told(event: Event, parts: list[str]) -> Words:
    filled = (f"{FILLS[part][0]} {text.tokens(getattr(event, part))}" for part in reversed(parts))
    return plain(f"Turn {event.position:,.1f}: {text.tokens(event.context)} tokens", *filled)


def _cadence(run: Simulation, name: str, up: str) -> list[Chart]:
    lengths, complete, _ = waits(run.runs)[name]
    if not complete.any():
        return []
    # Kaplan-Meier weights, or the ends of sessions would hide the long waits.
    curve = survival(lengths, complete)
    shares, edges = np.histogram(curve.times, _edges(curve.times), weights=-np.diff(curve.waiting, prepend=1))
    traces = [_columns(shares, edges, "turns", SKY), *_mean(run, name, shares.max())]
    if (formula := getattr(run.formula.cadence, name)) is not None:
        traces.append(_upright(formula, shares.max(), f"By formula {formula:.1f}", RED, "dash"))
    return [Chart(METRICS[name].label, traces, layout(axis("Turns"), axis(up, "share")))]


def _by_session(run: Simulation, name: str) -> Chart:
    label, unit, _ = METRICS[name]
    values, stalled = by_run(run.runs, name), by_run(run.runs, "stall_rate").astype(bool)
    edges = _edges(values)
    whole, cut = (np.histogram(values[chosen], edges)[0] / len(values) for chosen in (~stalled, stalled))
    traces = [_columns(whole, edges, unit, SKY), *_mean(run, name, (whole + cut).max())]
    if stalled.any():
        traces.insert(1, _columns(cut, edges, unit, GREY, "Sessions that stall"))
    frame = layout(axis(label, unit), axis("Share of sessions", "share"), barmode="stack")
    return Chart(label, traces, frame, "by session")


def _edges(values: Values) -> Values:
    """Values that differ only by rounding cannot be split into bins."""
    low, high = float(values.min()), float(values.max())
    margin = 0 if high - low > 1e-6 * high else 0.05 * high or 0.5
    return np.linspace(low - margin, high + margin, BINS + 1)


def _columns(shares: Values, edges: Values, unit: str, colour: str, name: str = "") -> Spec:
    told = (
        plain(f"{text.span(low, high, unit)}: {text.percent(share)}")
        for low, high, share in zip(edges, edges[1:], shares, strict=False)
    )
    marker = {"color": colour, "line": {"color": "white", "width": 1}}
    return trace(
        (edges[:-1] + edges[1:]) / 2, shares, name, told, type="bar", width=np.diff(edges), marker=marker
    )


def _mean(run: Simulation, name: str, tallest: float) -> list[Spec]:
    estimate = run.metrics[name]
    if estimate.mean is None:
        return []
    return [_upright(estimate.mean, tallest, f"Mean {with_interval(estimate, METRICS[name].unit)}", BLUE)]


def _upright(place: float, tallest: float, name: str, colour: str, dash: str = "solid") -> Spec:
    return trace([place] * 2, [0, 1.08 * tallest], name, mode="lines", line={"color": colour, "dash": dash})
