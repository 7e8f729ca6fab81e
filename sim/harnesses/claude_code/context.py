"""Reading what Claude Code's `/context` prints, as a grid or as a Markdown table."""

import re
from typing import NamedTuple

from sim.accounts import without_account
from sim.errors import InputError, warn
from sim.notation import units
from sim.text import tokens

ROWS = {
    "system prompt": "system_prompt",
    "system tools": "system_tools",
    "mcp tools": "mcp_tools",
    "mcp instructions": "mcp_instructions",
    "mcp server instructions": "mcp_instructions",
    "custom agents": "agents",
    "memory files": "memory_files",
    "skills": "skills",
    "messages": "messages",
    "free space": "free",
    "autocompact buffer": "buffer",
    "auto-compact buffer": "buffer",
    "compact buffer": "buffer",
    "reserved": "buffer",
    "buffer": "buffer",  # GitHub Copilot's
}

LONGEST_LINE = 500
ROUNDING = 1500
"""By how much the rounded figures of a paste may fail to add up."""
BLOCKING_BUFFER = 3000
"""All that is kept back when auto-compact is off."""
_COLOUR = re.compile(r"\x1b\[[\d;:?]*[a-z]|\[\d+(?:;\d+)*m(?!\])")  # a paste may have lost the escape itself
_SIZE = r"\d[\d.,]* ?[km]?"
_HEADER = re.compile(
    rf"(?:tokens ?[:|] ?|[·•] |(?<![\w.,])(?={_SIZE} ?/ ?{_SIZE} tokens))({_SIZE}) ?/ ?({_SIZE})(?!\w)"
)
_MODEL = re.compile(r"^\W*model ?[:|] ?([^|]+)|([a-z][\w.:/@\[\] -]*?) ?[·•]|(claude-[\w.\[\]-]+)")
_LONE_NAME = re.compile(r"\W*([a-z][\w:/@]*[-.\d][\w.:/@\[\]-]*)")
# A table that was copied from a rendered page has only spaces between its cells.
_ROW = re.compile(
    r"[\W_]*(?P<label>[a-z][a-z -]*?) ?(?P<deferred>\(deferred\))?(?: ?[:|] ?| (?=[~<\d]))"
    r"(?P<value>.*?)(?P<share>[ (|]+[<~]? ?[\d.,]+ ?%.*|[ |]*)"
)


class Pasted(NamedTuple):
    """The figures in one output of `/context`."""

    model: str | None
    window: int
    parts: dict[str, int]
    """Of the base."""
    deferred_mcp_tools: int
    messages: int
    buffer: int | None
    waits: bool
    """Whether the rows fill the window with no buffer, as they do when it waits for the server to refuse."""
    is_off: bool
    is_foreign: bool


def _plain(text: str) -> list[str]:
    """Return the lines of a text in lower case, with no colours, emphasis or runs of spaces."""
    lines = text.lower().splitlines()
    return [" ".join(_COLOUR.sub("", line).replace("*", "").split())[:LONGEST_LINE] for line in lines]


def looks_pasted(text: str) -> bool:
    """Say whether a text has the total that `/context` prints."""
    return any(_HEADER.search(line) for line in _plain(text) if not line.startswith("#"))


def read_context(text: str, name: str) -> Pasted:
    """Read a paste. `name` says where it came from, for the messages."""
    lines = [(f"{name}:{number}", line) for number, line in enumerate(_plain(text), 1)]
    start, total, window = _header(lines, name)
    rows = _rows(lines[start + 1 :])
    free, buffer, messages = rows.pop("free", None), rows.pop("buffer", None), rows.pop("messages", 0)
    parts = {part: size for part, size in rows.items() if not part.startswith("deferred")}
    if not parts or not window:
        raise InputError(
            f"{name}: no rows such as 'System prompt: 3.4k tokens'; paste all that /context prints"
        )
    base, whole = sum(parts.values()), " ".join(line for _, line in lines[start + 1 :])
    shows_no_room = re.search(r"(?<![a-z-])compact buffer", whole) and (buffer or 0) <= BLOCKING_BUFFER
    return Pasted(
        model=_model(lines[: start + 1]),
        window=window,
        parts=parts,
        deferred_mcp_tools=rows.get("deferred mcp_tools", 0),
        messages=_checked(base + messages, total, window, free, buffer or 0, name, least=base) - base,
        buffer=buffer,
        waits=buffer is None and free is not None and window - total - free < ROUNDING,
        is_off=bool(shows_no_room or re.search(r"auto-?compact is (disabled|off)", whole)),
        is_foreign=buffer is not None and not re.search("compact buffer|reserved", whole),
    )


def _header(lines: list[tuple[str, str]], name: str) -> tuple[int, int, int]:
    """Return the index of the line that has the total, the total, and the window."""
    headers: list[tuple[int, str, re.Match[str]]] = []
    for index, (place, line) in enumerate(lines):
        if match := _HEADER.search(line):
            if headers:
                raise InputError(f"{place}: a second output of /context begins here; keep one")
            headers.append((index, place, match))
    if not headers:
        raise InputError(
            f"{name}: no total such as '64k/200k tokens' or 'Tokens: 64k / 200k'; paste all that /context prints"
        )
    index, place, match = headers[0]
    total, window = (_size(place, "the total", size) for size in match.groups())
    return index, total, window


def _model(lines: list[tuple[str, str]]) -> str | None:
    """Return the model that one of the last few lines names."""
    for _, line in reversed(lines[-4:]):
        if match := _MODEL.search(line) or _LONE_NAME.fullmatch(line):
            written = next(group for group in match.groups() if group)
            return without_account("-".join(written.strip(" `").split()))
    return None


def _rows(lines: list[tuple[str, str]]) -> dict[str, int]:
    """Return the tokens in each kind of row."""
    rows: dict[str, int] = {}
    for place, line in lines:
        row = _ROW.fullmatch(line)
        if row is None:
            continue
        label, deferred, value = row["label"], row["deferred"], row["value"]
        kind = ROWS.get(label)
        # Lists of single tools, files and skills follow the totals. They have no percentages.
        if "%" not in row["share"] and kind != "buffer" and (kind is None or "free" in rows):
            continue
        if kind is None and not re.fullmatch(rf"[~< ]*{_SIZE}( tokens)?", value):
            continue
        if kind is None and not deferred:
            warn(f"{place}: the row {label!r} is new to us, and counts as part of the base")
        key = f"deferred {kind}" if deferred else kind or "other"
        if kind and key in rows:
            raise InputError(f"{place}: the row {label!r} is there twice; keep one output of /context")
        rows[key] = rows.get(key, 0) + _size(place, label, value)
    return rows


def _size(place: str, label: str, value: str) -> int:
    return round(units.argument(f"{place}: {label}", units.size, re.sub(r"^[~≈< ]+|tokens?", "", value)))


def _checked(used: int, total: int, window: int, free: int | None, buffer: int, name: str, least: int) -> int:
    """Return the context now, given what the rows add up to and the total that is stated."""
    # The oldest layout counts the buffer in its total. The total is also the server's count, where rows are
    # estimates, so rows that fill the window exactly are believed over it.
    stated = [total, total - buffer]
    if free is not None:
        stated.append(window - free - buffer)
    if min(abs(size - used) for size in stated) <= ROUNDING:
        return used
    sums = f"{name}: its rows add up to {tokens(used)}, but its total is {tokens(total)}"
    if used < total:
        warn(f"{sums}; is a row missing?")
        return used
    warn(f"{sums}. Rows that exceed the total are a known fault of the client, so the total is trusted.")
    return max(least, total)
