"""The records in which each harness would log a made-up session."""

from tests.logs import making
from tests.logs.made_up.sessions import SUMMARY_SECONDS, SUMMARY_TOKENS
from tests.logs.making import START, codex, stamp

BYTES_A_TOKEN = 4


def _text(tokens):
    return "x" * (BYTES_A_TOKEN * tokens)


def _milliseconds(at):
    return round((START.timestamp() + at) * 1000)


def _hour_writes(truth, call):
    return call.write if truth.offer.prices.writes_for_an_hour(truth.lifetime) else 0


def _prompted_at(call):
    """A compaction comes between a prompt and its request."""
    return call.began - (SUMMARY_SECONDS if call.compacted else 0)


def claude_code(name, truth, calls):
    records = []
    for number, call in enumerate(calls):
        if call.prompt:
            records.append(making.prompt(_prompted_at(call), _text(call.prompt)))
        if call.compacted:
            records.append(making.boundary(call.began, preTokens=call.compacted))
            records.append(making.summary(call.began, _text(SUMMARY_TOKENS)))
        used = making.usage(call.plain, call.write, call.read, call.output, _hour_writes(truth, call))
        said = (
            {"text": _text(call.output // 2), "tool": "Read"} if call.result else {"text": _text(call.output)}
        )
        records.append(making.response(f"{name}-{number}", call.ended, used, model=truth.offer.model, **said))
        if call.result:
            records.append(making.result(call.ended + 2, _text(call.result)))
    for number, record in enumerate(records):
        record |= {"sessionId": name, "version": truth.offer.version, "uuid": f"{name}-{number}"}
        record["parentUuid"] = f"{name}-{number - 1}" if number else None
    return records


def codex_rollout(name, truth, calls):
    offer, total = truth.offer, (0, 0, 0)
    opening, context = making.codex_start(name, offer.model, calls[0].began)
    opening["payload"] |= {"cli_version": offer.version, "model_provider": offer.provider}
    yield from (opening, context)
    for call in calls:
        if call.prompt:
            yield making.codex_prompt(_prompted_at(call), _text(call.prompt))
        if call.compacted:
            yield from making.codex_compaction(call.began, "")  # the server writes the summary
        if call.result:
            yield codex("response_item", call.ended, type="function_call", name="exec_command")
        else:
            yield codex("response_item", call.ended, type="message", role="assistant")
        last = (call.context, call.read, call.output)
        total = tuple(map(sum, zip(total, last, strict=True)))
        count = making.codex_count(call.ended, last, total)
        count["payload"]["info"]["last_token_usage"]["cache_write_input_tokens"] = call.write
        count["payload"]["info"]["model_context_window"] = offer.window * 95 // 100
        yield count
        if call.result:
            yield codex(
                "response_item", call.ended + 2, type="function_call_output", output=_text(call.result)
            )


def gemini_cli(name, truth, calls):
    yield {"sessionId": name, "projectHash": "project", "startTime": stamp(calls[0].began)}
    for number, call in enumerate(calls):

        def message(kind, at, tokens, number=number):
            content = _text(tokens)
            return {"id": f"{name}-{number}-{kind}", "type": kind, "timestamp": stamp(at), "content": content}

        if call.prompt:
            yield message("user", _prompted_at(call), call.prompt)
        tool = {"name": "read_file", "timestamp": stamp(call.ended + 2), "result": _text(call.result)}
        yield message("gemini", call.ended, call.output) | {
            "model": truth.offer.model,
            "tokens": {"input": call.context, "cached": call.read, "output": call.output},
            "toolCalls": [tool] if call.result else [],
        }


def opencode(name, truth, calls):
    def user(at, part):
        return {"info": {"role": "user", "time": {"created": _milliseconds(at)}}, "parts": [part]}

    messages = []
    for call in calls:
        began, ended, done = map(_milliseconds, (call.began, call.ended, call.ended + 2 * bool(call.result)))
        if call.kind == "summary":
            messages.append(user(call.began, {"type": "compaction", "auto": True}))
        if call.prompt:
            messages.append(user(call.began, {"type": "text", "text": _text(call.prompt)}))
        parts = [{"type": "text", "text": _text(call.output), "time": {"start": began, "end": ended}}]
        if call.result:
            state = {"output": _text(call.result), "time": {"start": ended, "end": done}}
            parts.append({"type": "tool", "tool": "read", "state": state})
        tokens = {
            "input": call.plain,
            "output": call.output,
            "cache": {"read": call.read, "write": call.write},
        }
        info = {
            "role": "assistant",
            "providerID": truth.offer.provider,
            "modelID": truth.offer.model,
            "time": {"created": began, "completed": done},
            "summary": call.kind == "summary",
        }
        messages.append({"info": info, "parts": [*parts, {"type": "step-finish", "tokens": tokens}]})
    yield {"info": {"id": name, "version": truth.offer.version}, "messages": messages}


def pi(name, truth, calls):
    yield {"type": "session", "version": 3, "id": name, "timestamp": stamp(calls[0].began), "cwd": "/project"}
    for number, (at, entry) in enumerate(_pi_entries(truth, calls)):
        parent = f"{number - 1:08x}" if number else None
        yield {"id": f"{number:08x}", "parentId": parent, "timestamp": stamp(at), **entry}


def _pi_entries(truth, calls):
    def message(role, content, **fields):
        return {"type": "message", "message": {"role": role, "content": content, **fields}}

    for number, call in enumerate(calls):
        usage = {"input": call.plain, "output": call.output, "cacheRead": call.read, "cacheWrite": call.write}
        usage["cacheWrite1h"] = _hour_writes(truth, call)
        billed = {"provider": truth.offer.provider, "model": truth.offer.model, "usage": usage}
        if call.kind == "ping":
            yield call.ended, {"type": "usage", "kind": "cache_warm", **billed}
        elif call.kind == "summary":
            sizes = {"summary": _text(call.output), "tokensBefore": calls[number + 1].compacted}
            yield call.ended, {"type": "compaction", "usage": usage, **sizes}
        else:
            if call.prompt:
                yield call.began, message("user", _text(call.prompt))
            content = [{"type": "text", "text": _text(call.output)}]
            if call.result:
                content.append({"type": "toolCall", "name": "read", "arguments": {}})
            yield call.ended, message("assistant", content, timestamp=_milliseconds(call.began), **billed)
            if call.result:
                yield call.ended + 2, message("toolResult", [{"type": "text", "text": _text(call.result)}])


def atif(name, truth, calls):
    steps = []
    for call in calls:
        if call.prompt:
            steps.append({"source": "user", "timestamp": stamp(call.began), "message": _text(call.prompt)})
        step = {"source": "agent", "timestamp": stamp(call.ended), "message": _text(call.output)}
        step["metrics"] = {
            "prompt_tokens": call.context,
            "cached_tokens": call.read,
            "completion_tokens": call.output,
            "extra": {"cache_creation_input_tokens": call.write},
        }
        if call.result:
            step["tool_calls"] = [{"function_name": "bash_command", "arguments": {}}]
            step["observation"] = {"results": [{"content": _text(call.result)}]}
        steps.append(step)
    agent = {"name": "made-up", "model_name": truth.offer.model}
    yield {"schema_version": "ATIF-v1.6", "session_id": name, "agent": agent, "steps": steps}


WRITERS = {
    "claude-code": claude_code,
    "codex": codex_rollout,
    "gemini-cli": gemini_cli,
    "opencode": opencode,
    "pi": pi,
    "atif": atif,
}
