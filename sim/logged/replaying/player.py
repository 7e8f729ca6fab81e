"""Running logged sessions through the engines, under any number of policies."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import cache, cached_property
from itertools import product

import numpy as np

from sim import text
from sim.engines.assembled import Draws, Policy
from sim.engines.chance import Chance
from sim.engines.choice import engine_named
from sim.engines.runs import Policies
from sim.errors import InputError, warn
from sim.logged.inference import InferredPolicy
from sim.logged.observed import Observed, by_harness
from sim.logged.replaying.carried import carried_calls, dollars, unkept_output
from sim.logged.replaying.threads import Conditions, Playable, as_logged, playable
from sim.logs.corpus import Corpus, Session
from sim.logs.given_prices import price_keys
from sim.logs.rebuild import Rebuilt
from sim.logs.rows import input_cost
from sim.model.types import COMPLETED
from sim.results.metrics import total_tokens
from sim.results.statistics import Values
from sim.runner.cell import Cell
from sim.scenario.loading import load
from sim.scenario.schema import Scenario
from sim.workload.recorded import Recorded
from sim.workload.sampling import Streams
from sim.workload.table import Ints, end_to_end

RUNS_WITH_CHANCE = 16
MOST_ROWS_A_CALL = 20_000

MEASURES: dict[str, Callable[[Values], Values]] = {
    "requests": lambda s: s["row"],
    "rework_requests": lambda s: s["counts"]["rework_requests"],
    "compactions": lambda s: s["counts"]["compactions"],
    "input_tokens": lambda s: (
        s["measures"]["context_sum"]
        - s["bill"]["cache_write_tokens"]
        - s["bill"]["cache_read_tokens"]
        + s["bill"]["side_read_tokens"]
    ),
    "cache_read_tokens": lambda s: s["bill"]["cache_read_tokens"] - s["bill"]["side_read_tokens"],
    "cache_write_tokens": lambda s: s["bill"]["cache_write_tokens"],
    "input_cost_usd": lambda s: (s["bill"]["input_cost"] - s["bill"]["side_input_cost"]) / 1e6,
    "side_cost_usd": lambda s: (s["bill"]["side_input_cost"] + s["bill"]["side_output_cost"]) / 1e6,
    "ping_cost_usd": lambda s: s["bill"]["ping_cost"] / 1e6,
    "ping_tokens": lambda s: s["bill"]["ping_tokens"],
    "output_cost_usd": lambda s: (s["bill"]["output_cost"] - s["bill"]["side_output_cost"]) / 1e6,
    "cost_usd": lambda s: (s["bill"]["input_cost"] + s["bill"]["output_cost"]) / 1e6,
    "total_tokens": total_tokens,
    "compaction_wait_s": lambda s: s["measures"]["compaction_wait"] / 1000,
    "lost_tokens": lambda s: s["tokens"]["lost"],
    "added_tokens": lambda s: s["tokens"]["added"],
    "discarded_tokens": lambda s: s["tokens"]["cut"] + s["tokens"]["cleared"] + s["tokens"]["lost"],
    "stalls": lambda s: s["outcome"] != COMPLETED,
    # Summed over requests
    "verbatim_turns": lambda s: s["measures"]["verbatim_turns_sum"],
    "verbatim_tokens": lambda s: s["measures"]["verbatim_sum"],
}
OF_MAIN_THREADS = ("requests", "lost_tokens", "verbatim_turns", "verbatim_tokens")
"""The other measures include a session's subagents."""

SessionMeasures = dict[str, Values]
"""Each of `MEASURES`, `subagent_requests` and `subagent_cost_usd`, by session.

`requests` and `subagent_requests` count only those of the logs, and so tell how much of the work was done.
`side_cost_usd` is that of the simulated side calls, among which are the pings.
"""

Alteration = Callable[[Scenario, InferredPolicy], Scenario]
"""What to make of the scenario of some requests, given the policy that they were sent under."""


class Replayer:
    """Some logged sessions with their subagents, ready to be simulated again.

    With `keeps_misses`, a request that missed a live cache misses it again. Otherwise the replay knows only how
    often that happens.

    A change's `workload.rework` is charged only for the compactions that it adds to a thread.
    """

    def __init__(
        self, corpus: Corpus, sessions: Sequence[Session], engine: str, keeps_misses: bool = False
    ) -> None:
        self.corpus, self.engine, self.keeps_misses = corpus, engine, keeps_misses
        if not sessions:
            raise InputError("these logs hold only subagents; give the folder that holds their sessions too")
        played = _comparable(corpus, sessions)
        self.observed = by_harness(played)
        self.sessions: list[Rebuilt] = [
            each for observed in self.observed.values() for each in observed.rebuilt
        ]
        self._is_priced = corpus.billing_of(played[0]).is_priced
        owner = {
            id(thread): index
            for index, each in enumerate(self.sessions)
            for thread in each.session.threads
            if not thread.last_request_only and (corpus.billing_of(thread).is_priced or not self._is_priced)
        }
        subagents = [child for each in played for child in each.children if id(child) in owner]

        self.threads: list[Playable] = []
        """The main threads, and then the subagents."""
        self.scenarios: list[tuple[Scenario, InferredPolicy]] = []
        self._setup_at: list[Conditions] = []
        """What each of those scenarios was made from."""
        self._groups: dict[tuple[int, ...], list[int]] = {}
        """The threads that have the same scenarios in the same order."""
        places: dict[object, int] = {}
        for observed in (*self.observed.values(), *by_harness(subagents).values()):
            for rebuilt in observed.rebuilt:
                thread = playable(corpus, rebuilt, observed)
                own = tuple(self._place(setup, observed, places) for setup in thread.conditions)
                self._groups.setdefault(own, []).append(len(self.threads))
                self.threads.append(thread)
        self._owners = np.array([owner[id(each.rebuilt.session)] for each in self.threads])
        self.policies = [each.conditions[0].policy for each in self.threads[: len(self.sessions)]]

    def _place(self, setup: Conditions, observed: Observed, places: dict[object, int]) -> int:
        """Set-ups that differ only in their day, with the same prices on both, share a scenario."""
        policy, billing, fitted = setup.policy, setup.billing, setup.cache
        tariff = billing.is_priced and billing.tariff(policy.priced_on, policy.ttl)
        if (
            key := (policy._replace(priced_on=""), billing, tariff, setup.writes_billed, setup.more_base)
        ) not in places:
            places[key] = len(self.scenarios)
            self._setup_at.append(setup)
            told: dict[str, object] = {
                "cache.shared": fitted.shared,
                "cache.miss_rate": fitted.miss_rate,
            }
            if (
                self._is_priced and not billing.is_priced
            ):  # its requests are left out of the recorded cost too
                told["prices"] = dict.fromkeys(("input", "cache_write", "cache_read", "output"), 0)
            self.scenarios.append((load(policy.keys(observed) | price_keys(billing.given), told), policy))
        return places[key]

    def keeping_misses(self, keeps_misses: bool) -> "Replayer":
        """Return the same sessions with their misses kept or not. Only the second is a fair test of the replay."""
        other = copy(self)
        other.keeps_misses = keeps_misses
        return other

    def play(self, changes: Sequence[Alteration], base_cut: int = 0) -> list[SessionMeasures]:
        """Replay the sessions under each change. All are checked on every set-up before anything is run."""
        return [self._by_session(self._as_logged(outcome)) for outcome in self._by_thread(changes, base_cut)]

    def _by_thread(self, changes: Sequence[Alteration], base_cut: int = 0) -> list[SessionMeasures]:
        changed = [[change(*each) for each in self.scenarios] for change in changes]

        @cache
        def flat(scenario: Scenario, place: int) -> Policy:
            return as_logged(scenario, self.scenarios[place][0], self._setup_at[place])

        found = np.zeros((len(changes), len(MEASURES), len(self.threads)))
        for places, group in self._groups.items():
            # Many changes leave a group as it was, or do the same to it.
            sharing: dict[object, dict[tuple[Policy, ...], list[int]]] = {}
            for index, scenarios in enumerate(changed):
                usual, policies = (
                    scenarios[places[0]],
                    tuple(flat(scenarios[place], place) for place in places),
                )
                alike = sharing.setdefault((Chance.of(usual), usual.seed, usual.function()), {})
                alike.setdefault(policies, []).append(index)
            for alike, members in product(sharing.values(), self._batches(group)):
                usual = changed[next(iter(alike.values()))[0]][places[0]]
                for indices, values in zip(
                    alike.values(), self._play(usual, list(alike), members, base_cut), strict=True
                ):
                    found[np.ix_(indices, range(len(MEASURES)), members)] = values
        return [dict(zip(MEASURES, values, strict=True)) for values in found]

    @cached_property
    def _own_compactions(self) -> Ints:
        """For each thread, the compactions whose rework its log holds: those logged, or replayed with no change."""
        (unchanged,) = self.keeping_misses(True)._by_thread([lambda scenario, _: scenario])
        logged = [np.count_nonzero(each.rebuilt.session.requests["compaction"]) for each in self.threads]
        counts: Ints = np.maximum(logged, np.ceil(unchanged["compactions"])).astype(np.int64)
        return counts

    @cached_property
    def recorded(self) -> SessionMeasures:
        """Those of the measures that the logs themselves hold."""
        threads = [each.rebuilt.session for each in self.threads]
        tokens = ("input_tokens", "cache_read_tokens", "cache_write_tokens")
        return self._by_session(
            {
                "requests": np.array([len(each.requests) for each in threads]),
                "compactions": np.array([np.count_nonzero(each.requests["compaction"]) for each in threads]),
                **{name: np.array([each.requests[name].sum() for each in threads]) for name in tokens},
                "input_cost_usd": np.array([_known_part(input_cost(each.requests)) for each in threads]),
            }
        )

    def _as_logged(self, outcome: SessionMeasures) -> SessionMeasures:
        """Add what is billed but not simulated. Some logs show what is written to the cache as plain input."""
        plain = outcome["cache_write_tokens"] * self._hides_writes
        unkept_tokens, unkept_share = self._unkept_output
        unkept_cost = outcome["output_cost_usd"] * unkept_share
        return outcome | {
            "cost_usd": outcome["cost_usd"] + unkept_cost + self._carried_costs,
            "output_cost_usd": outcome["output_cost_usd"] + unkept_cost,
            "total_tokens": outcome["total_tokens"] + unkept_tokens,
            "ping_cost_usd": np.where(np.isnan(outcome["cost_usd"]), np.nan, outcome["ping_cost_usd"]),
            # With no price, no cost is known, not even 0.
            "side_cost_usd": np.where(np.isnan(outcome["cost_usd"]), np.nan, outcome["side_cost_usd"]),
            "input_tokens": outcome["input_tokens"] + plain,
            "cache_write_tokens": outcome["cache_write_tokens"] - plain,
        }

    @cached_property
    def _hides_writes(self) -> list[bool]:
        return [not each.rebuilt.session.requests["cache_write_tokens"].any() for each in self.threads]

    @cached_property
    def _carried_costs(self) -> list[float]:
        return [dollars(carried_calls(each.rebuilt.session)) for each in self.threads]

    @cached_property
    def _unkept_output(self) -> Values:
        return np.array([unkept_output(each.rebuilt) for each in self.threads]).T

    def _by_session(self, by_thread: SessionMeasures) -> SessionMeasures:
        mains = len(self.sessions)
        delegated = {
            name: np.bincount(self._owners[mains:], values[mains:], mains).astype(values.dtype)
            for name, values in by_thread.items()
        }
        return {
            name: values[:mains] + (0 if name in OF_MAIN_THREADS else delegated[name])
            for name, values in by_thread.items()
        } | {f"subagent_{name}": delegated[name] for name in ("requests", "cost_usd") if name in delegated}

    def _batches(self, members: list[int]) -> list[list[int]]:
        longest = max(self.threads[member].table.requests for member in members)
        step = max(1, MOST_ROWS_A_CALL // longest)
        return [members[start : start + step] for start in range(0, len(members), step)]

    def _play(
        self, usual: Scenario, policies: list[tuple[Policy, ...]], members: list[int], base_cut: int
    ) -> Values:
        """The mean of each measure, by policy, measure and thread. What is random is drawn as in `usual`."""
        # A miss changes the bill and nothing else, so its mean effect is exact from three runs: with no miss,
        # with a miss on every turn's first request, and with one on every later request.
        rates = np.array(
            [(each[0].cache.first_miss_rate, each[0].cache.later_miss_rate) for each in policies]
        ).T
        cases = ((0, 0), (1, 0), (0, 1)) if rates.any() and not self.keeps_misses else ((0, 0),)
        corners = [
            Policies(main, main, tuple(others), usual.function())
            for each, case in product(policies, cases)
            for main, *others in [[_missing(policy, *case) for policy in each]]
        ]
        chance = replace(Chance.of(usual), misses=False)
        source = Recorded("", self.threads[members[0]].table)
        certain = all(
            Cell(source, 0, range(1), policy, chance).is_certain for policy in corners[:: len(cases)]
        )
        runs = 1 if certain else RUNS_WITH_CHANCE

        these = [self.threads[member].rebuilt for member in members]
        threads = map(self.threads.__getitem__, members)
        sessions = end_to_end([each.with_misses if self.keeps_misses else each.table for each in threads])
        bases = [
            usual.base.tokens or max(0, each.base - base_cut * (not each.session.is_subagent))
            for each in these
        ]
        known = {
            "base": bases,
            "inherited": [each.inherited for each in these],
            "first_read": list(map(_first_read, these, bases)),
        }
        total = np.zeros((len(MEASURES), len(these) * len(corners)))
        for run in range(runs):
            streams = Streams(usual.seed, members[0] * RUNS_WITH_CHANCE + run)
            script = chance.script(streams, len(these), sessions)
            draws = dict(zip(Draws._fields, script.draws, strict=True))
            draws |= {name: np.array(values, np.int64).reshape(-1, 1) for name, values in known.items()}
            if usual.workload.rework.average():
                draws["rework"] = _after_none_for(self._own_compactions[members], draws["rework"])
            states = engine_named(self.engine)(
                corners, script._replace(draws=tuple(draws.values())), None
            ).states
            total += [measure(states) for measure in MEASURES.values()]
        none, *missing = np.moveaxis(
            total.reshape(len(MEASURES), len(these), len(policies), -1) / runs, -1, 0
        )
        mean: Values = none + sum(
            (corner - none) * rate for corner, rate in zip(missing, rates, strict=False)
        )
        return mean.transpose(2, 0, 1)


def _after_none_for(compactions: Ints, rework: Ints) -> Ints:
    """Put zeros in front of each thread's draws of rework, one for each of so many compactions."""
    place = np.arange(compactions.max() + rework.shape[1]) - compactions[:, None]
    return np.take_along_axis(rework, place.clip(0, rework.shape[1] - 1), axis=1) * (place >= 0)


def _first_read(rebuilt: Rebuilt, base: int) -> int:
    """With another base, the first request finds the same share of it in the cache."""
    read = int(rebuilt.session.requests["cache_read_tokens"][0])
    return read + (base - rebuilt.base) * min(read, rebuilt.base) // max(1, rebuilt.base)


def _comparable(corpus: Corpus, sessions: Sequence[Session]) -> list[Session]:
    """Dollars and tokens cannot be added up, so sessions with no price are played only if none has one."""
    played = [session for session in sessions if corpus.billing_of(session).is_priced] or list(sessions)
    if left_out := len(sessions) - len(played):
        warn(f"left out {text.plural(left_out, 'session')} whose model has no price; give one with --prices")
    return played


def _missing(policy: Policy, first: int, later: int) -> Policy:
    return replace(policy, cache=replace(policy.cache, first_miss_rate=first, later_miss_rate=later))


def _known_part(costs: Values) -> float:
    return np.nan if np.isnan(costs).all() else float(np.nansum(costs))
