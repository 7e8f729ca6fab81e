"""Running logged sessions through the engines, under any number of policies."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from copy import copy
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from sim import text
from sim.engines.assembled import Policy
from sim.engines.chance import Chance
from sim.engines.choice import EngineChoice
from sim.errors import InputError, warn
from sim.logged.inference import InferredPolicy
from sim.logged.observed import Observed, by_harness
from sim.logged.replaying.batch import REPLAY_METRICS, Playing, ThreadPolicies, mean_amounts
from sim.logged.replaying.carried import carried_calls, dollars, unkept_output
from sim.logged.replaying.threads import Conditions, Playable, as_logged, playable
from sim.logs.corpus import Corpus, Session
from sim.logs.given_prices import price_keys
from sim.logs.rebuild import Rebuilt
from sim.logs.rows import input_cost
from sim.results.statistics import Values
from sim.runner.tasks import Compute, run_batches
from sim.scenario.loading import load
from sim.scenario.schema import Scenario
from sim.workload.table import Ints

MOST_ROWS_A_TASK = 20_000
"""The threads of a task share their random numbers' seed, so this is part of what settles a result."""

SessionMeasures = dict[str, Values]
"""The amount of each metric of a replay, with `subagent_requests` and `subagent_cost_usd`, by session.

`requests` and `subagent_requests` count only those of the logs, and so tell how much of the work was done.
`side_cost_usd` is that of the simulated side calls, among which are the pings.
"""

Alteration = Callable[[Scenario, InferredPolicy], Scenario]
"""What to make of the scenario of some requests, given the policy that they were sent under."""


class _Part(NamedTuple):
    """A task of a replay, and whose results it gives."""

    playing: Playing
    threads: list[int]
    alterations: list[list[int]]
    """For each of its policies, the alterations that lead to it."""


class Replayer:
    """Some logged sessions with their subagents, ready to be simulated again.

    With `keeps_misses`, a request that missed a live cache misses it again. Otherwise the replay knows only how
    often that happens.

    An alteration's `workload.rework` is charged only for the compactions that it adds to a thread.
    """

    def __init__(
        self, corpus: Corpus, sessions: Sequence[Session], engine: EngineChoice, keeps_misses: bool = False
    ) -> None:
        self.corpus, self.engine, self.keeps_misses = corpus, engine, keeps_misses
        if not sessions:
            raise InputError("these logs hold only subagents; give the folder that holds their sessions too")
        played = _comparable(corpus, sessions)
        self.observed = by_harness(played)
        self.sessions: list[Rebuilt] = []
        for observed in self.observed.values():
            self.sessions += observed.rebuilt
        self._is_priced = corpus.billing_of(played[0]).is_priced
        owners = self._owners_by_id()
        subagents: list[Session] = []
        for session in played:
            subagents += [child for child in session.children if id(child) in owners]

        self.threads: list[Playable] = []
        """The main threads, and then the subagents."""
        self.scenarios: list[tuple[Scenario, InferredPolicy]] = []
        self._conditions: list[Conditions] = []
        """What each of those scenarios was made from."""
        self._places: dict[Hashable, int] = {}
        """The place of each of those scenarios, by all that tells it from the others."""
        self._groups: dict[tuple[int, ...], list[int]] = {}
        """The threads that have the same scenarios in the same order."""
        for observed in (*self.observed.values(), *by_harness(subagents).values()):
            for rebuilt in observed.rebuilt:
                thread = playable(corpus, rebuilt, observed)
                places = tuple(self._place(conditions, observed) for conditions in thread.conditions)
                self._groups.setdefault(places, []).append(len(self.threads))
                self.threads.append(thread)
        self._logs = [thread.rebuilt.session for thread in self.threads]
        self._owners = np.array([owners[id(log)] for log in self._logs])
        self.policies = [thread.conditions[0].policy for thread in self.threads[: len(self.sessions)]]
        """The commonest policy of each session."""

    def _owners_by_id(self) -> dict[int, int]:
        """Return the session of each thread that can be played, by the thread's `id`."""
        owners = {}
        for index, rebuilt in enumerate(self.sessions):
            for thread in rebuilt.session.threads:
                if thread.last_request_only:
                    continue
                if self.corpus.billing_of(thread).is_priced or not self._is_priced:
                    owners[id(thread)] = index
        return owners

    def _place(self, conditions: Conditions, observed: Observed) -> int:
        """Return the place of the scenario of some conditions, which is added if it is new.

        Conditions that differ only in their day, with the same prices on both, share a scenario.
        """
        policy, billing = conditions.policy, conditions.billing
        tariff = billing.tariff(policy.priced_on, policy.ttl) if billing.is_priced else None
        key = (policy._replace(priced_on=""), billing, tariff, conditions.writes_billed, conditions.more_base)
        if key in self._places:
            return self._places[key]
        told: dict[str, object] = {
            "cache.shared": conditions.cache.shared,
            "cache.miss_rate": conditions.cache.miss_rate,
        }
        if self._is_priced and not billing.is_priced:
            # Its requests are left out of the recorded cost too.
            told["prices"] = dict.fromkeys(("input", "cache_write", "cache_read", "output"), 0)
        self._places[key] = len(self.scenarios)
        self._conditions.append(conditions)
        self.scenarios.append((load(policy.keys(observed) | price_keys(billing.given), told), policy))
        return self._places[key]

    def keeping_misses(self, keeps_misses: bool) -> "Replayer":
        """Return the same sessions with their misses kept or not. Only the second is a fair test of the replay."""
        replayer = copy(self)
        replayer.keeps_misses = keeps_misses
        return replayer

    def play(self, alterations: Sequence[Alteration], base_cut: int = 0) -> list[SessionMeasures]:
        """Replay the sessions under each alteration. All are checked on every scenario before anything is run."""
        outcomes = self._by_thread(alterations, base_cut)
        return [self._by_session(self._as_logged(outcome)) for outcome in outcomes]

    def _by_thread(self, alterations: Sequence[Alteration], base_cut: int = 0) -> list[SessionMeasures]:
        """Return the amounts that the engine gives each thread, under each alteration."""
        parts = list(self._plan(alterations, base_cut))
        compute = Compute(self.engine, jobs=1)
        engine = compute.engine_for(sum(part.playing.requests for part in parts), len(parts))
        batches = [[part.playing.task(engine)] for part in parts]
        finished = run_batches(mean_amounts, batches, compute)
        amounts = np.zeros((len(alterations), len(REPLAY_METRICS), len(self.threads)))
        for part, (by_policy,) in zip(parts, finished, strict=True):
            for alike, values in zip(part.alterations, by_policy, strict=True):
                amounts[np.ix_(alike, range(len(REPLAY_METRICS)), part.threads)] = values
        return [dict(zip(REPLAY_METRICS, by_metric, strict=True)) for by_metric in amounts]

    def _plan(self, alterations: Sequence[Alteration], base_cut: int) -> Iterator[_Part]:
        """Cut a replay into tasks. Alterations that do the same to a group of threads are played only once."""
        altered = [[alter(scenario, ran) for scenario, ran in self.scenarios] for alter in alterations]

        @cache
        def flat(scenario: Scenario, place: int) -> Policy:
            own, _ = self.scenarios[place]
            return as_logged(scenario, own, self._conditions[place])

        for places, group in self._groups.items():
            by_chance: dict[Hashable, dict[ThreadPolicies, list[int]]] = {}
            for index, scenarios in enumerate(altered):
                usual = scenarios[places[0]]
                policies = tuple(flat(scenarios[place], place) for place in places)
                by_policies = by_chance.setdefault((Chance.of(usual), usual.seed, usual.function()), {})
                by_policies.setdefault(policies, []).append(index)
            for by_policies in by_chance.values():
                alike = list(by_policies.values())
                usual = altered[alike[0][0]][places[0]]
                for members in self._cut(group):
                    yield _Part(self._playing(members, list(by_policies), usual, base_cut), members, alike)

    def _cut(self, group: list[int]) -> list[list[int]]:
        """Cut a group of threads into those of a task each."""
        longest = max(self.threads[member].table.requests for member in group)
        size = max(1, MOST_ROWS_A_TASK // longest)
        return [group[start : start + size] for start in range(0, len(group), size)]

    def _playing(
        self, members: list[int], policies: list[ThreadPolicies], usual: Scenario, base_cut: int
    ) -> Playing:
        return Playing(
            threads=[self.threads[member] for member in members],
            number=members[0],
            policies=policies,
            usual=usual,
            own_compactions=self._own_compactions[members] if usual.workload.rework.average() else None,
            base_cut=base_cut,
            keeps_misses=self.keeps_misses,
        )

    @cached_property
    def _own_compactions(self) -> Ints:
        """For each thread, the compactions whose rework its log holds: those logged, or replayed with no change."""
        (unchanged,) = self.keeping_misses(True)._by_thread([lambda scenario, _: scenario])
        logged = [np.count_nonzero(log.requests["compaction"]) for log in self._logs]
        counts: Ints = np.maximum(logged, np.ceil(unchanged["compactions"])).astype(np.int64)
        return counts

    @cached_property
    def recorded(self) -> SessionMeasures:
        """Those of the measures that the logs themselves hold."""
        requests = [log.requests for log in self._logs]
        by_thread = {
            "requests": np.array([len(rows) for rows in requests]),
            "compactions": np.array([np.count_nonzero(rows["compaction"]) for rows in requests]),
        }
        for name in ("input_tokens", "cache_read_tokens", "cache_write_tokens"):
            by_thread[name] = np.array([rows[name].sum() for rows in requests])
        by_thread["input_cost_usd"] = np.array([_known_part(input_cost(rows)) for rows in requests])
        return self._by_session(by_thread)

    def _as_logged(self, outcome: SessionMeasures) -> SessionMeasures:
        """Add what is billed but not simulated. Some logs show what is written to the cache as plain input."""
        plain = np.where(self._hides_writes, outcome["cache_write_tokens"], 0)
        unkept_tokens, unkept_share = self._unkept_output
        unkept_cost = outcome["output_cost_usd"] * unkept_share
        has_no_price = np.isnan(outcome["cost_usd"])  # and then no cost is known, not even 0
        return outcome | {
            "cost_usd": outcome["cost_usd"] + unkept_cost + self._carried_costs,
            "output_cost_usd": outcome["output_cost_usd"] + unkept_cost,
            "total_tokens": outcome["total_tokens"] + unkept_tokens,
            "ping_cost_usd": np.where(has_no_price, np.nan, outcome["ping_cost_usd"]),
            "side_cost_usd": np.where(has_no_price, np.nan, outcome["side_cost_usd"]),
            "input_tokens": outcome["input_tokens"] + plain,
            "cache_write_tokens": outcome["cache_write_tokens"] - plain,
        }

    @cached_property
    def _hides_writes(self) -> list[bool]:
        return [not log.requests["cache_write_tokens"].any() for log in self._logs]

    @cached_property
    def _carried_costs(self) -> list[float]:
        return [dollars(carried_calls(log)) for log in self._logs]

    @cached_property
    def _unkept_output(self) -> Values:
        return np.array([unkept_output(thread.rebuilt) for thread in self.threads]).T

    def _by_session(self, by_thread: SessionMeasures) -> SessionMeasures:
        """Add up the threads of each session, as each metric says."""
        mains = len(self.sessions)
        by_session, delegated = {}, {}
        for name, values in by_thread.items():
            delegated[name] = np.bincount(self._owners[mains:], values[mains:], mains).astype(values.dtype)
            by_agents = {
                "main": values[:mains],
                "subagents": delegated[name],
                "all": values[:mains] + delegated[name],
            }
            by_session[name] = by_agents[REPLAY_METRICS[name].agents]
        for name in ("requests", "cost_usd"):
            if name in delegated:
                by_session[f"subagent_{name}"] = delegated[name]
        return by_session


def _comparable(corpus: Corpus, sessions: Sequence[Session]) -> list[Session]:
    """Return the sessions that have a price, or all if none has one, since dollars and tokens cannot be added up."""
    priced = [session for session in sessions if corpus.billing_of(session).is_priced]
    if not priced:
        return list(sessions)
    left_out = len(sessions) - len(priced)
    if left_out:
        warn(f"left out {text.plural(left_out, 'session')} whose model has no price; give one with --prices")
    return priced


def _known_part(costs: Values) -> float:
    """Add up the costs that have a price. If none has, the sum is not known either."""
    return np.nan if np.isnan(costs).all() else float(np.nansum(costs))
