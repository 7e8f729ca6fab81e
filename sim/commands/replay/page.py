"""The page of `sim replay`."""

from collections.abc import Iterator

from sim import text
from sim.commands.replay.outcomes import Replay, Variant
from sim.logged.replaying.reconciling import reconcile
from sim.logged.replaying.sums import summed
from sim.page.parts import Page, PageItem, Table
from sim.page.values import assignments
from sim.phrases.logs import describe, describe_prices
from sim.phrases.replays import MOST_ERROR, describe_difference, describe_error, describe_memory
from sim.phrases.runs import change
from sim.results.checks.bills import check_replay
from sim.results.checks.failure import withheld
from sim.results.checks.work import LABELS
from sim.results.metrics import METRICS
from sim.results.statistics import FEWEST_SESSIONS, Estimate, is_clear
from sim.scenario.workload import USUAL_REWORK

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
DEFAULTS = {
    "residual": "how much a compaction leaves",
    "re-reading": "how much is read again after one",
    "summary size": "a summary's size",
    "summary time": "how long a summary takes",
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
    if failure := check_replay(found.bill_error):
        return f"{failure.cause} What a change would save cannot be told."
    if cause := withheld(found.failures):
        return cause
    if not found.cells or not found.best:
        said = _effect(found, found.changed) if found.changed else _closeness(found)
        return " ".join([said, *(failure.cause for failure in found.failures)])
    sentences = [_effect(found, found.best), *(doubt.cause for doubt in found.doubts)]
    if failed := sum(bool(cell.failures) for cell in found.cells):
        sentences.append(
            f"The choice leaves out {text.plural(failed, 'setting')} that would stall or throw far more away."
        )
    return " ".join(sentences)


def _closeness(found: Replay) -> str:
    total = summed(found.own)[found.spent]
    spent = (
        f"cost {text.dollars(total)}"
        if found.spent == "cost_usd"
        else f"use {text.amount(total, 'tokens')} tokens"
    )
    error = found.errors["total"]["input_cost_usd"].mean
    off = "" if error is None else f" The cost of their input is {describe_error(error)} that in the logs."
    return f"Replayed with no change, these sessions {spent} in all.{off}"


def _effect(found: Replay, variant: Variant) -> str:
    own, after, unit = summed(found.own), summed(variant.outcome), ROWS[found.spent][1]
    done, noun = ("cost", "") if unit == "usd" else ("used", " tokens")
    who = assignments(variant.values) or "this change"
    if (sound := sum(not cell.failures for cell in found.cells)) > 1:
        who += f", the best of {sound}"
    difference = variant.differences[found.spent]
    more = difference.mean or 0
    said = (
        f"With {who}, these sessions would have {done} {text.amount(after[found.spent], unit)}{noun} in all"
    )
    if abs(more) < 1e-9:
        said += ", as before."
    elif variant.failures and more < 0:
        said += f" instead of {text.amount(own[found.spent], unit)}, but that is no saving."
    else:
        verb = "adds" if more > 0 else "saves"
        said += (
            f" instead of {text.amount(own[found.spent], unit)}. That {verb} {text.amount(abs(more), unit)}"
        )
        may_be_noise = difference.low is not None and not is_clear(difference)
        said += ", but may not for other sessions." if may_be_noise else "."
    return f"{said} {describe_memory(after['verbatim_turns'], own['verbatim_turns'])}".strip()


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
        difference = LABELS[cell.failures[0].check] if cell.failures else _change(cell, found.spent)
        rows.append(row(assignments(cell.values), summed(cell.outcome), difference))
    spent = "cost in all" if found.spent == "cost_usd" else "tokens in all"
    return Table(("", spent, "difference", "compactions", "turns held\nword for word"), rows)


def _notes(found: Replay) -> Iterator[PageItem]:
    yield " ".join(_warnings(found))
    yield " ".join(_accuracy(found))
    if found.spent == "cost_usd":
        yield describe_difference(reconcile(found.replayer, found.own, summed(found.own)["cost_usd"]))
    yield describe_prices(found.replayer.corpus, found.caveats["price_notes"])
    if not (found.variants or found.failures):
        yield "To try a change, add --window 150K or --set cache.ttl=1h. To try several, add --vary window=120K,200K."


def _warnings(found: Replay) -> Iterator[str]:
    if any("window" in each.values for each in found.cells):
        yield "A window is given to every session, so it can be larger than one had and smaller than another had."
    if found.held_models:
        yield (
            "These models cannot have every window that was asked for, and are given their largest instead: "
            f"{', '.join(found.held_models)}. To pretend that they can, add --set server.window=1M."
        )
    if stalled := int((found.own["stalls"] > 0).sum()):
        yield f"Even with no change, {text.plural(stalled, 'session')} stalled, so the totals are for less work."
    if any(variant.outcome["rework_requests"].any() for variant in found.variants):
        yield (
            "The cost includes the requests that the agent needs to find its place after each added compaction: "
            f"{USUAL_REWORK}, unless you --set workload.rework."
        )
    if len(found.cells) > MOST_CELLS:
        yield f"These are the first {MOST_CELLS} settings; --out and --json give them all."


def _accuracy(found: Replay) -> Iterator[str]:
    errors, sessions = found.errors, len(found.replayer.sessions)
    if found.variants and found.bill_error is not None:
        yield (
            "Cache misses are kept where they were logged. "
            f"With no change, the replay's bill is {describe_error(found.bill_error)} the logged one."
        )
    elif errors["median_session"] is not None and sessions > 1:
        median, most = (
            text.percent(errors[name]) if errors[name] <= MOST_ERROR else "far more"
            for name in ("median_session", "p90_session")
        )
        tail = f", and by {most} at the 90th percentile" if sessions >= 10 else ""
        yield f"The replay's cost of input is off by {median} for the median session{tail}."
    if not (found.variants or found.failures) and check_replay(errors["bill"]):
        yield (
            "This replay is not told which requests missed the cache. A change is tried on one that is, "
            f"whose bill is {describe_error(found.bill_error or 0)} the logged one."
        )
    defaults = {name for observed in found.replayer.observed.values() for name in observed.defaults()}
    outcomes = [found.own, *(variant.outcome for variant in found.variants)]
    compacts = any(outcome["compactions"].any() for outcome in outcomes)
    if compacts and (assumed := [said for name, said in DEFAULTS.items() if name in defaults]):
        yield f"The logs have too few compactions to show {text.listed(assumed)}, so defaults are used."
    if sessions >= FEWEST_SESSIONS:
        yield "A range in brackets is a 95% interval for the same number of future sessions like these."
    elif found.variants:
        yield f"It takes {FEWEST_SESSIONS} sessions to say how far a difference would hold for future ones."
