"""What a model's name tells of its family: the models that came before it, and how it counts tokens."""

import re
from collections.abc import Iterator

ALIASES = {
    "opus": "opus",
    "sonnet": "sonnet",
    "haiku": "haiku",
    "fable": "fable",
    "default": "opus",
    "opusplan": "sonnet",  # Opus only makes the plan
}
"""Claude Code's names for the newest model of a family."""

NEW_TOKENIZER_FROM, NEW_TOKENIZER_COUNTS = (4, 7), 1.3
"""From this version on, Claude counts about so many times the tokens for the same text (doc: Anthropic's pricing)."""

_NAME = re.compile(
    r"(?P<family>(?:.*[/.])?(?:claude-(?:opus|sonnet|haiku|fable|mythos)-|gpt-|gemini-|glm-|grok-"
    r"|deepseek-v|kimi-k|minimax-m))(?P<major>\d)(?:[.-](?P<minor>\d\d?))?(?P<rest>[-@].*)?"
)
_RELEASE = re.compile(r"-(preview|latest)(-[\d-]+)?$|-\d{4}-?\d\d-?\d\d$")


def predecessors(name: str) -> Iterator[str]:
    """Yield the names that a model's own and earlier versions may go by, nearest first.

    >>> list(predecessors("gpt-5.1-mini"))[:3]
    ['gpt-5.1-mini', 'gpt-5.1-mini-preview', 'gpt-5-mini']
    """
    if name in ALIASES:
        name = f"claude-{ALIASES[name]}-9-9"  # later than any real version
    parsed = _NAME.fullmatch(name)
    if parsed is None:
        return
    family, rest = parsed["family"], _RELEASE.sub("", parsed["rest"] or "")
    # After Claude's version comes only a date or a cloud's mark. Elsewhere it may be a size, with its own price.
    if "claude" in family:
        point, endings = "-", (rest, "")
    else:
        point, endings = ".", (rest, f"{rest}-preview")
    newest, its_minor = _version(parsed)
    for major in range(newest, 0, -1):
        last_minor = its_minor if major == newest else 9
        for minor in range(last_minor, -1, -1):
            version = f"{major}{point}{minor}" if minor else f"{major}"
            yield from (f"{family}{version}{ending}" for ending in dict.fromkeys(endings))


def token_ratio(model: str, against: str) -> float:
    """Give the tokens that a model counts for each one that another does. It is known only among Claude's.

    >>> token_ratio("claude-sonnet-5", "claude-opus-4-6"), token_ratio("claude-sonnet-5", "gpt-5")
    (1.3, 1.0)
    """
    ours, theirs = _tokens_counted(model), _tokens_counted(against)
    return ours / theirs if ours and theirs else 1.0


def _tokens_counted(name: str) -> float | None:
    """Return the tokens that a model counts for each one of Claude's old tokenizer, or None if it is no Claude."""
    if "claude" not in name and name not in ALIASES:
        return None
    parsed = _NAME.fullmatch(name)
    is_new = name in ALIASES or (parsed is not None and _version(parsed) >= NEW_TOKENIZER_FROM)
    return NEW_TOKENIZER_COUNTS if is_new else 1.0


def _version(parsed: re.Match[str]) -> tuple[int, int]:
    """Return the major and the minor version in a parsed name."""
    return int(parsed["major"]), int(parsed["minor"] or 0)
