"""Following one thread of Claude Code through its records. No text is kept."""

from functools import lru_cache

import msgspec

from sim.logs.formats.claude_code.limits import hit_in
from sim.logs.formats.claude_code.schema import AgentResult, Boundary, Message, Record, Usage
from sim.logs.records import (
    ADVISOR,
    AUTOMATIC,
    BY_HAND,
    Compaction,
    Request,
    Thread,
    tier_of,
    version_of,
)
from sim.model.tools import TOOLS, tool_kind

NOT_PROMPTS = ("<local-command-", "<bash-", "<task-notification>", "[Request interrupted", "Another Claude")
AGENT = TOOLS.index("agent")
_kind = lru_cache(maxsize=256)(tool_kind)


class ThreadReader:
    """Fills a `Thread` from its records."""

    def __init__(self, thread: Thread) -> None:
        self.thread = thread
        self.agent_results: dict[str, Request] = {}
        self._requests: dict[str, Request] = {}
        self._seen: set[object] = set()
        self._started = False
        self._agent_called = False
        # Since the last request
        self._now = 0.0
        self._sent_at = 0.0
        self._prompts = 0
        self._prompt_length = 0
        self._compaction = 0

    def begin(self, record: Record) -> None:
        """Take the version, and whether anything came before, from the first record of the conversation."""
        if not self._started and record.uuid:
            self._started = True
            self.thread.starts_midway = record.parent_uuid is not None or record.subtype == "compact_boundary"
            self.thread.version = version_of(record.version) or self.thread.version

    def read(self, record: Record) -> None:
        """Add what one record says to the thread."""
        if not self._started:
            self.begin(record)
        message = record.message
        if message is None:
            if record.subtype == "compact_boundary":
                self._boundary(record)
            return
        now = record.timestamp.timestamp() if record.timestamp else self._now
        # A resumed session may write its history out again. Some copies of logs have one word for many a `uuid`.
        key = (record.uuid, now, message.id)
        is_repeat = key in self._seen
        if record.uuid:
            self._seen.add(key)
        if record.type == "user":
            if not is_repeat:
                self._input(record, message, now)
        elif record.is_api_error_message or message.model == "<synthetic>":
            if hit := hit_in(record, now):
                self.thread.limit_hits.append(hit)
        elif message.usage and record.type == "assistant":
            name = (
                message.id or record.request_id or record.uuid or f"{self.thread.file}/{len(self._requests)}"
            )
            request = self._requests.get(name) or self._request(name, message.model or "", now)
            # A response spans several lines, each with a copy of the usage. The one with the most output is final.
            if (message.usage.output_tokens or 0) > request.output_tokens:
                _bill(request, message.usage)
            if not is_repeat:
                self._response(request, message, now)
            if message.usage.iterations:
                self._advisors(request, message.usage.iterations)

    def _request(self, name: str, model: str, now: float) -> Request:
        """Add a request, with all that has come since the one before."""
        request = self._requests[name] = Request(name, model)
        request.began, request.output_tokens = self._sent_at or now, -1
        request.turns, request.prompt_length = 1 if self._prompts else 0, self._prompt_length
        request.compaction = self._compaction
        self.thread.requests.append(request)
        self._prompts = self._prompt_length = self._compaction = 0
        self._sent_at = 0.0
        return request

    def _response(self, request: Request, message: Message, now: float) -> None:
        """Add one line of a response to its request."""
        self._now = request.ended = now
        if isinstance(message.content, list):
            for block in message.content:
                request.response_length += len(block.text) + len(block.thinking) + len(block.input)
                if block.type == "tool_use":
                    kind = _kind(block.name or "")
                    request.tool = request.tool or kind  # of calls made together, the first names the round
                    self._agent_called |= kind == AGENT

    def _advisors(self, asker: Request, calls: list[Usage]) -> None:
        """Add the calls to advisors as side calls.

        The server may ask another model in mid-response. The response's own usage leaves such a call out.
        """
        for number, usage in enumerate(calls):
            if usage.type != "advisor_message":
                continue
            name = f"{asker.id}/{number}"
            if name not in self._requests:
                at = asker.ended
                call = self._requests[name] = Request(
                    name, usage.model or asker.model, began=at, ended=at, purpose=ADVISOR
                )
                _bill(call, usage)
                self.thread.side_calls.append(call)

    def _input(self, record: Record, message: Message, now: float) -> None:
        """Note a user's record: results of tools, a summary or a prompt."""
        self._now = now
        self._sent_at = max(self._sent_at, now)
        content = message.content or ""
        if isinstance(content, str):
            start, length = content[:40], len(content.encode())
        else:
            results = [len(block.content) for block in content if block.type == "tool_result"]
            if results:
                self._result(record, sum(results))
                return
            start = next(
                (bytes(block.text)[1:41].decode(errors="ignore") for block in content if block.text), ""
            )
            length = sum(len(block.text) for block in content)
        if record.is_compact_summary:
            if self.thread.compactions:
                self.thread.compactions[-1].summary_length = length
            return
        self._prompt_length += length
        if start.startswith("<local-command-stdout>") and self._prompts:
            self._prompts -= 1  # the command before it ran locally, and asked nothing of the model
        elif not record.is_meta and not start.lstrip().startswith(NOT_PROMPTS):
            self._prompts += 1

    def _result(self, record: Record, length: int) -> None:
        if self.thread.requests:
            self.thread.requests[-1].result_length += length
        result = record.tool_use_result
        if self._agent_called and isinstance(result, AgentResult) and (result.usage or result.agent_id):
            self._agent_result(record, result)

    def _agent_result(self, record: Record, result: AgentResult) -> None:
        """Note a subagent's launch, and its last request, which counts if nothing else has it.

        The result holds that request with no id and no model.
        A subagent that runs in the background leaves its id alone.
        """
        try:
            usage = msgspec.json.decode(result.usage or b"null", type=Usage | None) or Usage()
            agent = msgspec.json.decode(result.agent_id or b"null", type=str | None)
        except msgspec.ValidationError:
            return
        if agent:
            self.thread.launched.setdefault(agent, self._now)
        name = agent or record.uuid or self.thread.file
        model = self.thread.requests[-1].model
        request = Request(f"last/{name}", model, began=self._now, ended=self._now)
        _bill(request, usage)
        if request.context:
            self.agent_results[name] = request

    def _boundary(self, record: Record) -> None:
        """Add a compaction."""
        name = record.uuid or f"{self.thread.file}/{len(self.thread.compactions)}"
        if any(compaction.id == name for compaction in self.thread.compactions):
            return  # a resumed session may write its history out again
        boundary, before = record.compact_metadata or Boundary(), max(self._sent_at, self._now)
        self._compaction = BY_HAND if boundary.trigger == "manual" else AUTOMATIC
        at = self._now = record.timestamp.timestamp() if record.timestamp else self._now
        seconds = (boundary.duration_ms or 0) / 1000
        # The time before a compaction by hand is the user's, not the summary's.
        if not seconds and self._compaction == AUTOMATIC:
            seconds = at - before
        self.thread.compactions.append(
            Compaction(name, self._compaction, at, max(0.0, seconds), tokens_before=boundary.pre_tokens or 0)
        )


def _bill(request: Request, usage: Usage) -> None:
    """Set a request's tokens, tier and region from its usage."""
    plain, written = usage.input_tokens or 0, usage.cache_creation_input_tokens or 0
    request.input_tokens, request.cache_write_tokens = plain, written
    request.cache_read_tokens = usage.cache_read_input_tokens or 0
    request.output_tokens = usage.output_tokens or 0
    request.context = plain + written + request.cache_read_tokens
    request.tier = tier_of(usage.speed) or tier_of(usage.service_tier)
    request.regional = 1 if usage.inference_geo == "us" else 0
    hour = usage.hour_writes
    if usage.iterations:
        # The top level is the sum of several calls, but its split of the writes is only the first call's.
        calls = [call for call in usage.iterations if call.type == "message"]
        if calls:
            request.context, hour = calls[-1].context, sum(call.hour_writes for call in calls)
    request.hour_write_tokens = hour if hour < written else written
