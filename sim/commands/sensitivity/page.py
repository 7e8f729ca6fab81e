"""The page of `sim sensitivity`."""

from statistics import fmean

import numpy as np

from sim import text
from sim.commands.sensitivity.indices import MOST_NAMED, Sensitivity
from sim.experiments.subject import ALL_METRICS
from sim.page.parts import Page, PageItem, Table
from sim.page.values import listed
from sim.phrases.experiments import capital, describe_experiment, describe_period, quoted
from sim.phrases.runs import describe_causes, headline
from sim.results.statistics import Estimate
from sim.scenario.billing import notes
from sim.scenario.values import assignments, shown

NEGLIGIBLE = 0.01
MOST_ROWS = 6
MOST_IN_FULL = 10
OTHER_SESSIONS = (
    "A key of the workload also changes the sessions' luck, which adds to its share; more --runs lower that."
)


def page(sensitivity: Sensitivity) -> Page:
    """Build the page: the keys that matter most, and in the explanation both indices of each and the method."""
    causes = _causes(sensitivity)
    blocks = [*_evidence(sensitivity), *causes[:1]]
    if left_out := sensitivity.left_out.reason:
        blocks.append(f"{capital(quoted(sensitivity.metric))} {left_out}.")
    if not sensitivity.same_sessions:
        blocks.append(OTHER_SESSIONS)
    blocks += [*notes(sensitivity.space.billings), *_direction(sensitivity)]
    explanation = [*_in_full(sensitivity), *causes[1:], *describe_period(sensitivity.space.scenario)]
    return Page(describe_experiment(sensitivity.space), answer(sensitivity), blocks, explanation)


def _evidence(sensitivity: Sensitivity) -> list[PageItem]:
    """Return a table of the keys that matter most, with a note on any others that may matter."""
    ranges, idle = _ranges(sensitivity), _idle(sensitivity)
    keys = [key for key in sensitivity.indices if key not in idle]
    totals = {key: sensitivity.indices[key].total for key in keys[:MOST_ROWS]}
    rows = [[key, ranges[key], _share(total)] for key, total in totals.items()]
    table = Table(("key", "varied over", "share of the variation\n(95% interval)"), rows, labels=2)
    said = []
    if len(keys) > MOST_ROWS:
        said.append(f"These are the top {MOST_ROWS} of {len(keys)} keys that may matter.")
    if sum(total.mean or 0 for total in totals.values()) > 1.005:
        said.append("These estimates can pass 100% by chance, or where two keys share an effect.")
    return [table, " ".join(said)] if said else [table]


def _ranges(sensitivity: Sensitivity) -> dict[str, str]:
    """Format the values over which each key was varied."""
    return {axis.key: listed(axis, axis.values) for axis in sensitivity.space.axes}


def _causes(sensitivity: Sensitivity) -> list[str]:
    """Say why sessions stall where most do, the commonest cause first, if they fail a check."""
    worst = sensitivity.most_stalling
    if worst is None:
        return []
    values = sensitivity.space.named(worst)
    where = f"At {assignments(values)}, where" if len(values) <= MOST_NAMED else "Where"
    return describe_causes(sensitivity.causes, f"{where} most do")


def _in_full(sensitivity: Sensitivity) -> list[PageItem]:
    """Return the table of both indices of each key, and the method."""
    ranges, idle = _ranges(sensitivity), _idle(sensitivity)
    hidden = idle if len(sensitivity.indices) > MOST_IN_FULL else []
    rows = [
        [key, ranges[key], _share(index.first), _share(index.total)]
        for key, index in sensitivity.indices.items()
        if key not in hidden
    ]
    said = [
        f"Over the settings tried, {quoted(sensitivity.metric)} ran from {_range(sensitivity)}. "
        "Each figure is the share of that variation (its variance) that is due to a key, with a 95% interval. "
        "The last column also counts what the key does together with other keys, so it can add up to over 100%."
    ]
    shares = [estimate.mean or 0 for index in sensitivity.indices.values() for estimate in index]
    if any(not -0.005 <= share <= 1.005 for share in shares):
        said.append("One figure alone that is under 0% or over 100% is chance; more --samples mend that.")
    if hidden:
        said.append("The keys that hardly matter are left out of the table; --out and --json give them all.")
    if sensitivity.left_out.samples:
        said.append(
            "A sample is a group of settings that are set against each other. "
            "One that holds a setting with no figure is left out whole, for every key."
        )
    return [Table(("key", "varied over", "alone", "with the other keys"), rows, labels=2), " ".join(said)]


def answer(sensitivity: Sensitivity) -> str:
    """Return the headline: which key matters most, if one clearly does, and what that rests on."""
    said = _ranking(sensitivity)
    if lost := sensitivity.left_out.samples:
        said += f" This holds where it can be measured, and leaves out {lost:,} of {sensitivity.samples:,} samples."
    if not sensitivity.failures:
        return said
    stalls = headline("These figures count undone work as a saving.", sensitivity.failures)
    return f"{stalls} Narrow the ranges before you trust this: {said}"


def _ranking(sensitivity: Sensitivity) -> str:
    """Say which key matters most, whether another may matter as much, and which hardly matter."""
    (key, top), *others = sensitivity.indices.items()
    metric = quoted(sensitivity.metric)
    if not top.total.mean:
        return f"None of these keys moves {metric}."
    if not others:
        return f"{capital(metric)} runs from {_range(sensitivity)} as {key} changes. To rank keys, vary two or more."
    close = [rival for rival, index in others if (index.total.high or 0) >= (top.total.low or 0)]
    share = f"{top.total.mean:.0%}" if top.total.mean < 1 else "nearly all"
    matters = "seems to matter" if close else "matters"
    said = (
        f"{key} {matters} most to {metric}, which runs from {_range(sensitivity)} over the settings tried. "
        f"It accounts for {share} of that variation."
    )
    if close:
        said += f" But {close[0]} may matter as much; raise --samples to tell."
    idle = _idle(sensitivity)
    if len(idle) == 1:
        said += f" {idle[0]} hardly matters."
    elif idle:
        said += f" {len(idle)} other keys hardly matter."
    return said


def _direction(sensitivity: Sensitivity) -> list[str]:
    """Say which way the key that matters most moves the metric, as a share of variance has no sign."""
    key, top = next(iter(sensitivity.indices.items()))
    if not top.total.mean or sensitivity.failures:
        return []
    advice = "To see what each value gives, run `sim sweep` with a --vary of that key."
    means = _means_by(sensitivity, key)
    if len(means) < 2:
        return [advice]
    unit = ALL_METRICS[sensitivity.metric].unit
    lowest, highest = min(means, key=means.__getitem__), max(means, key=means.__getitem__)
    return [
        f"On average, {quoted(sensitivity.metric)} is {text.amount(means[lowest], unit)} with {lowest}, "
        f"and {text.amount(means[highest], unit)} with {highest}. {advice}"
    ]


def _means_by(sensitivity: Sensitivity, key: str) -> dict[str, float]:
    """Return the metric's mean for each listed value of a key, or each half of its range, by those in words."""
    column = sensitivity.space.keys.index(key)
    axis = sensitivity.space.axes[column]
    middle = shown(key, axis.at(0.5))
    grouped: dict[str, list[float]] = {}
    for point, outcome in zip(sensitivity.points, sensitivity.values, strict=False):
        if not axis.is_range:
            group = assignments({key: point[column]})
        elif _number(point[column]) < _number(axis.at(0.5)):
            group = f"{key} under {middle}"
        else:
            group = f"{key} from {middle} up"
        if not np.isnan(outcome):
            grouped.setdefault(group, []).append(outcome)
    return {group: fmean(outcomes) for group, outcomes in grouped.items()}


def _number(value: object) -> float:
    """Return a value of a range as a number, without any % sign."""
    return float(str(value).removesuffix("%"))


def _idle(sensitivity: Sensitivity) -> list[str]:
    """Return the keys, after the first, that are sure to explain almost nothing."""
    others = list(sensitivity.indices.items())[1:]
    small = [key for key, index in others if (index.total.high or 0) < NEGLIGIBLE]
    return [key for key in small if key not in sensitivity.left_out.keys]


def _range(sensitivity: Sensitivity) -> str:
    """Format the metric's lowest and highest value."""
    values = sensitivity.values
    return text.span(np.nanmin(values), np.nanmax(values), ALL_METRICS[sensitivity.metric].unit)


def _share(estimate: Estimate) -> str:
    """Format a share of the variance, with its interval."""
    mean, low, high = (f"{value:z.0%}" for value in (estimate.mean, estimate.low, estimate.high))
    return mean if low == high else f"{mean} ({low} to {high})"
