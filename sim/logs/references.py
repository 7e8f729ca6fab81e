"""Following what one file says of others, which cannot tell by themselves that they are not main threads."""

import os
from collections.abc import Sequence

from sim.logs.records import WORK, Log


def key_of(file: str, reference: str = "") -> str:
    """Name a file, or one that it refers to, in a way that does not depend on how either was reached or packed."""
    path = os.path.join(os.path.dirname(file), reference) if reference else file  # noqa: PTH118, PTH120
    return os.path.abspath(path).removesuffix(".gz")  # noqa: PTH100 - unlike Path's, it opens nothing


def follow_references(logs: Sequence[Log]) -> None:
    """Make subagents or side calls of the logs that others refer to, and join each continuation to its start.

    Only logs that were read anyway are touched: a reference never opens a file.
    """
    if not any(thread.refers_to or log.continued_in for log in logs for thread in log.threads()):
        return
    by_key = {key_of(log.file): log for log in logs}
    for log in logs:
        for thread in log.threads():
            for key, purpose in thread.refers_to.items():
                child = by_key.get(key)
                if child and child is not log:
                    child.is_subagent, child.parent = True, thread.id
                    thread.launched.pop(key, None)
                    if purpose != WORK:
                        child.set_aside(purpose)
    for log in logs:
        while (rest := by_key.get(log.continued_in)) and rest is not log:
            _join(log, rest)
            del by_key[key_of(rest.file)]


def _join(log: Log, rest: Log) -> None:
    """Move a continuation into the log that it continues, which may have ended on a compaction."""
    if rest.requests and len(log.compactions) > sum(bool(request.compaction) for request in log.requests):
        rest.requests[0].compaction = log.compactions[-1].cause
    log.requests += rest.requests
    log.compactions += rest.compactions
    log.aliases |= {rest.id, *rest.aliases}
    log.continued_in = rest.continued_in
    rest.requests, rest.compactions, rest.continued_in = [], [], ""
