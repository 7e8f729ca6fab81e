"""What `sim run --require` adds to the page of a run."""

from collections.abc import Sequence

from sim import text
from sim.commands.run.verdicts import Verdict
from sim.experiments.subject import ALL_METRICS
from sim.experiments.unmeasured import why_unmeasured
from sim.page.parts import Page
from sim.phrases.close_calls import how_to_tell
from sim.phrases.experiments import quoted
from sim.results.checks.failure import Failure
from sim.results.checks.work import LABELS, METRIC_OF, RARE
from sim.results.simulation import Simulation

FINDINGS = {
    "holds": "holds",
    "fails": "fails",
    "unsure": "is too close to tell",
    "unmeasured": "cannot be checked",
    "withheld": "may hold only because work was left undone",
}


def with_verdicts(
    page: Page, verdicts: Sequence[Verdict], failures: Sequence[Failure], run: Simulation
) -> Page:
    """Add to a page whether the check passes, and a sentence on each limit."""
    if not verdicts:
        return page
    unmet = [
        f"{verdict.limit} {FINDINGS[verdict.finding]}"
        for verdict in verdicts
        if verdict.finding not in ("holds", "withheld")
    ]
    unmet += [f"over {text.percent(RARE)} of {LABELS[failure.check]}" for failure in failures]
    check = f"The check does not pass, as {text.listed(unmet)}." if unmet else "The check passes."
    said = [sentence(verdict, run) for verdict in verdicts]
    said += [
        f"To accept that some {LABELS[failure.check]}, say how many, as in --require '{METRIC_OF[failure.check]}<=5%'."
        for failure in failures
    ]
    return page._replace(answer=f"{page.answer} {check}", blocks=[*page.blocks, *said])


def sentence(verdict: Verdict, run: Simulation) -> str:
    """Say whether a limit holds and why, and what to do if that cannot be told."""
    limit, estimate = verdict.limit, verdict.estimate.widened()
    mean, low, high = estimate.mean, estimate.low, estimate.high
    unit = ALL_METRICS[limit.metric].unit
    said = f"The limit {limit} {FINDINGS[verdict.finding]}"
    if mean is None:
        return f"{said}: {quoted(limit.metric)} has no figure, because {why_unmeasured(run.scenario, run.metrics)}."
    said += f": {quoted(limit.metric)} has a mean of {text.amount(mean, unit)}"
    if verdict.finding == "unmeasured":
        return f"{said}, but there is too little data for an interval. Raise --runs."
    if verdict.estimate.needs_more_runs:
        said += f", or {text.span(low, high, unit)} allowing for rare sessions"
    elif low != high:
        said += f", with a 95% interval of {text.span(low, high, unit)}"
    if verdict.finding != "unsure":
        return f"{said}."
    return f"{said}. {how_to_tell(limit, verdict.estimate, verdict.runs_needed)}"
