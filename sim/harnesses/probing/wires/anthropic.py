"""Anthropic's Messages API."""

import json
from collections.abc import Iterator
from typing import Any

from sim.harnesses.probing.calls import Answer, Call, Fault, HttpResponse, Refusal, ToolCall
from sim.harnesses.probing.wires import event_stream, json_response


def is_model_call(path: str) -> bool:
    """Say whether a POST to this path asks the model for a response."""
    return path.endswith("/messages")


def model_and_limit(path: str, body: dict[str, Any]) -> tuple[str, int | None]:
    """Return the model that a call names and its limit on output."""
    return body["model"], body.get("max_tokens")


def render(call: Call, answer: Answer, tool: ToolCall | None, name: str) -> HttpResponse:
    """Format an answer as a response of the Messages API, streamed if the call asks for that."""
    if isinstance(answer, Refusal):
        return _error(f"prompt is too long: {answer.context} tokens > {answer.limit} maximum")
    if isinstance(answer, Fault):
        return _error("a scripted failure")
    blocks: list[dict[str, Any]] = [{"type": "text", "text": answer.text}]
    stop_reason = "end_turn"
    if tool:
        stop_reason = "tool_use"
        blocks.append({"type": "tool_use", "id": f"toolu_{name}", "name": tool.name, "input": tool.arguments})
    message = {
        "id": f"msg_{name}",
        "type": "message",
        "role": "assistant",
        "model": call.model,
        "content": blocks,
        "stop_reason": stop_reason,
        "stop_sequence": None,
        "usage": {
            "input_tokens": answer.context - answer.cached,
            "cache_creation_input_tokens": 0,
            "cache_read_input_tokens": answer.cached,
            "output_tokens": answer.output,
        },
    }
    return event_stream(_events(message)) if call.body.get("stream") else json_response(200, message)


def _error(message: str) -> HttpResponse:
    error = {"type": "invalid_request_error", "message": message}
    return json_response(400, {"type": "error", "error": error})


def _events(message: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty = block | {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": stop, "usage": message["usage"]}
    yield {"type": "message_stop"}
