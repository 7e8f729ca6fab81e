"""The prompt cache: what a call can read of it, and what spoils it."""

from sim.model.policy import Policy
from sim.model.state import State


def describe_request(s: State, p: Policy, missed: bool, duration: int) -> None:
    """Make the agent's next call an ordinary request, which carries its whole context."""
    call = s.call
    call.is_request = True
    call.copies = 1
    call.tokens_in = s.context
    call.output = s.contents.response
    call.duration = duration
    _find_reads(s, p, missed)


def describe_side_call(
    s: State, p: Policy, tokens_in: int, shared_prefix: int, output: int, duration: int
) -> None:
    """Make the agent's next call a side call, which can read only the prefix that it shares with the context."""
    call = s.call
    call.is_request = False
    call.copies = 1
    call.tokens_in = tokens_in
    call.output = output
    call.duration = duration
    _find_reads(s, p, False)
    limit_reads(s, shared_prefix)


def limit_reads(s: State, most: int) -> None:
    """Let the agent's next call read no more than so many tokens from the cache."""
    s.call.warm_read = min(s.call.warm_read, most)
    s.call.cold_read = min(s.call.cold_read, most)


def spoil_end(s: State, tokens: int) -> None:
    """Let the agent's next call read none of the last so many tokens of its history from the cache."""
    limit_reads(s, max(s.base, s.context - tokens))


def _find_reads(s: State, p: Policy, missed: bool) -> None:
    """Work out what the next call would read if the cache is still warm, and if it has gone cold."""
    entry, call = s.cache, s.call
    if not p.cache.is_on:
        cold = 0
    elif s.row == 0 and entry.first_read >= 0:
        cold = min(entry.first_read, s.context)
    else:
        cold = p.cache.shared if p.cache.shared < s.base else s.base  # min() is a slow call in Python
    call.cold_read = cold
    call.warm_read = entry.prefix if entry.prefix > 0 and not missed else cold
    call.warm_until = entry.expires_at


def shorten_prefix(s: State, p: Policy, first_changed: int) -> None:
    """Give up the cached prefix from the first token that an edit changed."""
    s.cache.prefix = min(s.cache.prefix, s.base if p.cache.edit_keeps_base else first_changed)
