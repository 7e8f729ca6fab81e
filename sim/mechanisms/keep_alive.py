"""Keep-alive: during a pause, the harness reads the cache again shortly before it would expire.

Its one key is `cache.keep_alive`, since it is no part of a harness's preset.
"""

from dataclasses import dataclass

from sim.mechanisms import Mechanism, Tally
from sim.model import events, state
from sim.model.cache import describe_side_call
from sim.model.policy import Policy
from sim.model.types import NEVER

EVENT = events.new_kind("ping")
CALL = events.new_call("ping")

EARLY = 10
"""A ping is sent when one part in so many of the cache's lifetime is left (ours)."""


@dataclass(slots=True)
class Totals:
    pings: int = 0


class State(state.State):
    keep_alive: Totals


def next_ping(s: State, p: Policy, now: int) -> int:
    """Return when the next ping is due if the pause goes on, or NEVER."""
    expires_at = s.cache.expires_at
    if s.cache.prefix == 0 or not now <= expires_at < s.answered_at + p.cache.keep_alive:
        return NEVER
    return max(now, expires_at - p.cache.ttl // EARLY)


def prepare_ping(s: State, p: Policy) -> None:
    """Describe a side call that sends the cached prefix and asks for nothing."""
    s.keep_alive.pings += 1
    describe_side_call(s, p, s.cache.prefix, s.cache.prefix, 0, 0)


def end_ping(s: State, p: Policy, served_at: int) -> None:
    """Count what a ping cost, and renew the cache, unless a rate limit held the ping up until it had expired."""
    s.bill.ping_tokens += s.call.tokens_in
    s.bill.ping_cost += s.call.cost
    if served_at <= s.cache.expires_at:
        s.cache.expires_at = served_at + p.cache.ttl
    else:
        s.cache.prefix = 0


MECHANISM = Mechanism(
    step=0,
    totals=Totals,
    metrics=(Tally("pings", "Pings to keep the cache warm", field="pings"),),
    is_inlined=True,
)
