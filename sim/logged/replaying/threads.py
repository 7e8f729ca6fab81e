"""A logged thread made ready for the engines: its workload, and the conditions that each request was sent under."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sim.engines.assembled import Policy
from sim.engines.flatten import flatten
from sim.logged.cache_use import CacheUse, cache_use
from sim.logged.inference import InferredPolicy, keep_alives, policy_in
from sim.logged.observed import NEAR, FittedCache, Observed
from sim.logs.corpus import Corpus, Session
from sim.logs.lifetimes import GRACE
from sim.logs.rebuild import Rebuilt
from sim.logs.rows import Rows
from sim.model.types import NEVER
from sim.scenario.billing import Billing
from sim.scenario.prices import SHORT_TTL
from sim.scenario.schema import Scenario
from sim.workload.table import Ints, RequestTable

AS_INPUT, AS_SHORT_WRITES, AS_LISTED = range(3)
"""How a log bills what is put in the cache: as plain input, at the shortest lifetime's price, or at its own's."""


class Conditions(NamedTuple):
    """The policy and the prices that some of a thread's requests have in common."""

    policy: InferredPolicy
    billing: Billing
    cache: FittedCache
    writes_billed: int
    more_base: int
    """Than the thread began with."""


class Playable(NamedTuple):
    """A thread whose table says, for each request, which of its `conditions` apply. The commonest comes first."""

    rebuilt: Rebuilt
    table: RequestTable
    with_misses: RequestTable
    """The same, but with each request's luck: what it left unread of a live cache, or found of an expired one."""
    conditions: list[Conditions]


def playable(corpus: Corpus, rebuilt: Rebuilt, observed: Observed) -> Playable:
    """Divide a thread's requests by their model, tier, region, cache lifetime and the pings before them."""
    thread = rebuilt.session
    rows, pinged = thread.requests, keep_alives(thread)
    columns = [rows[name] for name in ("model", "tier", "regional", "lifetime")]
    kinds = np.column_stack([*columns, pinged, rebuilt.more_base])
    _, firsts, kind, counts = np.unique(
        kinds, axis=0, return_index=True, return_inverse=True, return_counts=True
    )
    kind, order = kind.ravel(), np.argsort(-counts, kind="stable")
    all_conditions = []
    for first in firsts[order]:
        billing = corpus.billing_of(replace(thread, requests=rows[kind == kind[first]]))
        model, ttl = int(rows["model"][first]), int(rows["lifetime"][first]) or None
        policy = policy_in(corpus, thread, model)._replace(ttl=ttl, keep_alive=int(pinged[first]) or None)
        writes_billed, more_base = _writes_billed(thread, model, ttl), int(rebuilt.more_base[first])
        all_conditions.append(
            Conditions(policy, billing, observed.cache(ttl, model), writes_billed, more_base)
        )

    use, left = cache_use(thread), _left_by_switches(thread)
    expected = np.where(observed.rewritten(rows, use), _up_to(use.before_last_turn, rows), NEVER)
    expected[use.switched] = min(rebuilt.base, all_conditions[0].cache.shared)
    expected = np.where(left > 0, _up_to(left, rows), expected)
    table = rebuilt.table._replace(setup=np.argsort(order)[kind], readable=expected)
    return Playable(rebuilt, table, _with_luck(table, rebuilt, use), all_conditions)


def as_logged(scenario: Scenario, own: Scenario, conditions: Conditions) -> Policy:
    """Flatten a scenario, whose unchanged form is `own`, with what the log shows and no key can say.

    A cache that outlasts the lifetime that was paid for costs no more for that.
    """
    policy = flatten(scenario)
    prices = policy.prices
    is_same_cache = (scenario.model, scenario.cache.ttl) == (own.model, own.cache.ttl)
    if is_same_cache and conditions.writes_billed == AS_INPUT:
        prices = replace(prices, write=prices.input, long_write=prices.long_input)
    elif is_same_cache and conditions.writes_billed == AS_SHORT_WRITES and own.cache.ttl != SHORT_TTL:
        prices = flatten(replace(scenario, cache=replace(scenario.cache, ttl=SHORT_TTL))).prices
    lines = {}
    for name in ("auto_compact", "between_turns", "lowest"):
        line = getattr(policy.lines, name)
        if line != NEVER:
            lines[name] = round(line * conditions.policy.line_share)
    request = replace(policy.request, more_base=conditions.more_base)
    return replace(policy, prices=prices, lines=replace(policy.lines, **lines), request=request)


def _writes_billed(thread: Session, model: int, ttl: int | None) -> int:
    """Say how a log bills what a model puts in a cache of some lifetime."""
    rows = thread.requests[thread.requests["model"] == model]
    if not rows["cache_write_tokens"].any():
        return AS_INPUT
    return AS_LISTED if rows["hour_write_tokens"][rows["lifetime"] == ttl].any() else AS_SHORT_WRITES


def _up_to(tokens: Ints, rows: Rows) -> Ints:
    """Return `readable` for requests that can read so many tokens. Counted from the end, it holds under any window."""
    from_the_end: Ints = np.minimum(tokens - rows["context"], -1)
    return from_the_end


def _with_luck(table: RequestTable, rebuilt: Rebuilt, use: CacheUse) -> RequestTable:
    """Let each request of a table read what it did, where chance decided that and not the cache's lifetime."""
    rows, expected = rebuilt.session.requests, table.readable
    context, read = rows["context"], rows["cache_read_tokens"]
    # A lifetime is a minimum. A hit just after it is luck, and so is a lone one long after. They are sent sooner.
    is_late_hit = use.expired & ~use.switched & (use.common > 0) & (read >= context.min())
    is_long_after = is_late_hit & (use.overdue > (GRACE - 1) * rows["lifetime"])
    if np.count_nonzero(is_long_after) > 1:
        is_late_hit &= ~is_long_after
    sooner = np.where(is_late_hit, np.ceil((use.overdue + 1) * 1000), 0).astype(np.int64)

    is_as_expected = (expected < 0) & (read >= context + expected - NEAR)
    lost_history = (read < rebuilt.base - NEAR) | (use.missed & (read <= context.min() + NEAR))
    as_read = np.where(lost_history & ~is_as_expected, read, _up_to(read, rows))
    as_read[(use.unread == 0) & ~use.fell & ~use.switched] = NEVER
    is_chance = use.is_live | is_late_hit | (use.switched & (use.missed | (expected < 0)))
    return table._replace(wait=(table.wait - sooner).clip(0), readable=np.where(is_chance, as_read, expected))


def _left_by_switches(thread: Session) -> Ints:
    """Return what each request finds after a switch of model: only what that model was sent of late."""
    rows, left = thread.requests, np.zeros(len(thread.requests), np.int64)
    for row in np.flatnonzero(np.diff(rows["model"])) + 1:
        earlier = np.flatnonzero(rows["model"][:row] == rows["model"][row])
        if not len(earlier):
            continue
        last = earlier[-1]
        is_live = rows["began"][row] - rows["began"][last] <= rows["lifetime"][last]
        has_only_grown = rows["context"][last] <= rows["context"][row]
        if is_live and has_only_grown and not rows["compaction"][last + 1 : row + 1].any():
            left[row] = rows["context"][last]
    return left
