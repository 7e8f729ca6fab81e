"""Where a session's money went, by cause."""

import numpy as np

from sim.logged.cache_use import cache_use
from sim.logged.observed import ttl_of
from sim.logged.replaying.carried import dollars
from sim.logged.replaying.reconciling import unlogged_output
from sim.logs.rebuild import Rebuilt, output_of
from sim.logs.records import PING, SUMMARY
from sim.logs.rows import input_cost, joined

CAUSES = {
    "base": "The base, sent with every request",
    "history": "The conversation, sent again each time",
    "cold_returns": "Cache misses, and pings against them",
    "compactions": "Summaries, and re-reading after them",
    "output": "Output",
    "subagents": "Subagents and advisors",
}


def spending(rebuilt: Rebuilt, summaries: float, reread: int) -> dict[str, float]:
    """Split the dollars of a session among `CAUSES`.

    Logs do not hold the cost of the `summaries`, so that comes from the replay.
    """
    session = rebuilt.session
    rows, use = session.requests, cache_use(session)
    read, write = rows["read_price"] / 1e6, rows["write_price"] / 1e6
    base, compacted = np.minimum(rebuilt.base, rows["context"]), rows["compaction"] > 0
    # The base is read by every request and written by the first. Writing anything again is the extra cost of that.
    first_write = max(0, base[0] - rows["cache_read_tokens"][0]) * (write[0] - read[0])
    again = np.where(compacted, rows["context"] - rows["cache_read_tokens"] + reread, 0).clip(0) * (
        write - read
    )
    if ttl_of(session):
        base_cost = np.nansum(base * read) + np.nan_to_num(first_write)
    else:
        base_cost = np.nansum(base * (rows["input_price"] / 1e6))
    costs = {
        "base": base_cost,
        "cold_returns": np.nansum(use.unread * use.missed * (write - read)),
        "compactions": np.nansum(again),
    }
    paid = np.nansum(input_cost(rows))
    # The split is by list prices; where plain input stood in for a write, it must not come to more than was paid.
    costs = {cause: cost * min(1, paid / max(1e-12, sum(costs.values()))) for cause, cost in costs.items()}
    threads = [thread for thread in session.threads if not thread.last_request_only]
    calls = joined([thread.side_calls for thread in threads])
    is_ping = calls["purpose"] == PING
    delegated = sum(dollars(child.requests) + unlogged_output(child) for child in threads[1:])
    return {
        "base": float(costs["base"]),
        "history": float(max(0, paid - sum(costs.values()))),
        "cold_returns": float(costs["cold_returns"]) + dollars(calls[is_ping]),
        "compactions": float(costs["compactions"] + summaries),
        "output": float(np.nansum(output_of(session, rows) * rows["output_price"]) / 1e6),
        "subagents": delegated + dollars(calls[~is_ping & (calls["purpose"] != SUMMARY)]),
    }
