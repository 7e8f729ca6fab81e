"""The advice as a subscriber meets it: in lock-outs, not dollars."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from sim.commands.advise.lockouts import LockOuts, block_ratios, lock_outs
from sim.commands.advise.options import Option
from sim.commands.advise.what_if import WhatIf
from sim.logged.allowance import Allowance, allowance_of
from sim.logged.ledger import Ledger


class Subscription(NamedTuple):
    """An allowance, with the lock-outs of the sessions as they were and under each of some named options."""

    allowance: Allowance
    blocks: int
    unchanged: LockOuts
    changed: dict[str, LockOuts]

    def to_dict(self) -> dict[str, Any]:
        """Return it as part of the document of `sim advise`."""
        counted = {"unchanged": self.unchanged, **self.changed}
        return {
            **self.allowance.to_dict(),
            "blocks_in_use": self.blocks,
            "lock_outs": {name: locked_out._asdict() for name, locked_out in counted.items()},
        }


def subscription_of(
    what_if: WhatIf, given: float | None, options: Mapping[str, Option]
) -> Subscription | None:
    """Count the lock-outs under some options, or return None if no allowance is given and the logs show none.

    The allowance is learnt from all the harness's logs, and lock-outs are counted in the sessions that are tried.
    """
    corpus, harness = what_if.replayer.corpus, what_if.sessions[0].harness
    if what_if.unit != "usd":
        return None
    allowance = allowance_of(Ledger(corpus, harness), given)
    if allowance is None:
        return None
    ledger = Ledger(replace(corpus, sessions=list(what_if.sessions)), harness)
    costs, changed = what_if.now.usual["cost_usd"], {}
    for name, option in options.items():
        # The sessions come first, and what was not replayed stays as it was.
        ratios = np.ones(len(ledger.roots))
        ratios[: len(costs)] -= np.divide(option.by_session, costs, out=np.zeros(len(costs)), where=costs > 0)
        changed[name] = lock_outs(ledger, allowance, block_ratios(ledger, ratios[ledger.owners]))
    return Subscription(allowance, len(ledger.blocks.starts), lock_outs(ledger, allowance), changed)
