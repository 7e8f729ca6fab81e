"""What the logged sessions did: the sizes of their parts, and each as a trace with its scenario."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sim.logged.inference import policy_in
from sim.logged.observed import Observed, by_harness
from sim.logs.corpus import Corpus, Session
from sim.logs.given_prices import price_keys
from sim.logs.rebuild import Rebuilt, added_after, bases


@dataclass(frozen=True)
class Workloads:
    """The workloads of the main threads of a corpus."""

    corpus: Corpus

    @cached_property
    def _observed(self) -> dict[str, Observed]:
        return by_harness(self.corpus.sessions)

    def sizes(self) -> dict[str, dict[str, float] | None]:
        """Return the mean, median and 90th percentile of the base, a turn and the residual."""
        sessions = self.corpus.sessions
        with_bases = zip(sessions, bases(sessions), strict=True)
        compacted = by_harness([session for session in sessions if session.requests["compaction"].any()])
        return {
            "base": _spread([base for session, base in with_bases if not session.starts_midway]),
            "turn": _spread([size for session in sessions for size in _turn_sizes(session).tolist()]),
            "residual": _spread([size for observed in compacted.values() for size in observed.residuals]),
        }

    def rebuilt(self) -> list[Rebuilt]:
        """Return the workload of every session."""
        return [rebuilt for observed in self._observed.values() for rebuilt in observed.rebuilt]

    def scenario_of(self, rebuilt: Rebuilt) -> dict[str, Any]:
        """Return the keys of a scenario that runs a session's trace under its own policy."""
        session = rebuilt.session
        given, policy = self.corpus.billing_of(session).given, policy_in(self.corpus, session)
        keys = policy.keys(self._observed[session.harness]) | {
            "name": Path(session.file).name,
            "base": rebuilt.base,
        }
        return keys | price_keys(given) | {"runs": 16}


def _spread(sizes: Sequence[int]) -> dict[str, float] | None:
    if not sizes:
        return None
    # np.median and np.quantile give the same, but import numpy.ma to do it.
    median, p90 = np.interp([0.5, 0.9], np.linspace(0, 1, len(sizes)), np.sort(sizes)).tolist()
    return {"mean": float(np.mean(sizes)), "median": median, "p90": p90}


def _turn_sizes(session: Session) -> NDArray[np.int64]:
    """Return the tokens that each turn added to the context."""
    starts = np.flatnonzero(session.requests["turns"])
    return np.add.reduceat(np.maximum(added_after(session), 0), starts) if len(starts) else starts
