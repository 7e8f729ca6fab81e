"""How well a fit foretells sessions that it has not seen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sim.commands.fit.keys import fit_workload
from sim.commands.fit.simulated import simulated_sessions
from sim.results.statistics import Estimate, Survival, mean_of, survival
from sim.scenario.loading import load
from sim.workload.table import RequestTable

MARKS = (50_000, 80_000, 120_000)
FEWEST_SESSIONS = 20


class Forecast(NamedTuple):
    """A forecast of the requests until a session has added so many tokens, with its error."""

    tokens: int
    observed: float | None
    simulated: float | None
    """The medians of all the sessions, and of the fit to them all."""
    error: Estimate
    """The forecast's absolute error, as a share, for half of the sessions from a fit to the other half."""
    noise_floor: Estimate
    """The same, if the one half's own median is taken as the forecast."""
    splits: int
    """Those in which every median could be told."""


def requests_until(tables: Sequence[RequestTable], tokens: int) -> Survival:
    """Return the survival curve of the requests that sessions take to add so many tokens.

    It counts across compactions, with drops ignored. A session that ends first is censored.
    """
    reached = np.array([each.sizes.cumsum().searchsorted(tokens) + 1 for each in tables])
    lengths = np.array([each.requests for each in tables])
    return survival(np.minimum(reached, lengths), reached <= lengths)


def _medians(tables: Sequence[RequestTable]) -> list[float | None]:
    return [requests_until(tables, mark).quantile(0.5) if tables else None for mark in MARKS]


def forecasts(
    tables: Sequence[RequestTable],
    fresh: Sequence[bool],
    simulated: Sequence[RequestTable],
    splits: int,
    seed: int,
) -> list[Forecast]:
    """Fit to a random half of the sessions, `splits` times, and measure the error on the other half.

    Only sessions seen from their start can be foretold; the others still help to fit.
    """
    rng = np.random.default_rng(seed)

    def fresh_among(indices: Sequence[int]) -> list[RequestTable]:
        return [tables[index] for index in indices if fresh[index]]

    medians = []
    for split in range(splits if sum(fresh) >= FEWEST_SESSIONS else 0):
        seen, unseen = (half.tolist() for half in np.array_split(rng.permutation(len(tables)), 2))
        keys, _ = fit_workload([tables[index] for index in seen], [fresh[index] for index in seen], seed)
        foretold = simulated_sessions(load(None, {**keys, "seed": seed + split, "runs": 1}))
        medians.append([_medians(each) for each in (foretold, fresh_among(seen), fresh_among(unseen))])

    found = []
    everything = zip(MARKS, _medians(fresh_among(range(len(tables)))), _medians(simulated), strict=True)
    for index, (mark, observed, fitted) in enumerate(everything):
        told = np.array(medians, np.float64).reshape(-1, 3, len(MARKS))[:, :, index]
        told = told[~np.isnan(told).any(axis=1)]
        error, floor = (
            mean_of(np.abs(told[:, side] / told[:, 2] - 1)) if len(told) else Estimate() for side in (0, 1)
        )
        found.append(Forecast(mark, observed, fitted, error, floor, len(told)))
    return found
