"""Step 8: subagents. Each is an agent like any other; these rules start one and take in its report."""

from sim.model.history import add_to_head, add_to_prompt
from sim.model.policy import Policy
from sim.model.request import open_session
from sim.model.state import State
from sim.model.types import COMPLETED, Draws


def open_subagent(s: State, p: Policy, d: Draws, parent: State, now: int) -> None:
    """Start a subagent with a base of its own and a cold cache, or a fork with its parent's history and cache."""
    open_session(s, p, d, now)
    if p.request.starts_from_parent:
        s.base = parent.base
        s.context = parent.base
        add_to_head(s, parent.context - parent.base)
        s.cache.prefix = parent.cache.prefix if p.cache.is_on else 0
        s.cache.expires_at = parent.cache.expires_at


def take_report(s: State, subagent: State) -> None:
    """Add a finished subagent's last response to its parent's next prompt. One that stalled has nothing to say."""
    total, bill = s.subagents, subagent.bill
    if subagent.outcome == COMPLETED:
        add_to_prompt(s, subagent.contents.response)
    else:
        total.stalls += 1
    total.count += 1
    total.requests += subagent.row + subagent.counts.rework_requests
    total.compactions += subagent.counts.compactions
    total.added += subagent.tokens.added
    total.discarded += subagent.tokens.cut + subagent.tokens.cleared + subagent.tokens.lost
    total.tokens += bill.input_tokens + bill.cache_write_tokens + bill.cache_read_tokens + bill.output_tokens
    total.cost += bill.input_cost + bill.output_cost
