"""Google's Gemini API."""

from typing import Any

from sim.harnesses.probing.calls import Answer, Call, Fault, HttpResponse, Refusal, ToolCall
from sim.harnesses.probing.wires import event_stream, json_response


def is_model_call(path: str) -> bool:
    """Say whether a POST to this path asks the model for a response."""
    return path.endswith((":generateContent", ":streamGenerateContent"))


def model_and_limit(path: str, body: dict[str, Any]) -> tuple[str, int | None]:
    """Return the model that a call names and its limit on output."""
    model = path.rpartition("/")[2].rpartition(":")[0]
    return model, body.get("generationConfig", {}).get("maxOutputTokens")


def render(call: Call, answer: Answer, tool: ToolCall | None, name: str) -> HttpResponse:
    """Format an answer as a response of the Gemini API, streamed if the call asks for that."""
    if isinstance(answer, Refusal):
        return _error(
            f"The input token count ({answer.context}) exceeds the maximum number of tokens allowed ({answer.limit})."
        )
    if isinstance(answer, Fault):
        return _error("a scripted failure")
    wants_json = call.body.get("generationConfig", {}).get("responseMimeType") == "application/json"
    parts: list[dict[str, Any]] = [{"text": "{}" if wants_json else answer.text}]
    if tool:
        parts.append({"functionCall": {"id": f"call_{name}", "name": tool.name, "args": tool.arguments}})
    response = {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": answer.context,
            "cachedContentTokenCount": answer.cached,
            "candidatesTokenCount": answer.output,
            "totalTokenCount": answer.context + answer.output,
        },
    }
    return event_stream([response]) if ":stream" in call.path else json_response(200, response)


def _error(message: str) -> HttpResponse:
    return json_response(400, {"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}})
