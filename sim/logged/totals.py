"""Adding up the tokens and the cost of logged calls."""

from typing import Any

import numpy as np

from sim.logs.rows import Rows, input_cost

TOKENS = ("input_tokens", "cache_write_tokens", "cache_read_tokens", "output_tokens")


def bill(rows: Rows) -> dict[str, Any]:
    """Add up the tokens and the cost of some requests.

    The cost is that of the requests whose model has a price, and None if none has.
    """
    cost = input_cost(rows) + rows["output_tokens"] * rows["output_price"] / 1e6
    unpriced = int(np.isnan(cost).sum())
    return {
        "requests": len(rows),
        **{name: int(rows[name].sum()) for name in TOKENS},
        "cost_usd": None if unpriced and unpriced == len(rows) else float(np.nansum(cost)),
        "unpriced_requests": unpriced,
    }
