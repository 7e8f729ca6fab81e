"""The providers' APIs that the scripted server speaks."""

import json
from collections.abc import Iterable
from typing import Any

from sim.harnesses.probing.calls import HttpResponse


def json_response(status: int, document: dict[str, Any]) -> HttpResponse:
    """Return one JSON document."""
    return HttpResponse(status, "application/json", json.dumps(document))


def event_stream(events: Iterable[dict[str, Any]]) -> HttpResponse:
    """Return server-sent events, each named after its `type` if it has one."""
    lines = []
    for event in events:
        if "type" in event:
            lines.append(f"event: {event['type']}\n")
        lines.append(f"data: {json.dumps(event)}\n\n")
    return HttpResponse(200, "text/event-stream", "".join(lines))
