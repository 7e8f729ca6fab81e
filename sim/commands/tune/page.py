"""The page of `sim tune`."""

from collections.abc import Iterable

from sim import text
from sim.commands.tune.trials import Trial
from sim.commands.tune.tuning import Tuning
from sim.experiments.close_calls import runs_to_tell
from sim.experiments.requirements import Limit
from sim.experiments.subject import ALL_METRICS, SESSIONS
from sim.experiments.unmeasured import how_often, why_unmeasured
from sim.page.estimates import with_interval
from sim.page.parts import Page, PageItem, Table, Verbatim
from sim.page.scenario_text import lines_to_paste
from sim.page.values import listed, set_flags
from sim.phrases.close_calls import how_to_tell
from sim.phrases.experiments import (
    capital,
    change_or_chance,
    describe_experiment,
    describe_period,
    heading,
    how_to_allow,
    lacks_a_figure,
    quoted,
    stacked,
    ways,
)
from sim.phrases.runs import ask_for_runs, describe_causes, describe_varied_prices, headline
from sim.results.checks import work
from sim.results.statistics import is_clear
from sim.scenario.values import assignments, shown

MOST_OF_THE_FRONT = 6
WIDEST_LABEL = 20
NOTICEABLE = 0.01
UNDONE, DISCARDING = "Leaves work undone", "Throws far more away"
OUTSIDE, WITHIN = "Not within the limits", "Within the limits"
SIDES = {"baseline": "current setting", "winner": "best setting", "nearest": "nearest setting"}


def page(tuning: Tuning) -> Page:
    """Build the page: the best setting beside the current one, or the nearest misses, and then the search."""
    blocks: list[PageItem] = []
    if tuning.best:
        blocks += _check(tuning, tuning.best)
    for limit, trial in tuning.binding:
        blocks.append(_miss(tuning, limit, trial))
    for name, causes in tuning.causes.items():
        blocks += describe_causes(causes, f"With the {SIDES[name]}")
    blocks += how_to_allow(tuning.failures)
    blocks += _search(tuning)
    blocks += _how_to_use(tuning)
    notes = " ".join([*describe_period(tuning.space.scenario), describe_varied_prices(tuning.space)]).strip()
    if notes:
        blocks.append(notes)
    return Page(describe_experiment(tuning.space), answer(tuning), blocks)


def answer(tuning: Tuning) -> str:
    """Return the headline: the best values and what they give, or why nothing qualifies."""
    if tuning.best:
        return headline(
            " ".join([_winner(tuning, tuning.best), *_discards(tuning, tuning.best)]), tuning.failures
        )
    if tuning.nearest_unsound:
        return headline("No setting can be chosen.", tuning.failures)
    if tuning.binding:
        return " ".join(failure.cause for failure in tuning.failures)
    why = _why_no_figure(tuning, max(tuning.search.sound(), key=lambda trial: how_often(trial.summary())))
    return f"No setting can be chosen: {quoted(tuning.goal.metric)} has no figure, because {why}."


def _discards(tuning: Tuning, best: Trial) -> list[str]:
    """Say how much the winner throws away, if a reader would notice that it is more."""
    new, old = (work.share(trial.shares, work.DISCARDS) for trial in (best, tuning.baseline))
    if new - old < NOTICEABLE:
        return []
    return [f"It throws away {text.percent(new)} of tokens, against {text.percent(old)} now."]


def _winner(tuning: Tuning, best: Trial) -> str:
    """Name the best setting, and say what it gains over the current one."""
    goal, subject = tuning.goal, tuning.subject
    unit, difference = ALL_METRICS[goal.metric].unit, tuning.differences[goal.metric]
    new, old = (text.amount(trial.estimate(goal.metric).mean, unit) for trial in (best, tuning.baseline))
    which = "The best setting that meets your limits" if goal.limits else "The best setting"
    said = f"{which} is {assignments(tuning.space.named(best.point))}"
    if trouble := work.troubles(best.shares):
        said += f", though {trouble}"
    metric = quoted(goal.metric)
    a_run = f" a {subject.run}" if unit == "usd" else ""
    if best.point == tuning.baseline.point:
        return f"{said}. The scenario has that already, and {metric} is {new}{a_run}."
    if difference.mean is None:
        return f"{said}. With it, {metric} is {new}{a_run}; the current setting has no figure."
    if not is_clear(difference):
        return f"{said}. With it, {metric} is {new}{a_run}, which is not clearly different from the current {old}."
    moves = "raises" if difference.mean > 0 else "lowers"
    amounts = f"from {old} to {new}"
    if new == old:
        amounts = f"by only {text.amount(abs(difference.mean), unit)}"
    if _is_worse(tuning):
        return (
            f"Keep the current setting, which is better than any that was tried. {said}, "
            f"but it {moves} {metric} {amounts}{a_run}."
        )
    return f"{said}. It {moves} {metric} {amounts}{a_run}."


def _is_worse(tuning: Tuning) -> bool:
    """Say whether the current setting, which may lie outside the values tried, qualifies and beats the winner."""
    difference = tuning.differences[tuning.goal.metric]
    if not tuning.baseline_qualifies or not is_clear(difference):
        return False
    is_lower = (difference.mean or 0) < 0
    return is_lower if tuning.goal.maximize else not is_lower


def trade(tuning: Tuning) -> str:
    """Name the two things that the Pareto front sets against each other."""
    traded = "memory" if tuning.subject is SESSIONS else "peak input"
    return f"{ALL_METRICS[tuning.spent].label} against {traded}"


def groups(tuning: Tuning) -> dict[str, list[Trial]]:
    """Group the policies that were tried into those that fail a check, miss the limits and meet them."""
    sound, qualifying = set(tuning.search.sound()), set(tuning.qualifying)
    grouped: dict[str, list[Trial]] = {UNDONE: [], DISCARDING: [], OUTSIDE: [], WITHIN: []}
    for trial in tuning.search.trials.values():
        if trial in sound:
            grouped[WITHIN if trial in qualifying else OUTSIDE].append(trial)
        elif tuning.search.failures(trial)[0].check == work.DISCARDS:
            grouped[DISCARDING].append(trial)
        else:
            grouped[UNDONE].append(trial)
    return {name: trials for name, trials in grouped.items() if trials}


def _check(tuning: Tuning, best: Trial) -> list[PageItem]:
    """Return the winner's check on fresh sessions: a table, and the notes on it."""
    baseline, goal, subject = tuning.baseline, tuning.goal, tuning.subject
    limited = (limit.metric for limit in goal.limits)
    names = dict.fromkeys([goal.metric, *limited, *subject.headline(tuning.spent), *tuning.discards_more])
    blocks: list[PageItem] = [
        _beside_the_current(tuning, best, names),
        f"The current setting is {assignments(tuning.space.named(baseline.point))}. The table is a check on "
        f"{best.count:,} new {subject.run}s (seed {best.cell.seed}) that the search never saw, and gives means with "
        "their 95% intervals. A ~ marks a difference that may be only chance.",
    ]
    if goal.limits:
        blocks.append(" ".join(f"The limit {limit} is on {quoted(limit.metric)}." for limit in goal.limits))
    for verdict, said in ((False, "does not meet"), (None, "is not sure to meet")):
        if unmet := [str(limit) for limit in goal.limits if baseline.holds(limit) is verdict]:
            blocks.append(f"The current setting {said} {' or '.join(unmet)}.")
    if unknown := [trial for trial in (baseline, best) if lacks_a_figure(trial.summary(), names)]:
        why = _why_no_figure(tuning, min(unknown, key=lambda trial: how_often(trial.summary())))
        blocks.append(f"A dash means that there is no figure, because {why}.")
    if tuning.discards_more:
        rows_to_see = text.listed([quoted(name) for name in tuning.discards_more])
        blocks.append(f"The best setting forgets more than the current one: see {rows_to_see}.")
    return [*blocks, *ask_for_runs([name for name in names if best.estimate(name).needs_more_runs])]


def _beside_the_current(tuning: Tuning, best: Trial, names: Iterable[str]) -> Table:
    """Return a table of some metrics under the current setting and the best, with their differences."""
    rows = []
    for name in names:
        unit = ALL_METRICS[name].unit
        figures = [
            with_interval(tuning.baseline.estimate(name), unit),
            with_interval(best.estimate(name), unit),
            change_or_chance(tuning.differences[name], unit),
        ]
        rows.append([heading(name, WIDEST_LABEL), *map(stacked, figures)])
    return Table(("", "current", "best", "difference"), rows)


def _why_no_figure(tuning: Tuning, trial: Trial) -> str:
    """Say why a trial has no figure for a metric, and what to change."""
    return why_unmeasured(tuning.scenario_of(trial), trial.summary(), tuning.space.keys)


def _miss(tuning: Tuning, limit: Limit, trial: Trial) -> PageItem:
    """Say how near a trial came to a limit, and what to do about it."""
    estimate, subject = trial.estimate(limit.metric), tuning.subject
    where = assignments(tuning.space.named(trial.point))
    if estimate.mean is None:
        return f"{capital(quoted(limit.metric))} has no figure at {where}, because {_why_no_figure(tuning, trial)}."
    if trial is tuning.nearest_unsound:
        advice = f"To accept that, give a limit of your own with --require '{limit.metric}<=X'."
    elif trial.holds(limit) is None:
        runs = runs_to_tell(limit, estimate, trial.count)
        advice = (
            f"{trial.count:,} runs cannot tell if that meets the limit. "
            f"{how_to_tell(limit, estimate, runs, '--max-runs')}"
        )
    elif trial.holds(limit):
        advice = f"That meets this limit, but it missed another or failed the check on new {subject.run}s."
    else:
        advice = "Widen the range in --vary, or loosen the limit."
    figure = with_interval(estimate.widened(), ALL_METRICS[limit.metric].unit)
    return f"{capital(quoted(limit.metric))} came nearest at {where}, with {figure}. {advice}"


def _search(tuning: Tuning) -> list[PageItem]:
    """Say what the search tried and ruled out, and show the trade between cost and what is set against it."""
    subject, trials = tuning.subject, tuning.search.trials
    runs = f"{tuning.space.scenario.runs:,} {subject.run}s"
    said = f"The search tried {text.plural(len(trials), 'setting')} on the same {runs}."
    sound = set(tuning.search.sound())
    if ruled_out := [trial for trial in trials.values() if trial not in sound]:
        why = ways(failure for trial in ruled_out for failure in tuning.search.failures(trial))
        said += f" It ruled out {len(ruled_out):,} ({why})."
    if equals := _as_good(tuning):
        how = ", changing one key at a time" if len(tuning.space.axes) > 1 else ""
        said += f" On {quoted(tuning.goal.metric)}, it could not tell these from the best{how}: {equals}."
    if len(tuning.front) < 2:
        return [said]
    gain = "keeps more word for word" if subject is SESSIONS else "has a lower peak"
    which = "these settings"
    if not tuning.qualifying:
        which += ", which are not sure to meet the limits,"
    spends = "costs" if tuning.spent == "cost_usd" else "uses"
    lead = f"Each of {which} {spends} more than the one above it, and {gain}."
    if tuning.best:
        lead += f" Their figures are from the search's {runs}, so they can differ from those of the check."
    return [said, lead, _front(tuning)]


def _as_good(tuning: Tuning) -> str:
    """List the values that are as good as the winner's, for each key that has any."""
    if tuning.best is None:
        return ""
    equals = []
    for axis in tuning.space.axes:
        values = tuning.as_good[axis.key]
        if len(set(values)) > 1:
            equals.append(f"{axis.key} {listed(axis, values)}")
    return "; ".join(equals)


def _how_to_use(tuning: Tuning) -> list[PageItem]:
    """Return the flags and the YAML that give the best setting, if it is worth changing to."""
    if tuning.best is None or tuning.best.point == tuning.baseline.point or _is_worse(tuning):
        return []
    space, point = tuning.space, tuning.best.point
    merge = "Or merge this into the scenario's file."
    for key, section in (("policy.preset", "policy"), ("model", "prices")):
        if key in space.keys:
            merge += f" Delete the file's other keys under `{section}`, which would override the new {key}."
    return [
        "To use the best setting, add this to a command such as `sim run`:",
        Verbatim(set_flags(space.named(point))),
        f"{merge} If the file has one of these keys already, edit it there, as no key may stand twice:",
        Verbatim(lines_to_paste(space.for_a_file(point))),
    ]


def _front(tuning: Tuning) -> Table:
    """Return a table of a few settings that are evenly spread along the Pareto front."""
    front, keys = tuning.front, tuning.space.keys
    names = (tuning.spent, tuning.subject.traded)
    places = {round(step * (len(front) - 1) / (MOST_OF_THE_FRONT - 1)) for step in range(MOST_OF_THE_FRONT)}
    rows = []
    for place in sorted(places):
        trial = front[place]
        figures = [with_interval(trial.estimate(name, common=True), ALL_METRICS[name].unit) for name in names]
        rows.append([*map(shown, keys, trial.point), *figures])
    return Table([*keys, *map(heading, names)], rows, labels=len(keys))
