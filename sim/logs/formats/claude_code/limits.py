"""Telling a used-up allowance from Claude Code's other errors. Only its kind and its times are kept."""

import datetime
import re

import msgspec

from sim.logs.formats.claude_code.schema import Record
from sim.logs.records import LIMITS, LimitHit

_HIT = (
    r"You.ve hit your [\w -]*limit|(Claude (AI )?usage|5-hour|session|(opus |sonnet )?weekly) limit reached"
)
_RESETS = r"resets (?P<hour>1[0-2]|[1-9])(?::(?P<minute>[0-5]\d))?(?P<half>[ap]m) \((?P<zone>[\w/+-]+)\)"
_KINDS = {
    "opus": "seven_day_opus",
    "sonnet": "seven_day_sonnet",
    "weekly": "seven_day",
    "session": "five_hour",
    "5-hour": "five_hour",
}


def hit_in(record: Record, now: float) -> LimitHit | None:
    """Return the limit hit that an error reports. A temporary throttle is none."""
    said, quota = _start_of_text(record), record.quota_limits
    if "not your usage limit" in said:
        return None
    if quota and quota.status == "rejected":
        kind = quota.rate_limit_type if quota.rate_limit_type in LIMITS else None
        return LimitHit(now, kind or "unknown", quota.resets_at or _reset_in(said, now))
    if match := re.match(_HIT, said, re.IGNORECASE):
        kind = next((kind for word, kind in _KINDS.items() if word in match[0].lower()), "unknown")
        return LimitHit(now, kind, _reset_in(said, now))
    return None


def _start_of_text(record: Record) -> str:
    content = record.message.content if record.message else None
    if isinstance(content, list):
        content = next(
            (msgspec.json.decode(block.text, type=str | None) for block in content if block.text), ""
        )
    return (content or "")[:200]


def _reset_in(said: str, now: float) -> float:
    """Read `|1798290000` or `resets 1:30pm (Europe/Paris)`. Any other form gives 0."""
    if epoch := re.search(r"\|(\d{10})\b", said):
        return float(epoch[1])
    clock = re.search(_RESETS, said)
    if not clock:
        return 0.0
    from zoneinfo import ZoneInfo

    try:
        local = datetime.datetime.fromtimestamp(now, ZoneInfo(clock["zone"]))
    except (KeyError, ValueError, OSError):
        return 0.0
    hour = int(clock["hour"]) % 12
    if clock["half"] == "pm":
        hour += 12
    reset = local.replace(hour=hour, minute=int(clock["minute"] or 0), second=0, microsecond=0)
    if reset < local:
        reset += datetime.timedelta(days=1)
    return reset.timestamp()
