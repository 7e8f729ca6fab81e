"""One task of a replay: some logged threads, played together under some policies."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sim.engines.assembled import Draws, Policy
from sim.engines.chance import Chance
from sim.engines.choice import SECONDS_A_REQUEST, engine_named
from sim.engines.runs import Policies, Script
from sim.logged.replaying.threads import Playable
from sim.logs.rebuild import Rebuilt
from sim.results.statistics import Values
from sim.runner.cell import Cell
from sim.runner.metric_table import REPLAY, metrics_of
from sim.runner.tasks import Task
from sim.scenario.schema import Scenario
from sim.workload.recorded import Recorded
from sim.workload.sampling import Streams
from sim.workload.table import Ints, end_to_end

REPLAY_METRICS = metrics_of(REPLAY)
RUNS_WITH_CHANCE = 16

ThreadPolicies = tuple[Policy, ...]
"""A policy for each of a thread's conditions, the commonest first."""


@dataclass(frozen=True)
class Playing:
    """Some threads that have the same conditions, and the policies to play them under."""

    threads: list[Playable]
    number: int
    """The first thread's place among all those of the replay, which picks the random numbers."""
    policies: list[ThreadPolicies]
    usual: Scenario
    """What is random is drawn as in this."""
    own_compactions: Ints | None
    """How many of each thread's compactions cost no rework, or None if none costs any."""
    base_cut: int
    keeps_misses: bool

    @property
    def miss_rates(self) -> list[tuple[int, int]]:
        """The rates of misses, on a turn's first request and on later ones, that each policy is played with.

        A miss changes the bill and nothing else, so its mean effect is exact from three cases: with no miss,
        with a miss on every turn's first request, and with one on every later request.
        """
        caches = [policies[0].cache for policies in self.policies]
        if self.keeps_misses or not any(cache.first_miss_rate or cache.later_miss_rate for cache in caches):
            return [(0, 0)]
        return [(0, 0), (1, 0), (0, 1)]

    @cached_property
    def chance(self) -> Chance:
        """What is left to chance."""
        return replace(Chance.of(self.usual), misses=False)

    @cached_property
    def runs(self) -> int:
        """How often each case is played."""
        source = Recorded("", self.threads[0].table)
        cells = (Cell(source, 0, range(1), case, self.chance) for case in self.cases([(0, 0)]))
        return 1 if all(cell.is_certain for cell in cells) else RUNS_WITH_CHANCE

    @property
    def requests(self) -> int:
        """How many requests are played in all."""
        plays = len(self.policies) * len(self.miss_rates) * self.runs
        return plays * sum(thread.table.requests for thread in self.threads)

    def cases(self, miss_rates: list[tuple[int, int]]) -> list[Policies]:
        """Return each policy with each pair of rates of misses."""
        cases = []
        for policies in self.policies:
            for first, later in miss_rates:
                main, *others = (_missing(policy, first, later) for policy in policies)
                cases.append(Policies(main, main, tuple(others), self.usual.function()))
        return cases

    def task(self, engine: str) -> Task:
        """Return the call of `mean_amounts` that plays them."""
        seconds = self.requests * SECONDS_A_REQUEST[engine]
        return Task((self, engine), seconds=seconds, steps=len(self.threads))


def mean_amounts(playing: Playing, engine: str) -> Values:
    """Play some threads, and return the mean amount of each metric, by policy, metric and thread."""
    mean, *missing = _mean_by_case(playing, engine)
    if missing:
        at_first, later = missing
        caches = [policies[0].cache for policies in playing.policies]
        first_rates = np.array([cache.first_miss_rate for cache in caches])
        later_rates = np.array([cache.later_miss_rate for cache in caches])
        mean = mean + ((at_first - mean) * first_rates + (later - mean) * later_rates)
    by_policy: Values = mean.transpose(2, 0, 1)
    return by_policy


def _mean_by_case(playing: Playing, engine: str) -> Values:
    """Return the mean amounts with each pair of rates of misses: by pair, metric, thread and policy."""
    miss_rates = playing.miss_rates
    cases = playing.cases(miss_rates)
    total = np.zeros((len(REPLAY_METRICS), len(playing.threads) * len(cases)))
    for script in _scripts(playing):
        states = engine_named(engine)(cases, script, None).states
        total += [metric.amounts(states) for metric in REPLAY_METRICS.values()]
    shape = (len(REPLAY_METRICS), len(playing.threads), len(playing.policies), len(miss_rates))
    return np.moveaxis(total.reshape(shape) / playing.runs, -1, 0)


def _scripts(playing: Playing) -> Iterator[Script]:
    """Yield the script of each run, with what the logs show in the place of the numbers that would be drawn."""
    threads = playing.threads
    sessions = end_to_end(
        [thread.with_misses if playing.keeps_misses else thread.table for thread in threads]
    )
    logged = _logged_draws(playing)
    for run in range(playing.runs):
        streams = Streams(playing.usual.seed, playing.number * RUNS_WITH_CHANCE + run)
        script = playing.chance.script(streams, len(threads), sessions)
        draws = dict(zip(Draws._fields, script.draws, strict=True)) | logged
        if playing.own_compactions is not None:
            draws["rework"] = _after_none_for(playing.own_compactions, draws["rework"])
        yield script._replace(draws=tuple(draws.values()))


def _logged_draws(playing: Playing) -> dict[str, Ints]:
    """Return the columns of draws that say how each thread began."""
    columns: dict[str, list[int]] = {"base": [], "inherited": [], "first_read": []}
    for thread in playing.threads:
        rebuilt = thread.rebuilt
        cut = 0 if rebuilt.session.is_subagent else playing.base_cut
        base = playing.usual.base.tokens or max(0, rebuilt.base - cut)
        columns["base"].append(base)
        columns["inherited"].append(rebuilt.inherited)
        columns["first_read"].append(_first_read(rebuilt, base))
    return {name: np.array(values, np.int64).reshape(-1, 1) for name, values in columns.items()}


def _after_none_for(compactions: Ints, rework: Ints) -> Ints:
    """Put zeros in front of each thread's draws of rework, one for each of so many compactions."""
    place = np.arange(compactions.max() + rework.shape[1]) - compactions[:, None]
    shifted = np.take_along_axis(rework, place.clip(0, rework.shape[1] - 1), axis=1)
    return np.where(place >= 0, shifted, 0)


def _first_read(rebuilt: Rebuilt, base: int) -> int:
    """Return what the first request finds in the cache. With another base, it finds the same share of it."""
    read = int(rebuilt.session.requests["cache_read_tokens"][0])
    return read + (base - rebuilt.base) * min(read, rebuilt.base) // max(1, rebuilt.base)


def _missing(policy: Policy, first: int, later: int) -> Policy:
    """Return a policy with other rates of misses."""
    return replace(policy, cache=replace(policy.cache, first_miss_rate=first, later_miss_rate=later))
