"""The counts of `sim logs`."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sim.errors import InputError
from sim.logged.cache_use import cache_use
from sim.logged.inference import policy_in
from sim.logged.observed import Observed, by_harness
from sim.logged.totals import bill
from sim.logs.corpus import Corpus, Session
from sim.logs.given_prices import price_keys
from sim.logs.pricing import day_of
from sim.logs.rebuild import Rebuilt, added_after, bases
from sim.logs.records import ADVISOR, AUTOMATIC, BY_HAND, OTHER, PING, SUMMARY


def _counts(session: Session) -> dict[str, int]:
    """Count a session's turns, compactions and misses of the cache."""
    use = cache_use(session)
    return {
        "turns": int(session.requests["turns"].sum()),
        "auto_compactions": sum(compaction.cause == AUTOMATIC for compaction in session.compactions),
        "manual_compactions": sum(compaction.cause == BY_HAND for compaction in session.compactions),
        "cold_returns": int(np.count_nonzero(use.missed & use.expired)),
        "cache_misses": int(np.count_nonzero(use.missed & ~use.expired)),
    }


@dataclass(frozen=True)
class Totals:
    """The counts and costs of a corpus, for each session and in all."""

    corpus: Corpus

    @cached_property
    def observed(self) -> dict[str, Observed]:
        """What the sessions of each harness show of its cache and its compactions."""
        return by_harness(self.corpus.sessions)

    @cached_property
    def _counted(self) -> list[dict[str, int]]:
        return [_counts(session) for session in self.corpus.sessions]

    @cached_property
    def _bases(self) -> list[int | None]:
        """The base of each session, or None for a log that starts midway."""
        sessions = self.corpus.sessions
        return [
            None if session.starts_midway else base
            for session, base in zip(sessions, bases(sessions), strict=True)
        ]

    @cached_property
    def sessions(self) -> list[dict[str, Any]]:
        """A row of counts and costs for each session."""
        return [
            {
                "file": session.file,
                "harness": session.harness,
                "version": ".".join(map(str, session.version)) or None,
                "model": self.corpus.model_of(session),
                "day": day_of(session.requests["ended"][0]),
                "base": base,
                "peak_context": session.peak_context,
                **counts,
                **bill(session.requests),
            }
            for session, base, counts in zip(self.corpus.sessions, self._bases, self._counted, strict=True)
        ]

    @cached_property
    def totals(self) -> dict[str, Any]:
        """The counts and costs of all the main threads together."""
        summed = ("turns", "auto_compactions", "manual_compactions", "cold_returns", "cache_misses")
        rows = self.corpus.rows("requests")
        return {
            "sessions": len(self._counted),
            "peak_context": int(rows["context"].max(initial=0)),
            **{name: sum(counts[name] for counts in self._counted) for name in summed},
            **bill(rows),
        }

    @cached_property
    def subagents(self) -> dict[str, Any]:
        """The bill of the subagents, with that of those known only by their last request kept apart."""
        threads = [
            thread for thread in self.corpus.threads if thread.is_subagent and not thread.last_request_only
        ]
        return {
            "threads": len(threads),
            "compactions": sum(len(thread.compactions) for thread in threads),
            **bill(self.corpus.rows("subagents")),
            "last_requests_only": bill(self.corpus.rows("last_requests_only")),
        }

    @cached_property
    def side_calls(self) -> dict[str, Any]:
        """The bill of the logged side calls, together and apart."""
        rows = self.corpus.rows("side_calls")
        kinds = {"summaries": SUMMARY, "advisors": ADVISOR, "pings": PING, "others": OTHER}
        return bill(rows) | {name: bill(rows[rows["purpose"] == kind]) for name, kind in kinds.items()}

    @cached_property
    def cost_usd(self) -> float | None:
        """The whole cost: of the main threads, the subagents and the side calls."""
        cost: float | None = bill(self.corpus.billed())["cost_usd"]
        return cost

    @cached_property
    def sizes(self) -> dict[str, dict[str, float] | None]:
        """The mean, median and 90th percentile of the base, a turn and the residual."""

        def spread(values: Any) -> dict[str, float] | None:
            if not len(values):
                return None
            # np.median and np.quantile give the same, but import numpy.ma to do it.
            median, p90 = np.interp([0.5, 0.9], np.linspace(0, 1, len(values)), np.sort(values)).tolist()
            return {"mean": float(np.mean(values)), "median": median, "p90": p90}

        # A turn's size is the growth of the context, which needs no more of a session than its counts.
        turns = [size for session in self.corpus.sessions for size in _turn_sizes(session).tolist()]
        compacted = by_harness(
            [session for session in self.corpus.sessions if session.requests["compaction"].any()]
        )
        return {
            "base": spread([base for base in self._bases if base is not None]),
            "turn": spread(turns),
            "residual": spread([size for observed in compacted.values() for size in observed.residuals]),
        }

    @property
    def premium_requests(self) -> int:
        """The number of requests whose tier or region changed their price."""
        return int((self.corpus.billed_column("premium") != 1).sum())

    def rebuilt(self) -> list[Rebuilt]:
        """Return the workload of every session."""
        return [rebuilt for observed in self.observed.values() for rebuilt in observed.rebuilt]

    def scenario_of(self, rebuilt: Rebuilt) -> dict[str, Any]:
        """Return the keys of a scenario that runs a session's trace under its own policy."""
        session = rebuilt.session
        given, policy = self.corpus.billing_of(session).given, policy_in(self.corpus, session)
        keys = policy.keys(self.observed[session.harness]) | {
            "name": Path(session.file).name,
            "base": rebuilt.base,
        }
        return keys | price_keys(given) | {"runs": 16}

    def session_named(self, name: str | None) -> Session:
        """Return the session whose file's name holds `name` or, with no name, the one with the most requests."""
        matches = [session for session in self.corpus.sessions if name is None or name in session.file]
        if not matches and name is None:
            raise InputError("these logs hold only subagents, so there is no session to draw")
        if len(matches) != 1 and name is not None:
            raise InputError(f"--session: {len(matches)} files have {name!r} in their name; exactly one must")
        return max(matches, key=lambda session: len(session.requests))

    def to_dict(self) -> dict[str, Any]:
        """Return the document that `sim logs --json` prints."""
        return {
            "cost_usd": self.cost_usd,
            "totals": self.totals,
            "subagents": self.subagents,
            "side_calls": self.side_calls,
            "sizes": self.sizes,
            "repeated_requests": self.corpus.repeated,
            "skipped": {what: count for what, count in self.corpus.skipped.items() if count},
            "unpriced_models": self.corpus.unpriced(),
            **self.corpus.caveats(),
            "premium_requests": self.premium_requests,
            "sessions": self.sessions,
        }


def _turn_sizes(session: Session) -> NDArray[np.int64]:
    """Return the tokens that each turn added to the context."""
    starts = np.flatnonzero(session.requests["turns"])
    return np.add.reduceat(np.maximum(added_after(session), 0), starts) if len(starts) else starts
