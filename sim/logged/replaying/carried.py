"""What a log was billed for and the engines do not simulate, so that a replay must carry it over."""

import numpy as np

from sim.logged.totals import bill
from sim.logs.corpus import Session
from sim.logs.rebuild import Rebuilt, output_of
from sim.logs.records import PING, SUMMARY
from sim.logs.rows import Rows


def dollars(rows: Rows) -> float:
    """Return what some calls cost as they were logged, leaving out those with no price."""
    return float(bill(rows)["cost_usd"] or 0)


def carried_calls(thread: Session) -> Rows:
    """Return the side calls that cost the same under any policy: all but summaries, and pings between requests."""
    calls, began = thread.side_calls, thread.requests["began"]
    is_between = (calls["began"] > began[0]) & (calls["began"] <= began[-1])
    carried: Rows = calls[(calls["purpose"] != SUMMARY) & ~((calls["purpose"] == PING) & is_between)]
    return carried


def unkept_output(rebuilt: Rebuilt) -> tuple[float, float]:
    """Return the output that never entered the context, such as thinking: its tokens, and its cost over the rest's."""
    rows, kept = rebuilt.session.requests, rebuilt.table.response
    unkept, price = output_of(rebuilt.session, rows) - kept, np.nan_to_num(rows["output_price"])
    kept_cost = kept @ price
    return float(unkept.sum()), float(unkept @ price / kept_cost) if kept_cost else 0.0
