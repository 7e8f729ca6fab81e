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
    ends = dict(zip(*(map(_minute, each) for each in ledger.blocks), strict=True)) if by == "block" else {}
    is_session = np.array([len(root.requests) and not root.is_subagent for root in ledger.roots], bool)
    found = [
        {
            by: name,
            **({"ends": ends[name]} if ends else {}),
            "sessions": int(is_session[list(set(ledger.owners[these].tolist()))].sum()),
            **bill(ledger.calls[these]),
            "limit_hits": hits[name].total(),
            "limit_hits_by_kind": dict(hits[name]),
        }
        for name, these in members.items()
    ]
    return sorted(found, key=lambda each: -(each["cost_usd"] or 0)) if by in ("model", "folder") else found


def _names(ledger: Ledger, by: str) -> list[str]:
    """The group of each call, and then of each hit."""
    hit_times = np.array([hit.time for hit in ledger.hits])
    times = np.append(ledger.times, hit_times)
    if by == "folder":
        names = [str(Path(root.file).parent) for root in ledger.roots]
        places = np.append(ledger.owners, np.array([*ledger.hits.values()], int))
    elif by == "model":  # a hit goes to the model that answered last
        names, models = ledger.corpus.models, ledger.calls["model"]
        places = np.append(models, models[np.maximum(ledger.times.searchsorted(hit_times, "right") - 1, 0)])
    elif by == "block":
        names, places = list(map(_minute, ledger.blocks[0])), ledger.block_of(times)
    else:
        days, places = np.unique(times // DAY, return_inverse=True)
        names = [day_of(day * DAY) for day in days]
        names = list(map(_monday, names)) if by == "week" else names
    return [names[place] for place in places.tolist()]


def _monday(day: str) -> str:
    date = datetime.date.fromisoformat(day)
    return (date - datetime.timedelta(date.weekday())).isoformat()


def _minute(time: float) -> str:
    hour, minute = divmod(int(time % DAY // 60), 60)
    return f"{day_of(time)}T{hour:02}:{minute:02}Z"
