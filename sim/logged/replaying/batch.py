"""One task of a replay: some logged threads, played together under some policies."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from sim.engines.assembled import Draws, Policy
from sim.engines.chance import Chance
from sim.engines.choice import engine_named
from sim.engines.runs import Policies, Script
from sim.logged.replaying.threads import Playable
from sim.logs.rebuild import Rebuilt
from sim.results.statistics import Values
from sim.runner.cell import Cell
from sim.runner.metric_table import REPLAY, metrics_of
from sim.runner.tasks import SECONDS_A_REQUEST, Task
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
    engine: str

    def task(self) -> Task:
        """Return the call of `mean_amounts` that plays them."""
        requests = len(self.policies) * sum(thread.table.requests for thread in self.threads)
        return Task((self,), seconds=requests * SECONDS_A_REQUEST[self.engine], steps=len(self.threads))


def mean_amounts(playing: Playing) -> Values:
    """Play some threads, and return the mean amount of each metric, by policy, metric and thread."""
    # A miss changes the bill and nothing else, so its mean effect is exact from three cases: with no miss,
    # with a miss on every turn's first request, and with one on every later request.
    caches = [policies[0].cache for policies in playing.policies]
    first_rates = np.array([cache.first_miss_rate for cache in caches])
    later_rates = np.array([cache.later_miss_rate for cache in caches])
    if playing.keeps_misses or not (first_rates.any() or later_rates.any()):
        (mean,) = _mean_by_case(playing, [(0, 0)])
    else:
        never, at_first, later = _mean_by_case(playing, [(0, 0), (1, 0), (0, 1)])
        mean = never + ((at_first - never) * first_rates + (later - never) * later_rates)
    by_policy: Values = mean.transpose(2, 0, 1)
    return by_policy


def _mean_by_case(playing: Playing, miss_rates: list[tuple[int, int]]) -> Values:
    """Return the mean amounts with each pair of rates of misses: by pair, metric, thread and policy."""
    cases = []
    for policies in playing.policies:
        for first, later in miss_rates:
            main, *others = (_missing(policy, first, later) for policy in policies)
            cases.append(Policies(main, main, tuple(others), playing.usual.function()))
    chance = replace(Chance.of(playing.usual), misses=False)
    source = Recorded("", playing.threads[0].table)
    is_certain = all(Cell(source, 0, range(1), case, chance).is_certain for case in cases[:: len(miss_rates)])
    runs = 1 if is_certain else RUNS_WITH_CHANCE

    total = np.zeros((len(REPLAY_METRICS), len(playing.threads) * len(cases)))
    for script in _scripts(playing, chance, runs):
        states = engine_named(playing.engine)(cases, script, None).states
        total += [metric.amounts(states) for metric in REPLAY_METRICS.values()]
    shape = (len(REPLAY_METRICS), len(playing.threads), len(playing.policies), len(miss_rates))
    return np.moveaxis(total.reshape(shape) / runs, -1, 0)


def _scripts(playing: Playing, chance: Chance, runs: int) -> Iterator[Script]:
    """Yield the script of each run, with what the logs show in the place of the numbers that would be drawn."""
    threads = playing.threads
    sessions = end_to_end(
        [thread.with_misses if playing.keeps_misses else thread.table for thread in threads]
    )
    logged = _logged_draws(playing)
    for run in range(runs):
        streams = Streams(playing.usual.seed, playing.number * RUNS_WITH_CHANCE + run)
        script = chance.script(streams, len(threads), sessions)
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
