"""The page of `sim replay`."""

from collections.abc import Iterator

from sim import text
from sim.analysis.metrics import METRICS
from sim.analysis.replay.outcomes import Replay, Variant, cut_short, summed
from sim.analysis.replay.reconciling import Reconciled, reconcile
from sim.analysis.statistics import FEWEST_SESSIONS, Estimate, is_clear
from sim.report.page import Page, PageItem, Table
from sim.report.pages.common import change
from sim.report.pages.logs import describe, describe_prices
from sim.report.values import assignments

OWN_ROWS = {"input_cost_usd": ("Cost of input", "usd"), "side_cost_usd": ("Cost of side calls", "usd")}
ROWS = {
    name: OWN_ROWS.get(name) or METRICS[name][:2]
    for name in (
        "requests",
        "subagent_requests",
        "rework_requests",
        "compactions",
        "cache_read_tokens",
        "cache_write_tokens",
        "total_tokens",
        "input_cost_usd",
        "side_cost_usd",
        "cost_usd",
        "subagent_cost_usd",
        "compaction_wait_s",
        "verbatim_turns",
        "verbatim_tokens",
        "lost_tokens",
    )
} | {"cost_usd": ("Cost in all, with output", "usd")}
MOST_CELLS = 60
MOST_ERROR = 9
"""An error beyond this share says only that the logs hold next to nothing to divide by."""
DEFAULTS = {
    "residual": "how much a compaction leaves",
    "re-reading": "how much is read again after one",
    "summary size": "a summary's size",
    "summary time": "how long a summary takes",
}
DIFFERENCES = {
    "orphans": "subagents whose session is not in these logs",
    "other_sessions": "sessions that are left out",
    "output": "output that the logs undercount",
    "summaries": "simulated summary calls",
    "error": "the simulation's error",
}


def page(found: Replay) -> Page:
    """Build the page: the effect of any change, and the logged totals beside the simulated ones."""
    blocks = [*([_cells(found)] if found.cells else []), _totals(found), *_notes(found)]
    return Page(
        describe(found.replayer.corpus, len(found.replayer.sessions))
        + (f" · policy function {found.policy_function.name}" if found.policy_function else ""),
        answer(found),
        [each for each in blocks if each],
    )


def answer(found: Replay) -> str:
    """Return the headline: what the best change saves or adds or, with no change, how close the replay is."""
    own, unit = summed(found.own), ROWS[found.spent][1]
    verb, done, noun = ("cost", "cost", "") if unit == "usd" else ("use", "used", " tokens")
    before = text.amount(own[found.spent], unit)
    variants = found.cells or ([found.changed] if found.changed else [])
    if not variants:
        error = found.errors["total"]["input_cost_usd"].mean
        off = (
            "" if error is None else f" The cost of their input is {describe_error(error)} that in the logs."
        )
        return f"Replayed with no change, these sessions {verb} {before}{noun} in all.{off}"
    working = [each for each in variants if not cut_short(each.outcome, found.own)]
    if not working:
        which = "each of these changes" if len(variants) > 1 else "this change"
        return f"Sessions stall under {which}, so a lower cost is for less work and is no saving."
    best = min(working, key=lambda each: each.differences[found.spent].mean or 0)
    who = assignments(best.values) or "this change"
    if len(working) > 1:
        who += f", the best of {len(working)}" + " that stall no session" * (len(working) < len(variants))
    elif len(variants) > 1:
        who += ", which alone stalls no session"
    difference, after = best.differences[found.spent], summed(best.outcome)
    more = difference.mean or 0
    said = (
        f"With {who}, these sessions would have {done} {text.amount(after[found.spent], unit)}{noun} in all"
    )
    if abs(more) < 1e-9:
        said += ", as before."
    else:
        noise = ", but may not for other sessions" * (difference.low is not None and not is_clear(difference))
        said += f" instead of {before}. That {'adds' if more > 0 else 'saves'} {text.amount(abs(more), unit)}{noise}."
    return f"{said} {describe_memory(after['verbatim_turns'], own['verbatim_turns'])}".strip()


def describe_memory(after: float, before: float) -> str:
    """Say how a change moves the turns held word for word, or nothing if it does not show."""
    if f"{after:.1f}" == f"{before:.1f}":
        return ""
    return (
        f"On average the agent would see its last {after:.1f} turns word for word, instead of {before:.1f}."
    )


def describe_error(error: float) -> str:
    """Say how a simulated amount stands to the logged one.

    >>> [describe_error(each) for each in (-0.02, 0, 2e12)]
    ['2% below', 'the same as', 'over 10 times']
    """
    if error > MOST_ERROR:
        return f"over {MOST_ERROR + 1} times"
    return (
        "the same as"
        if abs(error) < 5e-5
        else f"{text.percent(abs(error))} {'above' if error > 0 else 'below'}"
    )


def describe_difference(found: Reconciled) -> str:
    """Say why a total is not that of `sim logs`, or nothing if they agree to the cent."""
    parts = {why: amount for name, why in DIFFERENCES.items() if abs(amount := getattr(found, name)) >= 0.005}
    sides = [
        f"{verb} {text.listed(listed)}"
        for verb, sign in (("adds", 1), ("takes off", -1))
        if (
            listed := [
                f"{text.dollars(abs(each))} for {why}" for why, each in parts.items() if each * sign > 0
            ]
        )
    ]
    if not sides:
        return ""
    return f"`sim logs` gives {text.dollars(found.logged)} in all; this page {'. It '.join(sides)}."


def _totals(found: Replay) -> Table:
    recorded, own = summed(found.recorded), summed(found.own)
    # With a change, the table's replay keeps the logged cache misses, and so is not the one whose error is known.
    last = ("with the\nchange", "difference") if found.changed else () if found.cells else ("error",)
    rows = []
    for name, (label, unit) in ROWS.items():
        if own[name] is None or (name == "total_tokens" and name != found.spent):
            continue
        if name.startswith("subagent_") and not recorded["subagent_requests"]:
            continue
        if name == "rework_requests" and not found.simulated[name].any():
            continue
        row = [
            label,
            text.amount(recorded[name], unit) if name in recorded else "",
            text.amount(own[name], unit),
        ]
        if found.changed:
            row += [text.amount(summed(found.changed.outcome)[name], unit), _change(found.changed, name)]
        elif last:
            row.append(_error(found.errors["total"][name]) if name in recorded else "")
        rows.append(row)
    return Table(("", "in the\nlogs", "replayed,\nno change", *last), rows)


def _error(error: Estimate) -> str:
    if (error.mean or 0) > MOST_ERROR:
        return describe_error(error.mean or 0)
    if error.low is None or (error.high or 0) > MOST_ERROR:
        return change(Estimate(error.mean), "share")
    return change(error._replace(low=max(-1, error.low)), "share")


def _change(variant: Variant, name: str) -> str:
    return change(variant.differences[name], ROWS[name][1])


def _cells(found: Replay) -> Table:
    names = (found.spent, "compactions", "verbatim_turns")

    def row(label: str, totals: dict[str, float], difference: str) -> list[str]:
        spent, *others = (text.amount(totals[name], ROWS[name][1]) for name in names)
        return [label, spent, difference, *others]

    rows = [row("no change", summed(found.own), "")]
    for cell in found.cells[:MOST_CELLS]:
        stalls = cut_short(cell.outcome, found.own)
        difference = f"stalls {text.plural(stalls, 'session')}" if stalls else _change(cell, found.spent)
        rows.append(row(assignments(cell.values), summed(cell.outcome), difference))
    spent = "cost in all" if found.spent == "cost_usd" else "tokens in all"
    return Table(("", spent, "difference", "compactions", "turns held\nword for word"), rows)


def _notes(found: Replay) -> Iterator[PageItem]:
    yield " ".join(_warnings(found))
    yield " ".join(_accuracy(found))
    if found.spent == "cost_usd":
        yield describe_difference(reconcile(found.replayer, found.own, summed(found.own)["cost_usd"]))
    yield describe_prices(found.replayer.corpus, found.caveats["price_notes"])
    if not (found.changed or found.cells):
        yield "To try a change, add --window 150K or --set cache.ttl=1h. To try several, add --vary window=120K,200K."


def _warnings(found: Replay) -> Iterator[str]:
    if any("window" in each.values for each in found.cells):
        yield "A window is given to every session, so it can be larger than one had and smaller than another had."
    if found.held_models:
        yield (
            "These models cannot have every window that was asked for, and are given their largest instead: "
            f"{', '.join(found.held_models)}. To pretend that they can, add --set server.window=1M."
        )
    if stalled := int((found.simulated["stalls"] > 0).sum()):
        how = "With the change" if found.changed else "Even with no change"
        yield f"{how}, {text.plural(stalled, 'session')} stalled in the replay, so the totals are for less work."
    if len(found.cells) > MOST_CELLS:
        yield f"These are the first {MOST_CELLS} settings; --out and --json give them all."


def _accuracy(found: Replay) -> Iterator[str]:
    errors = found.errors
    if errors["median_session"] is not None:
        median, most = (
            text.percent(errors[name]) if errors[name] <= MOST_ERROR else "far more"
            for name in ("median_session", "p90_session")
        )
        test = (
            "Tested against the logs, without being told which requests missed the cache, the"
            if found.changed or found.cells
            else "The"
        )
        if len(found.replayer.sessions) >= 10:
            yield (
                f"{test} replay's cost of input is off by {median} for the median session, "
                f"and by {most} at the 90th percentile."
            )
        else:
            yield f"{test} replay's cost of input is off by {median} for the median session."
    defaults = {name for observed in found.replayer.observed.values() for name in observed.defaults()}
    if assumed := [said for name, said in DEFAULTS.items() if name in defaults]:
        yield f"The logs have too few compactions to show {text.listed(assumed)}, so defaults are used."
    if len(found.replayer.sessions) >= FEWEST_SESSIONS:
        yield "A range in brackets is a 95% interval for the same number of future sessions like these."
    else:
        yield f"It takes {FEWEST_SESSIONS} sessions to say how far the figures would hold for future ones."
