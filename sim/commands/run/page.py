"""The page of `sim run`."""

from collections.abc import Mapping, Sequence

from sim import text
from sim.experiments.unmeasured import why_unmeasured
from sim.mechanisms.registry import LAYER_METRICS, OTHER_METRICS
from sim.page.parts import Page, PageItem, Table
from sim.phrases.runs import (
    again_after,
    ask_for_runs,
    describe,
    describe_causes,
    describe_lines,
    describe_preset,
    describe_prices,
    headline,
    whole_turns,
)
from sim.results.checks.failure import withheld
from sim.results.checks.work import troubles
from sim.results.doubt import in_doubt
from sim.results.metrics import METRICS
from sim.results.simulation import Simulation
from sim.results.statistics import Estimate

KINDS = (
    "memory_compactions",
    "summary_compactions",
    "manual_compactions",
    "reactive_compactions",
    "idle_compactions",
)
"""The kinds of compaction, which the table indents under their total."""
SECTIONS: dict[str, tuple[str, ...]] = {
    "How often it compacts": ("first_compaction_turns", "cycle_turns", "residual_tokens"),
    "In each session": (
        "compactions",
        *KINDS,
        "mid_turn_compactions",
        *LAYER_METRICS,
        "failed_compactions",
        "breaker_trips",
        *OTHER_METRICS,
        "rework_requests",
        "compaction_wait_s",
        "total_tokens",
        "cost_usd",
    ),
    "Subagents": (
        "subagents",
        "subagent_requests",
        "subagent_compactions",
        "subagent_stall_rate",
        "subagent_cost_usd",
    ),
    "Risk": ("stall_rate", "overflow_rate"),
    "What it remembers": (
        "verbatim_turns",
        "summary_depth",
        "lost_tokens",
        "cleared_tokens",
        "cut_tokens",
        "discarded_share",
        "beyond_effective",
    ),
}
LEFT_OUT = (
    *("peak_context", "mean_context", "final_context", "requests", "summary_retries", "escalations"),
    *("verbatim_tokens", "input_tokens", "cache_write_tokens", "cache_read_tokens", "output_tokens"),
    *("computed_tokens", "elapsed_s", "subagent_stalls"),
)
"""The metrics that the table does without. One that is neither here nor in a section is shown "In each session"."""
_PLACED = set(LEFT_OUT).union(*SECTIONS.values())
SECTIONS["In each session"] += tuple(name for name in METRICS if name not in _PLACED)
SHOWN_AT_ZERO = {*SECTIONS["How often it compacts"], *SECTIONS["Risk"], "compactions", "cost_usd"}


def page(run: Simulation) -> Page:
    """Build the page: each metric's mean and interval, beside the formula's figure where it has one."""
    formula = {**run.formula.cadence._asdict(), "residual_tokens": run.formula.residual}
    if run.formula.cadence.first_compaction_turns is None and run.never_compacted == 1:
        del formula["residual_tokens"]
    rows: list[list[str]] = []
    shown: dict[str, Estimate] = {}
    for heading, names in SECTIONS.items():
        if heading == "Subagents" and not run.scenario.subagents:
            continue
        rows.append([heading])
        for name in names:
            if _is_shown(run, name):
                shown[name] = run.metrics[name]
                rows.append(_row(name, run.metrics[name], formula))
    blocks: list[PageItem] = [
        describe_lines(run.scenario),
        Table(("", "mean", "95% interval", "by formula"), rows),
        *notes(run, in_doubt(shown)),
    ]
    return Page(describe(run.scenario), answer(run), blocks)


def _is_shown(run: Simulation, name: str) -> bool:
    """Say whether a metric has a row. Spending has one, in dollars or in tokens, and most zeros have none."""
    if name in ("total_tokens", "cost_usd") and name != run.spent:
        return False
    return bool(run.metrics[name].mean) or name in SHOWN_AT_ZERO


def _row(name: str, estimate: Estimate, formula: Mapping[str, float | None]) -> list[str]:
    """Return a metric's row of the table."""
    metric = METRICS[name]
    return [
        f"  {metric.label}" if name in KINDS else metric.label,
        text.amount(estimate.mean, metric.unit),
        text.span(estimate.low, estimate.high, metric.unit),
        text.amount(formula[name], metric.unit) if name in formula else "",
    ]


def answer(run: Simulation) -> str:
    """Return the headline: when a session compacts, and what it costs or how many stall."""
    said = _cadence(run)
    cost = run.metrics["cost_usd"].mean
    if failures := run.failures():
        said = headline(said, failures)
        if cost and not withheld(failures):
            said += f" The work of a session costs more than {text.dollars(cost)}."
        return said
    if cost:
        said += f" The mean cost of a session is {text.dollars(cost)}."
    if rare := troubles(run.metrics):
        said += f" {rare}."
    return said


def _cadence(run: Simulation) -> str:
    """Say when a session first compacts and how often after that, or that it does not."""
    first = run.metrics["first_compaction_turns"].mean
    cycle = run.metrics["cycle_turns"].mean
    if first is not None:
        again = f", {again_after(cycle)}" if cycle else ""
        return f"A session first compacts after {whole_turns(first)}{again}."
    if run.never_compacted != 1:
        return f"{text.percent(run.never_compacted)} of sessions end before they compact."
    if any(run.metrics[name].mean for name in LAYER_METRICS):
        return "No session compacts, as room is made in smaller steps."
    return "No session compacts."


def notes(run: Simulation, doubtful: Sequence[str]) -> list[str]:
    """Return the notes under the table: why sessions stall, what the figures leave out, and the prices used."""
    said = describe_causes(run.causes) if any(run.causes) else []
    if run.scenario.team:
        said.append("Each run here is one session, with no rate limits. `sim team` plays the whole team.")
    if run.scenario.workload.trace:
        rest = "apply only to the subagents" if run.scenario.subagents else "play no part"
        said.append(f"The trace is the whole workload, so turns and the keys for sizes and times {rest}.")
    if run.metrics["subagent_stalls"].mean and not run.subagent_stalls:
        said.append(
            "For the subagents that stall, try a larger subagents.window or a smaller subagents.base."
        )
    said += ask_for_runs(doubtful)
    if 0 < run.never_compacted < 1:
        never = text.percent(run.never_compacted)
        said.append(f"{never} of sessions ended before they compacted; the numbers of turns allow for that.")
    if run.formula.cadence.first_compaction_turns:
        said.append(_about_the_formula(run))
    if run.never_compacted < 1 and run.metrics["cycle_turns"].mean is None:
        said.append(
            f"A dash means that there is no figure, because {why_unmeasured(run.scenario, run.metrics)}."
        )
    return [*said, " ".join([*describe_preset(run.scenario), describe_prices(run.scenario)])]


def _about_the_formula(run: Simulation) -> str:
    """Say what the formula is, and what it leaves out of this scenario."""
    left_out = ["chance"]
    if run.formula.is_put_off:
        left_out.append("the room that clearing and cutting make")
    if run.scenario.policy_function:
        left_out.append("the policy function")
    return (
        "The formula is a check by arithmetic: the free room, divided by what a turn adds. "
        f"It leaves out {text.listed(left_out)}."
    )
