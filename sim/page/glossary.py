"""The words that a newcomer may not know. Each page ends with the meanings of those that it uses."""

import re
from collections.abc import Iterable

MEANINGS = {
    r"compact(s|ed|ing|ions?)?": "To compact is to replace the older conversation with a summary.",
    r"turns|(a|each|first|last|near|per|one) turn|mid-turn": "A turn is one prompt and all the work that follows it.",
    r"rounds": "A round is one response and its tool's result.",
    r"harness(es)?": "A harness is the program that runs the agent, such as Claude Code.",
    r"base": "The base is what every request carries: system prompt, tools and memory files.",
    r"trigger": "The trigger is the size of context at which compaction starts by itself.",
    r"stall(s|ed)?": "A session or a subagent stalls when it cannot make room and has to stop.",
    r"request too long": "The server refuses a request that is too long; the harness must make room and try again.",
    r"held word for word": "What is held word for word is not yet summarised or cleared, averaged over a session.",
    r"lost with no summary": "Tokens are lost with no summary when old messages are simply dropped to make room.",
    r"session memory": "Session memory is a running note that can stand in for a summary, at no wait.",
    r"side calls?": "A side call is one outside the conversation, as for a summary or to an advisor model.",
    r"cold": "A request is cold when the provider's cache has expired, so that all of it is paid for again.",
}
"""Each meaning, by the pattern of its word."""


def explain(said: Iterable[str]) -> str:
    """Return the meanings of the words that some text uses, in one paragraph."""
    whole = " ".join(" ".join(said).split())
    # A word inside a key or a flag, such as policy.trigger.above, does not count.
    return " ".join(
        meaning
        for word, meaning in MEANINGS.items()
        if re.search(rf"(?i)(?<![\w.-])({word})(?![\w=:]|\.\w)", whole)
    )
