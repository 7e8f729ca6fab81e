"""How often an interval on a saving covers the truth, by the number of sessions that it rests on.

The real logs stand for all sessions, so their mean saving is the truth. Subsets are drawn with replacement: without
it, a large subset would be nearly the whole, and any interval would cover. The logs are those of `benchmarks.logs`.
"""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import sim
from benchmarks.logs import SHARED, not_measured
from benchmarks.measure import Ratio
from sim.results.statistics import (
    FEWEST_SESSIONS,
    Estimate,
    OverSessions,
    Values,
    bootstrap_interval,
    mean_of,
    resampled_sums,
)

SIZES = (12, 30, 60, 100, 150, 200, 400)
DRAWS = 1000
LEAST = 0.9
METHODS = ("percentile bootstrap", "Student", "symmetric bootstrap-t")


def coverages(savings: Values, size: int, rng: np.random.Generator) -> Values:
    """The share of the intervals given that cover, by method and change; the last change is each subset's cheapest."""
    sums = resampled_sums(size, seed=0)
    over = OverSessions(size, seed=0, fewest=FEWEST_SESSIONS if size >= FEWEST_SESSIONS else 2)

    def intervals(values: Values) -> list[Estimate]:
        student = mean_of(values * size, least=-np.inf)
        return [bootstrap_interval(values.sum(), sums(values)), student, over.total(values)]

    covered, given = np.zeros((2, len(METHODS), len(savings) + 1))
    for subset in rng.integers(savings.shape[1], size=(DRAWS, size)):
        drawn = savings[:, subset]
        for column, change in enumerate([*range(len(savings)), drawn.sum(axis=1).argmax()]):
            for row, interval in enumerate(intervals(drawn[change])):
                if interval.low is not None:
                    given[row, column] += 1
                    covered[row, column] += interval.low <= size * savings[change].mean() <= interval.high
    return np.where(given >= DRAWS / 10, covered / given.clip(1), np.nan)  # too seldom given to measure


def ratios() -> Iterator[Ratio]:
    source, title = Path(os.environ.get("SIM_BENCHMARK_LOGS") or SHARED), "misses of the worst interval given"
    if not source.is_dir():
        yield not_measured(title, f"{source} has no logs; name a folder in SIM_BENCHMARK_LOGS", 1 - LEAST)
        return
    options = [
        option
        for option in sim.advise(source)._analysis.options
        if option.settings.window in (None, 140_000, 200_000, 400_000, 1_000_000)
        and option.settings.changed
        and option.settings.changed <= {"window", "ttl"}
        and not option.stalls_more
    ]
    savings, rng, worst = np.array([option.by_session for option in options]), np.random.default_rng(0), 1.0
    print(f"{len(options)} changes on {savings.shape[1]} sessions: the median change (the worst)")
    print(f"| sessions | {' | '.join(METHODS)} | the same, for the subset's cheapest |")
    for size in SIZES:
        shares = coverages(savings, size, rng)
        cells = [f"{np.nanmedian(row[:-1]):.0%} ({np.nanmin(row[:-1]):.0%})" for row in shares]
        print(f"| {size} | {' | '.join(cells)} | {shares[-1, -1]:.0%} |", flush=True)
        if size >= FEWEST_SESSIONS:
            worst = min(worst, np.nanmin(shares[-1]))
    yield Ratio(title, 1 - worst, f"from {FEWEST_SESSIONS} sessions on", most=1 - LEAST)
