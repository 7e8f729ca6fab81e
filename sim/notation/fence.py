"""The Markdown fence that comes along when a file is copied from a page or a chat."""

import re

_FENCE = re.compile(r"^[ \t]*(```|~~~)", re.MULTILINE)


def fence_problems(text: str, name: str, first_line: int = 1) -> list[str]:
    """Return a problem that names the fence, if a text has one.

    Ask only of text that could not be read, since a long string may rightly hold a fence.
    """
    fence = _FENCE.search(text)
    if fence is None:
        return []
    line = first_line + text.count("\n", 0, fence.start())
    return [
        f"{name}:{line}: {fence[1]} is a Markdown code fence, which was copied with the text; "
        "keep only the lines between the fences"
    ]
