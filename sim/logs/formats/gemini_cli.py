"""The reader of Gemini CLI's chats: one JSON document in earlier versions, and JSON lines in later ones.

A message that was rewound or summarised away was billed all the same, so it stays.
"""

from collections.abc import Collection
from pathlib import Path

import msgspec
from msgspec import Raw, Struct

from sim.logs.recording import Recorder, billed, decoded
from sim.logs.records import AUTOMATIC, Compaction, Log, Moment, Request, Tokens
from sim.logs.traits import Traits
from sim.model.tools import tool_kind

TRAITS = Traits(
    "gemini-cli",
    "Gemini CLI",
    preset="gemini-cli",
    kept_in="~/.gemini/tmp",
    ttl=300,  # assumed, as Google does not say
)
AFTER_SUMMARY = "Got it. Thanks for the additional context!"
"""The words that Gemini CLI puts in the model's mouth after a summary. Only later versions log them."""
COMPACTED_BELOW = 0.6
"""Assumed. A fall to under this share, which nothing in the log explains, is a compaction: one keeps 30%."""
MESSAGES = ("user", "gemini", "info", "warning", "error")
NOT_PROMPTS = ("<session_context>", "<hook_context>", "System: ", "/", "?")
TOOL_NAMES = {
    "read_file": "read", "read_many_files": "read", "run_shell_command": "bash", "grep_search": "grep",
    "search_file_content": "grep", "list_directory": "glob", "replace": "edit", "write_file": "write",
    "google_web_search": "web_search", "activate_skill": "skill", "invoke_agent": "agent",
}  # fmt: skip
_NONE = Raw(b"")


class _Tokens(Struct, gc=False):
    input: Tokens = 0  # the cached ones included
    cached: Tokens = 0
    output: Tokens = 0
    thoughts: Tokens = 0  # beside the output


class _Part(Struct, gc=False):
    text: str = ""


class _ToolCall(Struct, gc=False):
    name: str = ""
    timestamp: Moment | None = None
    agent: str | None = msgspec.field(default=None, name="agentId")  # the session of a subagent
    args: Raw = _NONE
    result: Raw = _NONE


class _Message(Struct, gc=False, rename="camel"):
    id: str
    type: str
    timestamp: Moment
    content: str | _Part | list[_Part | str] | None = None
    model: str | None = None
    tokens: _Tokens | None = None
    tool_calls: list[_ToolCall] | None = None

    @property
    def text(self) -> str:
        parts = self.content if isinstance(self.content, list) else [self.content or ""]
        return "".join(part if isinstance(part, str) else part.text for part in parts)


class _Update(Struct, gc=False, rename="camel"):
    messages: list[Raw] | None = None
    remove_ids: list[Raw] | None = None


class _Record(Struct, gc=False, rename="camel"):
    id: str | None = None
    session_id: str | None = None
    kind: str | None = None
    messages: list[Raw] = []
    set: _Update | None = msgspec.field(default=None, name="$set")
    patch: _Update | None = msgspec.field(default=None, name="$patch")
    rewind_to: str | None = msgspec.field(default=None, name="$rewindTo")


_decode = msgspec.json.Decoder(_Record).decode
_decode_message = msgspec.json.Decoder(_Message).decode


def recognises(kind: str, keys: Collection[str]) -> bool:
    """Know a chat by its header."""
    return "sessionId" in keys and "projectHash" in keys


class Reader:
    """Fills a `Log` from the document or the lines of one chat."""

    def __init__(self, log: Log) -> None:
        self.log, self._recorder = log, Recorder(log)
        self._seen: dict[str, Request | None] = {}
        self._last_length = self._context = 0
        self._fall_is_explained = False

    def read(self, line: bytes) -> None:
        """Add what one record says to the log. A malformed one raises an error, which the caller counts."""
        record, log = _decode(line), self.log
        if record.patch:
            self._fall_is_explained = True
            if record.patch.remove_ids:  # the messages just before are the new history, and no new prompts
                self._recorder.drop_prompts()
        elif record.set:
            if record.set.messages is not None:
                self._messages(record.set.messages)
                self._recorder.drop_prompts()
                self._fall_is_explained = True
        elif record.rewind_to:
            self._recorder.drop_prompts()
            self._fall_is_explained = True
        elif record.id:
            self._message(_decode_message(line))
        elif record.session_id:
            log.id, log.is_subagent = record.session_id, record.kind == "subagent"
            log.parent = Path(log.file).absolute().parent.name if log.is_subagent else ""
            self._messages(record.messages)
        else:
            log.unknown_records += 1

    def finish(self) -> None:
        """Do nothing, as a message is brought up to date when it comes again."""

    def _messages(self, messages: list[Raw]) -> None:
        for message in decoded(messages, _Message, self.log):
            self._message(message)

    def _message(self, message: _Message) -> None:
        at, text = message.timestamp.timestamp(), message.text
        is_new = message.id not in self._seen
        self._seen.setdefault(message.id, None)
        if message.type not in MESSAGES:
            self.log.unknown_records += is_new
        elif message.type == "gemini" and message.tokens:
            self._response(message, message.tokens, len(text.encode()))
        elif is_new and message.type == "gemini" and text == AFTER_SUMMARY:
            self._compaction(message.id, at, self._last_length)
        elif is_new and message.type == "user":  # with no text, it repeats the results of tools
            is_prompt = bool(text) and not text.lstrip().startswith(NOT_PROMPTS)
            self._last_length = len(text.encode())
            self._recorder.prompt(at, self._last_length if is_prompt else 0, opens_turn=is_prompt)

    def _response(self, message: _Message, tokens: _Tokens, length: int) -> None:
        """Add the request that a response answered, or bring it up to date if it comes again."""
        request, requests = self._seen[message.id], self.log.requests
        if request is None:
            at, cached = message.timestamp.timestamp(), min(tokens.cached, tokens.input)
            name = f"{message.id}/{at}"
            request = billed(name, message.model or "", plain=tokens.input - cached, read=cached)
            if 0 < request.context < COMPACTED_BELOW * self._context and not self._fall_is_explained:
                self._compaction(name, self._recorder.now, 0)
            self._recorder.request(request, at)
            self._seen[message.id] = request
            if request.context:  # the server sometimes counts nothing for a response
                self._context, self._fall_is_explained = request.context, False
        request.output_tokens = tokens.output + tokens.thoughts
        self.log.launched |= {call.agent: request.ended for call in message.tool_calls or () if call.agent}
        if request is requests[-1]:  # an older one may come again with shrunken results, or a later one's
            calls = message.tool_calls or []
            request.tool = tool_kind(TOOL_NAMES.get(calls[0].name, calls[0].name) if calls else "")
            request.response_length = length + sum(len(call.args) for call in calls)
            request.result_length = 0
            for call in calls:
                self._recorder.result(call.timestamp.timestamp() if call.timestamp else 0, len(call.result))

    def _compaction(self, name: str, at: float, summary_length: int) -> None:
        """Add a compaction. The log says neither whether the person asked for it, nor what the summary cost."""
        self._recorder.compaction(Compaction(name, AUTOMATIC, at, summary_length=summary_length))
        self._fall_is_explained = True
