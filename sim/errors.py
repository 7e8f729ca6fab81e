"""How the package tells its user that something is wrong."""

import difflib
import importlib.util
import shlex
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from sim.accounts import masked

MOST_PROBLEMS_SHOWN = 30
EXTRAS = {"dask": ("dask", "distributed"), "html": ("plotly", "jinja2")}

INTERRUPTED = 130
"""The exit status after Ctrl-C."""


class InputError(ValueError):
    """An error in what the user gave. `problems` has a line for each mistake: where it is and what would be right."""

    def __init__(self, *problems: str) -> None:
        problems = tuple(map(masked, problems))  # they often repeat what was typed
        super().__init__(*problems)
        self.problems = tuple(dict.fromkeys(problems))

    def __str__(self) -> str:
        shown, hidden = self.problems[:MOST_PROBLEMS_SHOWN], self.problems[MOST_PROBLEMS_SHOWN:]
        return "\n".join([*shown, f"... and {len(hidden):,} more"] if hidden else shown)


class ClusterError(InputError):
    """A Dask cluster cannot be used. The message begins with its address."""


class WorkersKilled(InputError):
    """Worker processes keep dying, so the work cannot be finished."""


class SimWarning(UserWarning):
    """Something that the user should know, but that does not stop the work."""


def warn(message: str) -> None:
    """Tell the user something with a `SimWarning`, and go on."""
    warnings.warn(masked(message), SimWarning, stacklevel=2)


@contextmanager
def needing_extra(extra: str, feature: str, error: type[InputError] = InputError) -> Iterator[None]:
    """Turn a failed import of an optional library into an error that says how to install it."""
    try:
        yield
    except ImportError:
        raise error(
            f"{feature} needs the extra compaction-sim[{extra}]; install it with: {_installing(EXTRAS[extra])}"
        ) from None


def _installing(libraries: Iterable[str]) -> str:
    # The `pip` on PATH may belong to another Python, and there our own name would be sought on PyPI.
    if importlib.util.find_spec("pip"):
        return shlex.join([sys.executable, "-m", "pip", "install", *libraries])
    return shlex.join(["uv", "pip", "install", "--python", sys.executable, *libraries])  # uv leaves pip out


def closest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """Return the known name that is most like a word, or None if none is near."""
    return next(iter(difflib.get_close_matches(word, list(known), n=1, cutoff=cutoff)), None)


def suggest(word: str, known: Iterable[str]) -> str:
    """Say what to write instead of an unknown name.

    >>> suggest("windw", ["window", "base"])
    "did you mean 'window'?"
    >>> suggest("colour", ["window", "base"])
    'use one of: window, base'
    """
    names = list(known)
    match = closest(word, names)
    return f"did you mean {match!r}?" if match else f"use one of: {', '.join(names)}"
