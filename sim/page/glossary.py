"""The words that a newcomer may not know. Each page ends with the meanings of those that it uses."""

import re
from collections.abc import Iterable
from typing import NamedTuple


class Term(NamedTuple):
    """A word or a phrase, the pattern of its forms, and a sentence on what it means."""

    name: str
    pattern: str
    meaning: str


TERMS = (
    Term(
        "Token",
        r"tokens?",
        "A token is a piece of text, about four characters of English; K is a thousand and M a million.",
    ),
    Term(
        "Compaction",
        r"compact(s|ed|ing|ions?)?",
        "To compact is to replace the older conversation with a summary.",
    ),
    Term(
        "Turn",
        r"turns|(a|each|first|last|near|per|one) turn|mid-turn",
        "A turn is one prompt and all the work that follows it.",
    ),
    Term("Round", r"rounds", "A round is one response and its tool's result."),
    Term("Harness", r"harness(es)?", "A harness is the program that runs the agent, such as Claude Code."),
    Term("Base", r"base", "The base is what every request carries: system prompt, tools and memory files."),
    Term("Trigger", r"trigger", "The trigger is the size of context at which compaction starts by itself."),
    Term(
        "Stall", r"stall(s|ed)?", "A session or a subagent stalls when it cannot make room and has to stop."
    ),
    Term(
        "Rework",
        r"rework|forgetting is dear",
        "Rework is the requests that an agent spends after a compaction on finding its place again.",
    ),
    Term(
        "If forgetting is dear",
        r"forgetting is dear",
        "Forgetting is dear if each compaction causes as much rework as in the worst published measurement.",
    ),
    Term(
        "Request too long",
        r"request too long",
        "The server refuses a request that is too long; the harness must make room and try again.",
    ),
    Term(
        "Held word for word",
        r"held word for word",
        "What is held word for word is not yet summarised or cleared, averaged over a session.",
    ),
    Term(
        "Lost with no summary",
        r"lost with no summary",
        "Tokens are lost with no summary when old messages are simply dropped to make room.",
    ),
    Term(
        "Session memory",
        r"session memory",
        "Session memory is a running note that can stand in for a summary, at no wait.",
    ),
    Term(
        "Side call",
        r"side calls?",
        "A side call is one outside the conversation, as for a summary or to an advisor model.",
    ),
    Term(
        "Cold",
        r"cold",
        "A request is cold when the provider's cache has expired, so that all of it is paid for again.",
    ),
)


def terms_in(said: Iterable[str]) -> list[Term]:
    """Return the terms that some text uses."""
    whole = " ".join(" ".join(said).split())
    # A word inside a key or a flag, such as policy.trigger.above, does not count.
    return [term for term in TERMS if re.search(rf"(?i)(?<![\w.-])({term.pattern})(?![\w=:]|\.\w)", whole)]


def explain(said: Iterable[str]) -> str:
    """Return the meanings of the words that some text uses, a line for each."""
    return "\n".join(term.meaning for term in terms_in(said))
