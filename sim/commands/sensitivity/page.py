"""The page of `sim sensitivity`."""

from sim import text
from sim.commands.sensitivity.indices import MOST_NAMED, Sensitivity
from sim.experiments.subject import ALL_METRICS
from sim.page.parts import Page, PageItem, Table
from sim.page.values import assignments, listed
from sim.phrases.experiments import capital, describe_experiment, describe_period, quoted
from sim.phrases.runs import describe_causes, headline
from sim.results.statistics import Estimate
from sim.scenario.billing import notes

NEGLIGIBLE = 0.01
MOST_IN_FULL = 10
OTHER_SESSIONS = (
    "A key of the workload also changes the sessions' luck, which adds to its share; more --runs lower that."
)


def page(found: Sensitivity) -> Page:
    """Build the page: each key's range, and the share of the metric's variance that it explains."""
    ranges = {axis.key: listed(axis, axis.values) for axis in found.space.axes}
    idle = _idle(found)
    hidden = idle if len(found.indices) > MOST_IN_FULL else []
    rows = [
        [key, ranges[key], _share(index.first), _share(index.total)]
        for key, index in found.indices.items()
        if key not in hidden
    ]
    said = [
        f"Over the settings tried, {quoted(found.metric)} ran from {_range(found)}. Each figure is the share of that "
        "variation (its variance) that is due to a key, with a 95% interval. The last column also counts what the key "
        "does together with other keys, so it can add up to over 100%."
    ]
    if any(not -0.005 <= (each.mean or 0) <= 1.005 for index in found.indices.values() for each in index):
        said.append("One figure alone that is under 0% or over 100% is chance; more --samples mend that.")
    if not found.same_sessions:
        said.append(OTHER_SESSIONS)
    blocks: list[PageItem] = [
        Table(("key", "varied over", "alone", "with the\nother keys"), rows, labels=2),
        " ".join(said),
        *_direction(found),
    ]
    if hidden:
        blocks.append(
            "The keys that hardly matter are left out of the table; --out and --json give them all."
        )
    if worst := found.most_stalling:
        values = found.space.named(worst)
        where = f"At {assignments(values)}, where" if len(values) <= MOST_NAMED else "Where"
        blocks += describe_causes(found.causes, f"{where} most do")
    blocks += [*describe_period(found.space.scenario), *notes(found.space.billings)]
    return Page(describe_experiment(found.space), answer(found), blocks)


def answer(found: Sensitivity) -> str:
    """Return the headline: which key matters most, if one clearly does, and how many hardly matter."""
    if not found.failures:
        return _ranking(found)
    stalls = headline("These figures count undone work as a saving.", found.failures)
    return f"{stalls} Narrow the ranges before you trust this: {_ranking(found)}"


def _ranking(found: Sensitivity) -> str:
    (key, top), *others = found.indices.items()
    metric = quoted(found.metric)
    if not top.total.mean:
        return f"None of these keys moves {metric}."
    if not others:
        return (
            f"{capital(metric)} runs from {_range(found)} as {key} changes. To rank keys, vary two or more."
        )
    close = [other for other, index in others if (index.total.high or 0) >= (top.total.low or 0)]
    share = f"{top.total.mean:.0%}" if top.total.mean < 1 else "nearly all"
    said = (
        f"{key} {'seems to matter' if close else 'matters'} most to {metric}: "
        f"it has a part in {share} of the variation between the settings tried."
    )
    if close:
        said += f" But {close[0]} may matter as much; raise --samples to tell."
    if idle := _idle(found):
        said += f" {idle[0]} hardly matters." if len(idle) == 1 else f" {len(idle)} other keys hardly matter."
    return said


def _direction(found: Sensitivity) -> list[str]:
    """Say which way the key that matters most moves the metric, as a share of variance has no sign."""
    key, top = next(iter(found.indices.items()))
    if not top.total.mean or found.failures:
        return []
    low, high = (
        assignments({key: found.space.named(found.points[index])[key]})
        for index in (found.values.argmin(), found.values.argmax())
    )
    ends = f"The lowest figure came with {low}, and the highest with {high}. " * (low != high)
    return [f"{ends}To see what each value of {key} gives, run `sim sweep` with a --vary of it."]


def _idle(found: Sensitivity) -> list[str]:
    return [key for key, index in list(found.indices.items())[1:] if (index.total.high or 0) < NEGLIGIBLE]


def _range(found: Sensitivity) -> str:
    return text.span(found.values.min(), found.values.max(), ALL_METRICS[found.metric].unit)


def _share(estimate: Estimate) -> str:
    mean, low, high = (f"{value:z.0%}" for value in estimate[:3])
    return mean if low == high else f"{mean}\n({low} to {high})"
