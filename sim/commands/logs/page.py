"""The page of `sim logs`."""

from collections.abc import Iterator

from sim import text
from sim.commands.logs.gaps import gaps_of
from sim.harnesses.known import harnesses
from sim.logged.totals import TOKENS, Totals
from sim.logs.records import ADVISOR, OTHER, PING, SUMMARY
from sim.page.parts import Page, PageItem, Table
from sim.phrases.logs import describe, describe_prices, times

SIZES = ("Tokens in the base", "Tokens that a turn adds", "Left by compaction, above the base")
SIDE_CALLS = {SUMMARY: "summary call", ADVISOR: "advisor call", PING: "cache ping", OTHER: "other call"}


def page(found: Totals) -> Page:
    """Build the page: the tokens, costs and compactions of the logged sessions."""
    sides = {"main thread": found.totals, "subagents": found.subagents, "side calls": found.side_calls}
    sides = {name: side for name, side in sides.items() if side["requests"]}
    labels = ("Uncached input", "Cache writes", "Cache reads", "Output")
    bills = [
        ["Requests", *(text.count(side["requests"]) for side in sides.values())],
        *(
            [f"{label} (tokens)", *(text.tokens(side[name]) for side in sides.values())]
            for label, name in zip(labels, TOKENS, strict=True)
        ),
    ]
    if found.cost_usd is not None:
        bills.append(["Cost", *(text.amount(side["cost_usd"], "usd") for side in sides.values())])
    sizes = [
        [label, *map(text.tokens, spread.values())]
        for label, spread in zip(SIZES, found.sizes.values(), strict=True)
        if spread
    ]
    blocks: list[PageItem] = [
        Table(("", *sides), bills),
        *([Table(("", "mean", "median", "90th percentile"), sizes)] if sizes else []),
        " ".join(_events(found)),
        " ".join([*_notes(found), describe_prices(found.corpus, found.corpus.caveats()["price_notes"])]),
    ]
    if any(each.harness in harnesses() for each in found.corpus.sessions):
        blocks.append("To see which settings would cost less, run `sim advise` on the same logs.")
    others = " and ".join(name for name in sides if name != "main thread")
    title = describe(found.corpus, found.totals["sessions"])
    return Page(title, _answer(found, others), [each for each in blocks if each])


def _compactions(found: Totals) -> int:
    return int(found.totals["auto_compactions"] + found.totals["manual_compactions"])


def _answer(found: Totals, others: str) -> str:
    main, cost = found.totals, text.amount(found.cost_usd, "usd")
    if any(gaps_of(found.corpus)):
        cost = f"at least {cost}"
    if not main["requests"]:
        return f"These logs hold only {others}" + ("." if found.cost_usd is None else f", which cost {cost}.")
    these, they = ("This session", "it") if main["sessions"] == 1 else ("These sessions", "they")
    if found.cost_usd is None:
        used = f"used {text.tokens(sum(found.corpus.billed()[name].sum() for name in TOKENS))} tokens"
    else:
        used = f"cost {cost}"
    count = _compactions(found)
    compacted = f"compacted {times(count)}" if count else "never compacted"
    if theirs := found.subagents["compactions"]:
        compacted += f"; subagents compacted {times(theirs)}"
    included = f", {others} included" if others else ""
    return f"{these} {used} in all{included}. In {text.plural(main['turns'], 'turn')} {they} {compacted}."


def _events(found: Totals) -> Iterator[str]:
    main = found.totals
    if not main["requests"]:
        return
    yield f"The largest context was {text.tokens(main['peak_context'])} tokens."
    if main["manual_compactions"]:
        yield f"You compacted by hand {times(main['manual_compactions'])}."
    if main["cold_returns"]:
        yield f"A pause outlasted the cache {times(main['cold_returns'])}, which made the next request cold."
    if main["cache_misses"]:
        yield f"A request missed the cache {times(main['cache_misses'])} although it had not expired."


def _notes(found: Totals) -> Iterator[str]:
    if found.side_calls["requests"]:
        purposes = found.corpus.rows("side_calls")["purpose"]
        calls = [(int((purposes == purpose).sum()), name) for purpose, name in SIDE_CALLS.items()]
        yield f"The logs show {text.listed([text.plural(*each) for each in calls if each[0]])}."
    if found.corpus.repeated:
        yield f"The totals count only once {text.plural(found.corpus.repeated, 'request')} that the files repeat."
    if found.premium_requests:
        yield f"The cost allows for the fast mode, tier or region of {text.plural(found.premium_requests, 'request')}."
    yield from _gaps(found)


def _gaps(found: Totals) -> Iterator[str]:
    """Name what was paid for and is not in the totals."""
    gaps, partial = gaps_of(found.corpus), found.subagents["last_requests_only"]
    if gaps.absent_subagents:
        yield (
            f"The totals leave out {text.plural(gaps.absent_subagents, 'subagent')} with no log here; "
            "give the whole folder of logs to count them."
        )
    if gaps.summaries:
        yield "The calls for some summaries are not logged; `sim replay` estimates their cost."
    if partial["requests"]:
        cost = f"; those cost at least {text.dollars(partial['cost_usd'])}" if partial["cost_usd"] else ""
        yield (
            f"The totals leave out {text.plural(partial['requests'], 'subagent')} that "
            f"logged only a last request{cost}."
        )
    for traits in gaps.low_output:
        last = ".".join(map(str, traits.placeholder_up_to or ()))
        yield f"{traits.title} up to {last} logged too few output tokens, so the true totals are higher."
