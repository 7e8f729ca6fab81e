"""The report of `sim tune`: every policy tried, and a slider that walks through them."""

from collections.abc import Callable, Sequence
from typing import Any

from sim import text
from sim.commands.tune.page import DISCARDING, OUTSIDE, UNDONE, WITHIN, groups, trade
from sim.commands.tune.trials import Trial
from sim.commands.tune.tuning import Tuning
from sim.experiments.subject import ALL_METRICS
from sim.page.curves import Scale
from sim.page.estimates import with_interval
from sim.page.html.drawing import axis, band, error_bars, key_axis, layout, plain, trace
from sim.page.html.parts import Chart, Paste, Reading, Report, Slider, Spec
from sim.page.palette import BLUE, GREY, INK, ORANGE, RED, SKY
from sim.page.values import assignments, shown
from sim.phrases.about import about
from sim.phrases.recipe import recipe, short_text, vary_flags
from sim.scenario.loading import load

MOST_KEYS = 3
MARKERS: dict[str, Spec] = {
    UNDONE: {"symbol": "x", "color": RED, "size": 8},
    DISCARDING: {"symbol": "triangle-down-open", "color": RED, "size": 8},
    OUTSIDE: {"symbol": "circle-open", "color": GREY, "size": 8},
    WITHIN: {"symbol": "circle", "color": SKY, "size": 8},
    "Current": {"symbol": "square", "color": INK, "size": 9},
    "Best": {"symbol": "star", "color": ORANGE, "size": 16, "line": {"color": INK, "width": 1}},
}
RING = {"symbol": "circle-open", "color": INK, "size": 24, "line": {"width": 2}}


def report(found: Tuning, max_runs: int | None) -> Report:
    """Build the report: charts of every policy tried, with a slider that picks one out."""
    goal, keys = found.goal, found.space.keys
    trials = sorted(found.search.trials.values(), key=lambda trial: tuple(map(_order, trial.point)))
    # Trials are ranked on the runs that all share; a limit is decided on as many as it took.
    limited = dict.fromkeys(limit.metric for limit in goal.limits if limit.metric != goal.metric)
    charts = [
        _front(found, trials),
        *(_along(found, trials, key, goal.metric) for key in range(len(keys))[:MOST_KEYS]),
        *(_along(found, trials, 0, name) for name in limited),
    ]
    charts[0] = charts[0]._replace(wide=len(charts) % 2 == 1)
    start = trials.index(found.winner) if found.winner in trials else 0
    slider = (
        Slider(keys[0], [shown(keys[0], trial.point[0]) for trial in trials], start)
        if len(keys) == 1
        else Slider("Setting tried", [assignments(found.space.named(trial.point)) for trial in trials], start)
    )
    flags = [
        *vary_flags(found.space),
        ("--maximize" if goal.maximize else "--minimize", goal.metric),
        *(("--require", limit) for limit in goal.limits),
        ("--allow-discards", goal.allows_discards),
        ("--max-runs", max_runs),
    ]
    again = recipe("tune", [found.space.scenario], flags, found.space.axes)
    scenarios = [load(found.space.scenario, found.space.layers(trial.point)) for trial in trials]
    caption = (
        "Those figures are from the search. Below is the whole scenario, with the slider's values in it. "
        "Save it as chosen.yaml, and simulate it with: "
        f"sim {'team' if found.space.scenario.team else 'run'} chosen.yaml"
    )
    verdicts = {trial: name for name, group in groups(found).items() for trial in group}
    readings: dict[tuple[int, ...], Reading] = {
        (stop,): Reading(
            {
                ALL_METRICS[name].label: with_interval(
                    trial.estimate(name, common=name not in limited), ALL_METRICS[name].unit
                )
                for name in (goal.metric, *limited, *found.subject.headline(found.spent))
            },
            _warning(found, trial, verdicts[trial]),
            Paste(caption, short_text(scenarios[stop], again.paths)),
        )
        for stop, trial in enumerate(trials)
    }
    return Report(about([found.space.scenario], keys), charts, again, [slider], readings)


def _warning(found: Tuning, trial: Trial, group: str) -> str:
    if group == OUTSIDE:
        return f"{OUTSIDE}."
    return " ".join(failure.cause for failure in found.search.failures(trial))


def _order(value: Any) -> tuple[int, float, str]:
    """Numbers, then shares of the window, then words."""
    try:
        return int(isinstance(value, str)), float(str(value).removesuffix("%")), ""
    except ValueError:
        return 2, 0, str(value)


def _front(found: Tuning, trials: Sequence[Trial]) -> Chart:
    def traded(trial: Trial) -> float:
        return trial.mean(found.subject.traded) or 0

    label, unit, _ = ALL_METRICS[found.spent]
    across = [traded(trial) for trial in found.front]
    costs = [trial.estimate(found.spent, common=True) for trial in found.front]
    traces = [
        band(across, costs, BLUE),
        trace(across, [each.mean for each in costs], "Pareto front", mode="lines", line={"color": BLUE}),
        *_points(found, trials, traded, found.spent, common=True),
    ]
    frame = layout(
        axis(ALL_METRICS[found.subject.traded].label, "tokens"), axis(f"{label} a {found.subject.run}", unit)
    )
    return Chart(
        trade(found),
        traces,
        frame,
        "in the search. A ring marks the slider's setting. "
        "The Pareto front joins those that no other beats on both counts.",
        height=420,
    )


def _along(found: Tuning, trials: Sequence[Trial], key: int, name: str) -> Chart:
    (label, unit, _), tried = ALL_METRICS[name], [*trials, found.search.baseline]
    values = sorted({trial.point[key] for trial in tried}, key=_order)
    scale = Scale(found.space.keys[key], values, all(type(value) in (int, float) for value in values))
    places = dict(zip(values, scale.places, strict=True))
    traces = _points(
        found, trials, lambda trial: places[trial.point[key]], name, common=name == found.goal.metric
    )
    for limit in found.goal.limits:
        if limit.metric == name:
            ends, line = [scale.places[0], scale.places[-1]], {"color": RED, "dash": "dash", "width": 1}
            traces.append(
                trace(
                    ends,
                    [limit.bound] * 2,
                    f"Limit {text.amount(limit.bound, unit)}",
                    mode="lines",
                    line=line,
                )
            )
    return Chart(
        f"{label} by {scale.key}",
        traces,
        layout(key_axis(scale), axis("", unit)),
        "with 95% intervals",
        height=420,
    )


def _points(
    found: Tuning, trials: Sequence[Trial], place: Callable[[Trial], float], name: str, *, common: bool
) -> list[Spec]:
    def drawn(some: Sequence[Trial], group: str) -> Spec:
        estimates = [trial.estimate(name, common=common) for trial in some]
        told = (
            plain(assignments(found.space.named(trial.point)), with_interval(each, ALL_METRICS[name].unit))
            for trial, each in zip(some, estimates, strict=True)
        )
        across, up, marker = (
            [place(trial) for trial in some],
            [each.mean for each in estimates],
            MARKERS[group],
        )
        whiskers = error_bars(estimates, marker["color"], 0)
        return trace(across, up, group, told, mode="markers", marker=marker, error_y=whiskers)

    grouped = groups(found) | {
        "Current": [found.search.baseline],
        "Best": [found.winner] if found.winner else [],
    }
    rings = (
        trace(
            [place(trial)],
            [trial.estimate(name, common=common).mean],
            mode="markers",
            marker=RING,
            when={0: stop},
        )
        for stop, trial in enumerate(trials)
    )
    return [*(drawn(some, group) for group, some in grouped.items() if some), *rings]
