"""The span of time in the logs that the user asks about."""

import datetime
import math
import re
from typing import NamedTuple

from sim.errors import InputError
from sim.logs.pricing import DAY, day_of
from sim.logs.records import Thread

_AGES = {"h": 3600, "d": DAY, "w": 7 * DAY}


def time_of(flag: str, when: str, *, ends_day: bool = False) -> float:
    """Read a date, a time or an age such as 30d as a timestamp. With no zone it is in UTC.

    A date stands for the start of its day, or with `ends_day` for the end.
    """
    written = str(when).strip()
    if ago := re.fullmatch(r"(\d{1,6}) ?([hdw])", written.lower()):
        count, unit = ago.groups()
        return datetime.datetime.now().timestamp() - int(count) * _AGES[unit]
    try:
        moment = datetime.datetime.fromisoformat(written)
    except ValueError:
        raise InputError(
            f"{flag}: expected a date such as 2026-11-30, or an age such as 30d, not {when!r}"
        ) from None
    is_date = len(written) <= len("2026-11-30")
    time = moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp()
    return time + DAY if ends_day and is_date else time


class TimeSpan(NamedTuple):
    """The times from `start` up to but not including `end`, with the flags that asked for them."""

    start: float
    end: float
    flags: str

    @classmethod
    def of(cls, since: str | None, until: str | None) -> "TimeSpan":
        """Read `--since` and `--until`. The day of each is inside the span."""
        start = -math.inf if since is None else time_of("--since", since)
        end = math.inf if until is None else time_of("--until", until, ends_day=True)
        if end <= start:
            raise InputError(f"--until {until}: must come after --since {since}")
        given = {"--since": since, "--until": until}
        return cls(start, end, " ".join(f"{flag} {when}" for flag, when in given.items() if when is not None))

    def cut(self, thread: Thread) -> None:
        """Drop all of a thread that is outside the span."""
        start, end = self.start, self.end
        thread.starts_midway |= bool(thread.requests) and thread.requests[0].ended < start
        thread.requests = [request for request in thread.requests if start <= request.ended < end]
        thread.side_calls = [call for call in thread.side_calls if start <= call.ended < end]
        thread.compactions = [compaction for compaction in thread.compactions if start <= compaction.at < end]
        thread.launched = {name: time for name, time in thread.launched.items() if start <= time < end}
        thread.limit_hits = [hit for hit in thread.limit_hits if start <= hit.time < end]
        thread.limit_readings = [reading for reading in thread.limit_readings if start <= reading.time < end]

    def empty(self, times: list[float]) -> InputError:
        """Return the error for logs whose requests, made at these times, are all outside the span."""
        oldest, newest = day_of(min(times)), day_of(max(times))
        if self.end == math.inf:
            return InputError(f"{self.flags}: no requests since then; the newest is of {newest}")
        return InputError(f"{self.flags}: no requests in that time; the logs run from {oldest} to {newest}")
