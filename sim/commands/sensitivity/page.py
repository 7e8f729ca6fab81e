"""The page of `sim sensitivity`."""

from sim import text
from sim.commands.sensitivity.indices import MOST_NAMED, Sensitivity
from sim.experiments.subject import ALL_METRICS
from sim.page.parts import Page, PageItem, Table
from sim.page.values import listed
from sim.phrases.experiments import capital, describe_experiment, describe_period, quoted
from sim.phrases.runs import describe_causes, headline
from sim.results.statistics import Estimate
from sim.scenario.billing import notes
from sim.scenario.values import assignments

NEGLIGIBLE = 0.01
MOST_IN_FULL = 10
OTHER_SESSIONS = (
    "A key of the workload also changes the sessions' luck, which adds to its share; more --runs lower that."
)


def page(sensitivity: Sensitivity) -> Page:
    """Build the page: each key's range, and the share of the metric's variance that it explains."""
    ranges = {axis.key: listed(axis, axis.values) for axis in sensitivity.space.axes}
    idle = _idle(sensitivity)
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
    if not sensitivity.same_sessions:
        said.append(OTHER_SESSIONS)
    blocks: list[PageItem] = [
        Table(("key", "varied over", "alone", "with the\nother keys"), rows, labels=2),
        " ".join(said),
        *_direction(sensitivity),
    ]
    if hidden:
        blocks.append(
            "The keys that hardly matter are left out of the table; --out and --json give them all."
        )
    if worst := sensitivity.most_stalling:
        values = sensitivity.space.named(worst)
        where = f"At {assignments(values)}, where" if len(values) <= MOST_NAMED else "Where"
        blocks += describe_causes(sensitivity.causes, f"{where} most do")
    blocks += [*describe_period(sensitivity.space.scenario), *notes(sensitivity.space.billings)]
    return Page(describe_experiment(sensitivity.space), answer(sensitivity), blocks)


def answer(sensitivity: Sensitivity) -> str:
    """Return the headline: which key matters most, if one clearly does, and how many hardly matter."""
    if not sensitivity.failures:
        return _ranking(sensitivity)
    stalls = headline("These figures count undone work as a saving.", sensitivity.failures)
    return f"{stalls} Narrow the ranges before you trust this: {_ranking(sensitivity)}"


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
        f"{key} {matters} most to {metric}: "
        f"it has a part in {share} of the variation between the settings tried."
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

    def setting_at(index: int) -> str:
        return assignments({key: sensitivity.space.named(sensitivity.points[index])[key]})

    low = setting_at(int(sensitivity.values.argmin()))
    high = setting_at(int(sensitivity.values.argmax()))
    advice = f"To see what each value of {key} gives, run `sim sweep` with a --vary of it."
    if low == high:
        return [advice]
    return [f"The lowest figure came with {low}, and the highest with {high}. {advice}"]


def _idle(sensitivity: Sensitivity) -> list[str]:
    """Return the keys, after the first, that are sure to explain almost nothing."""
    return [
        key for key, index in list(sensitivity.indices.items())[1:] if (index.total.high or 0) < NEGLIGIBLE
    ]


def _range(sensitivity: Sensitivity) -> str:
    """Format the metric's lowest and highest value."""
    return text.span(sensitivity.values.min(), sensitivity.values.max(), ALL_METRICS[sensitivity.metric].unit)


def _share(estimate: Estimate) -> str:
    """Format a share of the variance, with its interval under it."""
    mean, low, high = (f"{value:z.0%}" for value in (estimate.mean, estimate.low, estimate.high))
    return mean if low == high else f"{mean}\n({low} to {high})"
