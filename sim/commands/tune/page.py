"""The page of `sim tune`."""

from sim import text
from sim.commands.tune.trials import Trial
from sim.commands.tune.tuning import Tuning
from sim.experiments.goal import Limit
from sim.experiments.subject import ALL_METRICS, SESSIONS
from sim.experiments.unmeasured import cure, how_often
from sim.experiments.verdicts import runs_to_tell
from sim.page.estimates import with_interval
from sim.page.parts import Page, PageItem, Table, Verbatim
from sim.page.scenario_text import lines_to_paste
from sim.page.values import assignments, listed, set_flags, shown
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
from sim.phrases.verdicts import how_to_tell
from sim.results.checks import work
from sim.results.statistics import is_clear

MOST_OF_THE_FRONT = 6
WIDEST_LABEL = 20
NOTICEABLE = 0.01
UNDONE, DISCARDING = "Leaves work undone", "Throws far more away"
OUTSIDE, WITHIN = "Not within the limits", "Within the limits"
SIDES = {"baseline": "current setting", "winner": "best setting", "nearest": "nearest setting"}


def page(found: Tuning) -> Page:
    """Build the page: the best setting beside the current one, or the nearest misses, and then the search."""
    blocks = _check(found) if found.best else [_miss(found, limit, trial) for limit, trial in found.binding]
    for name, causes in found.causes.items():
        blocks += describe_causes(causes, f"With the {SIDES[name]}")
    blocks += how_to_allow(found.failures)
    notes = " ".join([*describe_period(found.space.scenario), describe_varied_prices(found.space)]).strip()
    return Page(
        describe_experiment(found.space),
        answer(found),
        [*blocks, *_search(found), *_how_to_use(found), *filter(None, [notes])],
    )


def answer(found: Tuning) -> str:
    """Return the headline: the best values and what they give, or why nothing qualifies."""
    if found.best:
        return headline(" ".join([_winner(found, found.best), *_discards(found, found.best)]), found.failures)
    if found.nearest_unsound:
        return headline("No setting can be chosen.", found.failures)
    if found.binding:
        return " ".join(failure.cause for failure in found.failures)
    why = _cure(found, max(found.search.sound(), key=lambda trial: how_often(trial.summary())))
    return f"No setting can be chosen: {quoted(found.goal.metric)} has no figure, because {why}."


def _discards(found: Tuning, best: Trial) -> list[str]:
    """Say how much the winner throws away, if a reader would notice that it is more."""
    new, old = (work.share(trial.shares, work.DISCARDS) for trial in (best, found.baseline))
    if new - old < NOTICEABLE:
        return []
    return [f"It throws away {text.percent(new)} of tokens, against {text.percent(old)} now."]


def _winner(found: Tuning, best: Trial) -> str:
    goal, subject = found.goal, found.subject
    unit, difference = ALL_METRICS[goal.metric].unit, found.changes[goal.metric]
    new, old = (text.amount(trial.estimate(goal.metric).mean, unit) for trial in (best, found.baseline))
    said = (
        f"The best setting {'that meets your limits ' * bool(goal.limits)}is "
        f"{assignments(found.space.named(best.point))}"
    )
    if trouble := work.troubles(best.shares):
        said += f", though {trouble}"
    metric, each = quoted(goal.metric), f" a {subject.run}" * (unit == "usd")
    if best.point == found.baseline.point:
        return f"{said}. The scenario has that already, and {metric} is {new}{each}."
    if difference.mean is None:
        return f"{said}. With it, {metric} is {new}{each}; the current setting has no figure."
    if not is_clear(difference):
        return f"{said}. With it, {metric} is {new}{each}, which is not clearly different from the current {old}."
    moves = "raises" if difference.mean > 0 else "lowers"
    amounts = f"by only {text.amount(abs(difference.mean), unit)}" if new == old else f"from {old} to {new}"
    if _is_worse(found):
        return (
            f"Keep the current setting, which is better than any that was tried. {said}, "
            f"but it {moves} {metric} {amounts}{each}."
        )
    return f"{said}. It {moves} {metric} {amounts}{each}."


def _is_worse(found: Tuning) -> bool:
    """Whether the current setting, which may lie outside the values tried, qualifies and beats the winner."""
    difference = found.changes[found.goal.metric]
    return (
        found.baseline_qualifies
        and is_clear(difference)
        and ((difference.mean or 0) < 0) == found.goal.maximize
    )


def trade(found: Tuning) -> str:
    """Name the two things that the Pareto front sets against each other."""
    return (
        f"{ALL_METRICS[found.spent].label} against {'memory' if found.subject is SESSIONS else 'peak input'}"
    )


def groups(found: Tuning) -> dict[str, list[Trial]]:
    """Group the policies that were tried into those that fail a check, miss the limits and meet them."""
    sound, qualifying = set(found.search.sound()), set(found.qualifying)
    grouped: dict[str, list[Trial]] = {UNDONE: [], DISCARDING: [], OUTSIDE: [], WITHIN: []}
    for trial in found.search.trials.values():
        if trial in sound:
            grouped[WITHIN if trial in qualifying else OUTSIDE].append(trial)
        elif found.search.failures(trial)[0].check == work.DISCARDS:
            grouped[DISCARDING].append(trial)
        else:
            grouped[UNDONE].append(trial)
    return {name: trials for name, trials in grouped.items() if trials}


def _check(found: Tuning) -> list[PageItem]:
    assert found.best is not None
    best, baseline, goal, subject = found.best, found.baseline, found.goal, found.subject
    limited = (limit.metric for limit in goal.limits)
    names = dict.fromkeys([goal.metric, *limited, *subject.headline(found.spent), *found.discards_more])
    rows = []
    for name in names:
        unit = ALL_METRICS[name].unit
        figures = [
            *(with_interval(trial.estimate(name), unit) for trial in (baseline, best)),
            change_or_chance(found.changes[name], unit),
        ]
        rows.append([heading(name, WIDEST_LABEL), *map(stacked, figures)])
    blocks: list[PageItem] = [
        Table(("", "current", "best", "difference"), rows),
        f"The current setting is {assignments(found.space.named(baseline.point))}. The table is a check on "
        f"{best.count:,} new {subject.run}s (seed {best.cell.seed}) that the search never saw, and gives means with "
        "their 95% intervals. A ~ marks a difference that may be only chance.",
    ]
    if goal.limits:
        blocks.append(" ".join(f"The limit {each} is on {quoted(each.metric)}." for each in goal.limits))
    for verdict, said in ((False, "does not meet"), (None, "is not sure to meet")):
        if unmet := [str(each) for each in goal.limits if baseline.holds(each) is verdict]:
            blocks.append(f"The current setting {said} {' or '.join(unmet)}.")
    if unknown := [trial for trial in (baseline, best) if lacks_a_figure(trial.summary(), names)]:
        why = _cure(found, min(unknown, key=lambda trial: how_often(trial.summary())))
        blocks.append(f"A dash means that there is no figure, because {why}.")
    if found.discards_more:
        rows_to_see = text.listed([quoted(name) for name in found.discards_more])
        blocks.append(f"The best setting forgets more than the current one: see {rows_to_see}.")
    return [*blocks, *ask_for_runs([name for name in names if best.estimate(name).needs_more_runs])]


def _cure(found: Tuning, trial: Trial) -> str:
    return cure(found.scenario_of(trial), trial.summary(), found.space.keys)


def _miss(found: Tuning, limit: Limit, trial: Trial) -> PageItem:
    estimate, subject = trial.estimate(limit.metric), found.subject
    where = assignments(found.space.named(trial.point))
    if estimate.mean is None:
        return f"{capital(quoted(limit.metric))} has no figure at {where}, because {_cure(found, trial)}."
    if trial is found.nearest_unsound:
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


def _search(found: Tuning) -> list[PageItem]:
    subject, trials = found.subject, found.search.trials
    runs = f"{found.space.scenario.runs:,} {subject.run}s"
    said = f"The search tried {text.plural(len(trials), 'setting')} on the same {runs}."
    sound = set(found.search.sound())
    if ruled_out := [trial for trial in trials.values() if trial not in sound]:
        why = ways(failure for trial in ruled_out for failure in found.search.failures(trial))
        said += f" It ruled out {len(ruled_out):,} ({why})."
    if found.best:
        equals = [
            f"{axis.key} {listed(axis, values)}"
            for axis in found.space.axes
            if len(set(values := found.as_good[axis.key])) > 1
        ]
        if equals:
            one = ", changing one key at a time" * (len(found.space.axes) > 1)
            said += f" On {quoted(found.goal.metric)}, it could not tell these from the best{one}: {'; '.join(equals)}."
    if len(found.front) < 2:
        return [said]
    gain = "keeps more word for word" if subject is SESSIONS else "has a lower peak"
    which = "these settings" if found.qualifying else "these settings, which are not sure to meet the limits,"
    lead = f"Each of {which} {'costs' if found.spent == 'cost_usd' else 'uses'} more than the one above it, and {gain}."
    if found.best:
        lead += f" Their figures are from the search's {runs}, so they can differ from those of the check."
    return [said, lead, _front(found)]


def _how_to_use(found: Tuning) -> list[PageItem]:
    if found.best is None or found.best.point == found.baseline.point or _is_worse(found):
        return []
    space, point = found.space, found.best.point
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


def _front(found: Tuning) -> Table:
    front, keys, names = found.front, found.space.keys, (found.spent, found.subject.traded)
    some = {round(step * (len(front) - 1) / (MOST_OF_THE_FRONT - 1)) for step in range(MOST_OF_THE_FRONT)}
    rows = [
        [
            *map(shown, keys, front[index].point),
            *(
                with_interval(front[index].estimate(name, common=True), ALL_METRICS[name].unit)
                for name in names
            ),
        ]
        for index in sorted(some)
    ]
    return Table([*keys, *map(heading, names)], rows, len(keys))
