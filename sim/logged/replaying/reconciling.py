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
from sim.results.statistics import Values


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
    """Return what some threads cost as they were logged."""
    total = 0.0
    for thread in threads:
        total += dollars(thread.side_calls) + (0 if thread.last_request_only else dollars(thread.requests))
    return total


def summary_costs(outcome: SessionMeasures) -> Values:
    """Return what the summaries of each session cost: its side calls, less its pings."""
    return outcome["side_cost_usd"] - outcome["ping_cost_usd"]


def _tokens(rows: Rows) -> int:
    return sum(int(rows[name].sum()) for name in TOKENS)


def bill_error(replayer: Replayer, own: SessionMeasures) -> float | None:
    """Return the share by which an outcome with no change misses the logged bill, in tokens if there is no price.

    Both sides leave out summaries, which few logs hold, and any output that the logs undercount.
    """
    played = [thread.rebuilt.session for thread in replayer.threads]
    requests = joined([thread.requests for thread in played])
    calls = joined([thread.side_calls for thread in played])
    billed = joined([requests, calls[calls["purpose"] != SUMMARY]])
    logged, simulated = dollars(billed), float(own["cost_usd"].sum())
    if logged and not np.isnan(simulated):
        summaries = float(summary_costs(own).sum())
        return (simulated - summaries - sum(map(unlogged_output, played))) / logged - 1
    kinds_sent = [name for name in TOKENS if name != "output_tokens"]
    sent = sum(float(own[name].sum()) for name in (*kinds_sent, "ping_tokens"))
    carried = int(requests["output_tokens"].sum()) + sum(_tokens(carried_calls(thread)) for thread in played)
    return (sent + carried) / _tokens(billed) - 1 if _tokens(billed) else None


def reconcile(replayer: Replayer, own: SessionMeasures, total: float) -> Reconciled:
    """Account for a `total` of the replayed sessions, whose outcome with no change is `own`."""
    corpus, played = replayer.corpus, [thread.rebuilt.session for thread in replayer.threads]
    logged, kept = dollars(corpus.billed()), _logged(played)
    orphans = _logged(corpus.orphans)
    output = sum(map(unlogged_output, played))
    calls = joined([thread.side_calls for thread in played])
    summaries = float(summary_costs(own).sum()) - dollars(calls[calls["purpose"] == SUMMARY])
    return Reconciled(
        logged=logged,
        orphans=-orphans,
        other_sessions=kept + orphans - logged,
        output=output,
        summaries=summaries,
        error=total - kept - output - summaries,
    )
