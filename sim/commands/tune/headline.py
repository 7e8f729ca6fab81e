"""The headline of `sim tune`: the best setting, why it is the best, and how the current one stands."""

from sim import text
from sim.commands.tune.trials import Trial
from sim.commands.tune.tuning import Tuning
from sim.experiments.requirements import Limit
from sim.experiments.subject import ALL_METRICS
from sim.experiments.unmeasured import how_often, why_unmeasured
from sim.phrases.experiments import capital, per_run, quoted
from sim.phrases.runs import headline
from sim.results.checks import work
from sim.results.statistics import is_clear
from sim.scenario.values import assignments

NOTICEABLE = 0.01
MOST = 0.5


def answer(tuning: Tuning) -> str:
    """Return the headline: the best values and what they give, or why nothing qualifies."""
    if best := tuning.best:
        sentences = [_winner(tuning, best), *_the_current(tuning, best), *_discards(tuning, best)]
        if tuning.is_worse:
            sentences.insert(0, "Keep the current setting, which is better than any that was tried.")
        return headline(" ".join(sentences), tuning.failures)
    if all_stall(tuning):
        return "No setting can be chosen: at every one that was tried, most sessions stall and leave their work undone."
    if tuning.nearest_unsound:
        return headline("No setting can be chosen.", tuning.failures)
    if tuning.binding:
        return " ".join(failure.cause for failure in tuning.failures)
    why = why_no_figure(tuning, max(tuning.search.sound(), key=lambda trial: how_often(trial.summary())))
    return f"No setting can be chosen: {quoted(tuning.goal.metric)} has no figure, because {why}."


def all_stall(tuning: Tuning) -> bool:
    """Say whether most sessions stall at every setting, so that none is near to being chosen."""
    shares = (work.share(trial.shares, "stalls") for trial in tuning.search.trials.values())
    return tuning.nearest_unsound is not None and all(share > MOST for share in shares)


def _winner(tuning: Tuning, best: Trial) -> str:
    """Name the best setting, and say what makes it the best."""
    goal = tuning.goal
    most = "highest" if goal.maximize else "lowest"
    figure = _mean(best, goal.metric)
    if ALL_METRICS[goal.metric].unit == "usd":
        figure += f" {per_run([tuning.space.scenario], tuning.space.keys)}"
    said = (
        f"The best setting tried is {assignments(tuning.space.named(best.point))}: "
        f"it has the {most} {quoted(goal.metric).removeprefix('the ')} ({figure})"
    )
    if goal.limits:
        said += f" of those sure to keep {text.listed([_kept(limit) for limit in goal.limits])}"
    if trouble := work.troubles(best.shares):
        said += f", though {trouble}"
    return f"{said}."


def _kept(limit: Limit) -> str:
    """Put a limit in words that can follow "keep"."""
    side = "under" if limit.at_most else "over"
    if not limit.is_strict:
        side = f"at or {side}"
    return f"{quoted(limit.metric)} {side} {limit.written}"


def _the_current(tuning: Tuning, best: Trial) -> list[str]:
    """Say by how much the current setting breaks the limits, or else what it gives."""
    baseline, goal = tuning.baseline, tuning.goal
    if best.point == baseline.point:
        return ["The scenario has that already."]
    current = f"The current {assignments(tuning.space.named(baseline.point))}"
    if unmet := [limit for limit in goal.limits if not baseline.holds(limit)]:
        return [f"{current} {text.listed([_missed(tuning, limit) for limit in unmet])}."]
    difference, figure = tuning.differences[goal.metric], _mean(baseline, goal.metric)
    if difference.mean is None:
        return [f"{current} has no figure."]
    if not is_clear(difference):
        return [f"{current} gives {figure}, which is not clearly different."]
    gap = text.amount(abs(difference.mean), ALL_METRICS[goal.metric].unit)
    return [f"{current} gives {figure}, which is {gap} {'less' if difference.mean > 0 else 'more'}."]


def _missed(tuning: Tuning, limit: Limit) -> str:
    """Say in a clause how the current setting misses a limit."""
    estimate, unit = tuning.baseline.estimate(limit.metric), ALL_METRICS[limit.metric].unit
    which = "that limit" if len(tuning.goal.limits) == 1 else f"the limit on {quoted(limit.metric)}"
    if estimate.mean is None:
        return f"has no figure for {which}"
    figure = text.amount(estimate.mean, unit)
    if tuning.baseline.holds(limit) is None:
        return f"is not sure to meet {which}, at {figure}"
    excess = text.amount(abs(limit.slack(estimate.mean)), unit).replace("%", " points")
    return f"breaks {which} by {excess}, at {figure}"


def _discards(tuning: Tuning, best: Trial) -> list[str]:
    """Say how much the winner throws away, if a reader would notice that it is more."""
    new, old = (work.share(trial.shares, work.DISCARDS) for trial in (best, tuning.baseline))
    if new - old < NOTICEABLE:
        return []
    return [f"The best throws away {text.percent(new)} of tokens, against {text.percent(old)} now."]


def _mean(trial: Trial, name: str) -> str:
    """Format a trial's mean of a metric."""
    return text.amount(trial.estimate(name).mean, ALL_METRICS[name].unit)


def why_no_figure(tuning: Tuning, trial: Trial) -> str:
    """Say why a trial has no figure for a metric, and what to change."""
    return why_unmeasured(tuning.scenario_of(trial), trial.summary(), tuning.space.keys)


def why_outside(tuning: Tuning, trial: Trial) -> str:
    """Say why a trial that no check ruled out is still not within the limits."""
    sentences = []
    for limit in tuning.goal.limits:
        estimate, unit = trial.estimate(limit.metric).widened(), ALL_METRICS[limit.metric].unit
        stands = f"{capital(quoted(limit.metric))} is {text.amount(estimate.mean, unit)}"
        if estimate.mean is None:
            sentences.append(f"{capital(quoted(limit.metric))} has no figure.")
        elif trial.holds(limit) is None:
            sentences.append(
                f"{stands}, but its 95% interval decides: {text.span(estimate.low, estimate.high, unit)} "
                f"lies on both sides of the limit of {limit.written}."
            )
        elif not trial.holds(limit):
            sentences.append(f"{stands}, which breaks the limit of {limit.written}.")
    sentences += [failure.cause for failure in tuning.search.failures(trial)]
    on_new_runs = f"It, or a setting with more room, failed the check on new {tuning.subject.run}s."
    return " ".join(sentences) or on_new_runs
