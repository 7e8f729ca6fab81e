"""Setting the cost of some replayed sessions against the one that `sim logs` gives."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sim.logged.replaying.carried import carried_calls, dollars
from sim.logged.replaying.player import Replayer, SessionMeasures
from sim.logged.totals import TOKENS
from sim.logs.corpus import Session
from sim.logs.rebuild import output_of
from sim.logs.records import SUMMARY
from sim.logs.rows import Rows, joined


class Reconciled(NamedTuple):
    """The dollars that the logs hold, and what is added to them to reach another total. Any part may be below 0."""

    logged: float
    orphans: float
    """Less the subagents whose main thread is not in the logs."""
    other_sessions: float
    """Less those of another harness or period, or whose main model has no price."""
    output: float
    """Where the logs hold only a placeholder for it."""
    summaries: float
    """As simulated, less as logged."""
    error: float
    """The rest."""


def unlogged_output(thread: Session) -> float:
    """Return the cost of the output that a thread's log leaves out, as estimated from the length of its text."""
    rows = thread.requests
    return float(np.nansum((output_of(thread, rows) - rows["output_tokens"]) * rows["output_price"]) / 1e6)


def _logged(threads: Iterable[Session]) -> float:
    return sum(
        dollars(each.side_calls) + (0 if each.last_request_only else dollars(each.requests))
        for each in threads
    )


def _summary_cost(outcome: SessionMeasures) -> float:
    return float((outcome["side_cost_usd"] - outcome["ping_cost_usd"]).sum())


def _tokens(rows: Rows) -> int:
    return sum(int(rows[name].sum()) for name in TOKENS)


def bill_error(replayer: Replayer, own: SessionMeasures) -> float | None:
    """Return the share by which an outcome with no change misses the logged bill, in tokens if there is no price.

    Both sides leave out summaries, which few logs hold, and any output that the logs undercount.
    """
    played = [each.rebuilt.session for each in replayer.threads]
    requests, calls = (
        joined([getattr(each, part) for each in played]) for part in ("requests", "side_calls")
    )
    billed = joined([requests, calls[calls["purpose"] != SUMMARY]])
    logged, simulated = dollars(billed), float(own["cost_usd"].sum())
    if logged and not np.isnan(simulated):
        return (simulated - _summary_cost(own) - sum(map(unlogged_output, played))) / logged - 1
    sent = sum(float(own[name].sum()) for name in (*TOKENS[:3], "ping_tokens"))
    carried = int(requests["output_tokens"].sum()) + sum(_tokens(carried_calls(each)) for each in played)
    return (sent + carried) / _tokens(billed) - 1 if _tokens(billed) else None


def reconcile(replayer: Replayer, own: SessionMeasures, total: float) -> Reconciled:
    """Account for a `total` of the replayed sessions, whose outcome with no change is `own`."""
    corpus, played = replayer.corpus, [each.rebuilt.session for each in replayer.threads]
    logged, kept = dollars(corpus.billed()), _logged(played)
    orphans = _logged(corpus.orphans)
    output = sum(map(unlogged_output, played))
    calls = joined([each.side_calls for each in played])
    summaries = _summary_cost(own) - dollars(calls[calls["purpose"] == SUMMARY])
    return Reconciled(
        logged, -orphans, kept + orphans - logged, output, summaries, total - kept - output - summaries
    )
