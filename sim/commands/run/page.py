"""The page of `sim run`."""

from collections.abc import Sequence

from sim import text
from sim.experiments.unmeasured import cure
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

SECTIONS = {
    "How often it compacts": ("first_compaction_turns", "cycle_turns", "residual_tokens"),
    "In each session": (
        "compactions",
        "memory_compactions",
        "summary_compactions",
        "manual_compactions",
        "reactive_compactions",
        "idle_compactions",
        "mid_turn_compactions",
        "microcompactions",
        "snips",
        "collapses",
        "failed_compactions",
        "breaker_trips",
        "pings",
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
SHOWN_AT_ZERO = {*SECTIONS["How often it compacts"], *SECTIONS["Risk"], "compactions", "cost_usd"}
KINDS = SECTIONS["In each session"][1:6]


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
            (label, unit, _), estimate = METRICS[name], run.metrics[name]
            if name in ("total_tokens", "cost_usd") and name != run.spent:
                continue
            if estimate.mean or name in SHOWN_AT_ZERO:
                shown[name] = estimate
                rows.append(
                    [
                        f"  {label}" if name in KINDS else label,
                        text.amount(estimate.mean, unit),
                        text.span(estimate.low, estimate.high, unit),
                        text.amount(formula[name], unit) if name in formula else "",
                    ]
                )
    blocks: list[PageItem] = [
        describe_lines(run.scenario),
        Table(("", "mean", "95% interval", "by formula"), rows),
    ]
    return Page(describe(run.scenario), answer(run), [*blocks, *notes(run, in_doubt(shown))])


def answer(run: Simulation) -> str:
    """Return the headline: when a session compacts, and what it costs or how many stall."""
    first, cycle = run.metrics["first_compaction_turns"].mean, run.metrics["cycle_turns"].mean
    if first is not None:
        again = f", {again_after(cycle)}" if cycle else ""
        said = f"A session first compacts after {whole_turns(first)}{again}."
    elif run.never_compacted == 1:
        made_room = any(run.metrics[name].mean for name in ("microcompactions", "snips", "collapses"))
        said = (
            "No session compacts, as room is made in smaller steps." if made_room else "No session compacts."
        )
    else:
        said = f"{text.percent(run.never_compacted)} of sessions end before they compact."
    failures, cost = run.failures(), run.metrics["cost_usd"].mean
    if failures:
        at_least = f" The work of a session costs more than {text.dollars(cost)}." if cost else ""
        return headline(said, failures) + ("" if withheld(failures) else at_least)
    if cost:
        said += f" The mean cost of a session is {text.dollars(cost)}."
    return f"{said} {rare}." if (rare := troubles(run.metrics)) else said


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
        said.append(f"A dash means that there is no figure, because {cure(run.scenario, run.metrics)}.")
    return [*said, " ".join([*describe_preset(run.scenario), describe_prices(run.scenario)])]


def _about_the_formula(run: Simulation) -> str:
    left_out = {
        "chance": True,
        "the room that clearing and cutting make": run.formula.is_put_off,
        "the policy function": run.scenario.policy_function,
    }
    return (
        "The formula is a check by arithmetic: the free room, divided by what a turn adds. "
        f"It leaves out {text.listed([what for what, applies in left_out.items() if applies])}."
    )
