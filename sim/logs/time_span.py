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
        return datetime.datetime.now().timestamp() - int(ago[1]) * _AGES[ago[2]]
    try:
        moment = datetime.datetime.fromisoformat(written)
    except ValueError:
        raise InputError(
            f"{flag}: expected a date such as 2026-11-30, or an age such as 30d, not {when!r}"
        ) from None
    is_date = len(written) <= len("2026-11-30")
    return moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp() + DAY * (ends_day and is_date)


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
        thread.requests = [each for each in thread.requests if start <= each.ended < end]
        thread.side_calls = [each for each in thread.side_calls if start <= each.ended < end]
        thread.compactions = [each for each in thread.compactions if start <= each.at < end]
        thread.launched = {name: time for name, time in thread.launched.items() if start <= time < end}
        thread.limit_hits = [each for each in thread.limit_hits if start <= each.time < end]
        thread.limit_readings = [each for each in thread.limit_readings if start <= each.time < end]

    def empty(self, times: list[float]) -> InputError:
        """Return the error for logs whose requests, made at these times, are all outside the span."""
        oldest, newest = day_of(min(times)), day_of(max(times))
        if self.end == math.inf:
            return InputError(f"{self.flags}: no requests since then; the newest is of {newest}")
        return InputError(f"{self.flags}: no requests in that time; the logs run from {oldest} to {newest}")
