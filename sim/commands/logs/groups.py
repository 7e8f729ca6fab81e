"""The groups of `sim logs --by`: every call and limit hit by day, week, block, model or folder."""

import datetime
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from sim.logged.ledger import Ledger
from sim.logged.totals import bill
from sim.logs.pricing import DAY, day_of

GROUPINGS = ("day", "week", "block", "model", "folder")


def groups(ledger: Ledger, by: str) -> list[dict[str, Any]]:
    """Return the bill and the limit hits of each group: periods in order of time, and others the dearest first."""
    names, calls = _names(ledger, by), len(ledger.calls)
    members: dict[str, list[int]] = {name: [] for name in sorted(set(names))}
    for index, name in enumerate(names[:calls]):
        members[name].append(index)
    hits: dict[str, Counter[str]] = {name: Counter() for name in members}
    for name, hit in zip(names[calls:], ledger.hits, strict=True):
        hits[name][hit.kind] += 1
    ends = {}
    if by == "block":
        ends = {_minute(start): _minute(end) for start, end in zip(*ledger.blocks, strict=True)}
    is_session = np.array([len(root.requests) and not root.is_subagent for root in ledger.roots], bool)
    rows = [
        {
            by: name,
            **({"ends": ends[name]} if ends else {}),
            "sessions": int(is_session[list(set(ledger.owners[indices].tolist()))].sum()),
            **bill(ledger.calls[indices]),
            "limit_hits": hits[name].total(),
            "limit_hits_by_kind": dict(hits[name]),
        }
        for name, indices in members.items()
    ]
    if by in ("model", "folder"):
        rows.sort(key=lambda row: -(row["cost_usd"] or 0))
    return rows


def _names(ledger: Ledger, by: str) -> list[str]:
    """Name the group of each call, and then of each hit."""
    hit_times = np.array([hit.time for hit in ledger.hits])
    times = np.append(ledger.times, hit_times)
    if by == "folder":
        names = [str(Path(root.file).parent) for root in ledger.roots]
        places = np.append(ledger.owners, np.array([*ledger.hits.values()], int))
    elif by == "model":  # a hit goes to the model that answered last
        names, models = ledger.corpus.models, ledger.calls["model"]
        places = np.append(models, models[np.maximum(ledger.times.searchsorted(hit_times, "right") - 1, 0)])
    elif by == "block":
        names, places = list(map(_minute, ledger.blocks.starts)), ledger.block_of(times)
    else:
        days, places = np.unique(times // DAY, return_inverse=True)
        names = [day_of(day * DAY) for day in days]
        if by == "week":
            names = [_monday(day) for day in names]
    return [names[place] for place in places.tolist()]


def _monday(day: str) -> str:
    date = datetime.date.fromisoformat(day)
    return (date - datetime.timedelta(date.weekday())).isoformat()


def _minute(time: float) -> str:
    hour, minute = divmod(int(time % DAY // 60), 60)
    return f"{day_of(time)}T{hour:02}:{minute:02}Z"
