"""The server's rate limits: three buckets that refill all the time, and one queue before them.

Calls are let in first come, first served, so when one will be let in is known as soon as it arrives.
"""

from collections.abc import MutableSequence, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sim.model.policy import Policy
from sim.model.server import cache_read, serve
from sim.model.state import Call, State

MINUTE = 60_000
MINUTES_A_DAY = 1440

BUCKETS = ("requests", "input", "output")
REQUESTS, INPUT, OUTPUT = range(3)

RESERVES = ("none", "until_done", "at_least")
NOTHING, UNTIL_DONE, AT_LEAST = range(3)
"""What a call takes from the input bucket for the longest response that it allows."""


@dataclass(slots=True)
class Bucket:
    """One limit. `size` and `level` are in 60,000ths, so that a millisecond adds exactly `rate` of them."""

    rate: int = 0  # a minute, or 0 if there is no limit
    size: int = 0
    level: int = 0
    # The call in hand
    needs: int = 0  # to be let in
    counts: int = 0  # once it is settled
    # Tallies
    this_minute: int = 0
    largest_call: int = 0
    waited_for: int = 0


@dataclass(slots=True)
class Queue:
    """How calls are counted, how far the queue has got, and how long calls have waited in it."""

    counts_reads: bool = False
    output_weight: float = 0.0
    reserves: int = NOTHING
    clock: int = 0  # when the last call was let in
    minute: int = 0
    empty_at: int = 0  # the last time that a call found no other before it
    held_by: int = 0  # the bucket that last held a call up
    unsettled: int = 0
    # Tallies
    calls: int = 0
    throttled_calls: int = 0
    never_fit_calls: int = 0
    wait: int = 0
    longest_wait: int = 0
    longest_queue: int = 0  # in time


class Limiter(NamedTuple):
    """All that the limits keep. An agent that is alone has one with no queue."""

    queue: Sequence[Queue]
    buckets: Sequence[Bucket]
    # Each bucket's demand by minute of the day, one bucket after another
    demand: MutableSequence[int]
    most_demand: MutableSequence[int]
    # When each reservation ends and what it then gives back, the latest first
    settles_at: MutableSequence[int]
    refunds: MutableSequence[int]


def send(limiter: Limiter, s: State, p: Policy, now: int) -> int:
    """Send an agent's call through the limits to the server, and return how long it is until the answer."""
    wait = 0
    if len(limiter.queue) and s.call.copies:
        wait = admit(limiter, s.call, p, now)
    return wait + serve(s, p, s.call, now + wait)


def admit(limiter: Limiter, call: Call, p: Policy, now: int) -> int:
    """Find when every bucket has room for a call, take that room, and return the wait."""
    queue = limiter.queue[0]
    if now >= queue.clock:
        queue.empty_at = now
    until = max(now, queue.clock)
    while True:
        _move_clock(limiter, until)
        _measure(limiter, call, p)  # again after each wait, as the cache may have expired in it
        until += _shortfall(limiter)
        if until == queue.clock:
            break
        if queue.unsettled:
            until = min(until, limiter.settles_at[queue.unsettled - 1])
    _take(limiter, call)
    wait = until - now
    queue.calls += call.copies
    if wait:
        queue.throttled_calls += call.copies
        queue.wait += wait
        queue.longest_wait = max(queue.longest_wait, wait)
        queue.longest_queue = max(queue.longest_queue, until - queue.empty_at)
        limiter.buckets[queue.held_by].waited_for += call.copies
    return wait


def _measure(limiter: Limiter, call: Call, p: Policy) -> None:
    """Work out what a call would take of each bucket if it were let in now."""
    queue, buckets = limiter.queue[0], limiter.buckets
    slot = p.request.room_for_output if call.is_request else p.request.side_slot
    tokens = call.tokens_in
    if not queue.counts_reads:
        tokens -= cache_read(call, queue.clock)
    if queue.reserves == AT_LEAST:
        tokens = max(tokens, slot)
    tokens += int(call.output * queue.output_weight)
    buckets[REQUESTS].needs = buckets[REQUESTS].counts = call.copies
    buckets[OUTPUT].needs = buckets[OUTPUT].counts = call.copies * call.output
    buckets[INPUT].counts = call.copies * tokens
    buckets[INPUT].needs = call.copies * (call.tokens_in + slot if queue.reserves == UNTIL_DONE else tokens)


def _shortfall(limiter: Limiter) -> int:
    """Return how long the buckets need to fill enough. A call that is larger than one waits until it is full."""
    longest = 0
    for kind in range(len(limiter.buckets)):
        bucket = limiter.buckets[kind]
        lacking = min(bucket.needs * MINUTE, bucket.size) - bucket.level
        if bucket.rate and lacking > longest * bucket.rate:
            longest = (lacking - 1) // bucket.rate + 1
            limiter.queue[0].held_by = kind
    return longest


def _move_clock(limiter: Limiter, until: int) -> None:
    """Refill the buckets up to a time, and settle the reservations that end by then."""
    queue, bucket = limiter.queue[0], limiter.buckets[INPUT]
    while queue.unsettled and limiter.settles_at[queue.unsettled - 1] <= until:
        queue.unsettled -= 1
        _refill(limiter, limiter.settles_at[queue.unsettled])
        bucket.level = min(bucket.size, bucket.level + limiter.refunds[queue.unsettled] * MINUTE)
    _refill(limiter, until)


def _refill(limiter: Limiter, until: int) -> None:
    """Move the clock to a time, and fill the buckets for the time that has passed."""
    elapsed = until - limiter.queue[0].clock
    limiter.queue[0].clock = until
    for kind in range(len(limiter.buckets)):
        bucket = limiter.buckets[kind]
        if bucket.rate:
            is_full = elapsed > (bucket.size - bucket.level) // bucket.rate  # as the product could overflow
            bucket.level = bucket.size if is_full else bucket.level + elapsed * bucket.rate


def _take(limiter: Limiter, call: Call) -> None:
    """Take what the call needs from each bucket, and count it in its minute."""
    queue = limiter.queue[0]
    fits = True
    minute = queue.clock // MINUTE
    for kind in range(len(limiter.buckets)):
        bucket = limiter.buckets[kind]
        place = kind * MINUTES_A_DAY + minute % MINUTES_A_DAY
        if bucket.rate:
            bucket.level -= bucket.needs * MINUTE
            fits = fits and bucket.needs * MINUTE <= bucket.size
        bucket.largest_call = max(bucket.largest_call, bucket.needs)
        if minute != queue.minute:
            bucket.this_minute = 0
        bucket.this_minute += bucket.counts
        limiter.demand[place] += bucket.counts
        limiter.most_demand[place] = max(limiter.most_demand[place], bucket.this_minute)
    queue.minute = minute
    if not fits:
        queue.never_fit_calls += call.copies
    bucket = limiter.buckets[INPUT]
    if bucket.rate and bucket.needs != bucket.counts:
        _reserve(limiter, queue.clock + call.copies * call.duration, bucket.needs - bucket.counts)


def _reserve(limiter: Limiter, until: int, refund: int) -> None:
    """Enter a reservation among those that are unsettled, which are kept with the latest first."""
    place = limiter.queue[0].unsettled
    limiter.queue[0].unsettled += 1
    while place > 0 and limiter.settles_at[place - 1] < until:
        limiter.settles_at[place] = limiter.settles_at[place - 1]
        limiter.refunds[place] = limiter.refunds[place - 1]
        place -= 1
    limiter.settles_at[place] = until
    limiter.refunds[place] = refund
