"""The server that all agents share: what it accepts, and what it charges. It sees the truth, not an estimate."""

from sim.model.policy import Policy
from sim.model.state import Call, State


def fits(p: Policy, tokens_in: int, slot: int, output: int) -> bool:
    """Say whether the server takes a call. A refusal is free of charge.

    Some servers need room for all the output that is allowed; others only for what is written.
    """
    server = p.server
    return (
        tokens_in <= server.max_input
        and tokens_in + (slot if server.reserves_output else output) <= server.window
    )


def cache_read(call: Call, now: int) -> int:
    """Return what a call finds in the cache at some time."""
    return call.warm_read if now <= call.warm_until else call.cold_read


def writes_cache(call: Call, p: Policy) -> bool:
    """Say whether what a call does not read is written to the cache, and not billed as plain input."""
    return call.is_request and p.cache.is_on


def serve(s: State, p: Policy, call: Call, now: int) -> int:
    """Take an agent's call, bill it, and return how long it lasts.

    An ordinary request writes all that it did not read, and becomes the cached prefix. A side call pays plain
    input for it, and neither changes nor renews the cache.
    """
    call.read = read = cache_read(call, now)
    fresh, output = call.tokens_in - read, call.output
    bill, price = s.bill, p.prices
    writes = writes_cache(call, p)
    if call.tokens_in > price.long_above:
        input_cost = fresh * (price.long_write if writes else price.long_input) + read * price.long_read
        output_cost = output * price.long_output
    else:
        input_cost = fresh * (price.write if writes else price.input) + read * price.read
        output_cost = output * price.output
    if not call.is_request:
        fresh, read, output = call.copies * fresh, call.copies * read, call.copies * output
        input_cost, output_cost = call.copies * input_cost, call.copies * output_cost
        bill.side_read_tokens += read
        bill.side_input_cost += input_cost
        bill.side_output_cost += output_cost
    call.cost = input_cost + output_cost
    if writes:
        bill.cache_write_tokens += fresh
        s.cache.prefix = call.tokens_in
        s.cache.expires_at = now + p.cache.ttl
    else:
        bill.input_tokens += fresh
    bill.cache_read_tokens += read
    bill.output_tokens += output
    bill.input_cost += input_cost
    bill.output_cost += output_cost
    return call.copies * call.duration
