"""The settings now in force, which advice starts from: those of the file, or else those of the latest logs."""

from collections.abc import Iterable, Sequence
from statistics import mode

from sim.commands.advise.models import ModelInUse
from sim.commands.advise.writing import SettingsWriter
from sim.harnesses.choices import Choices
from sim.harnesses.harness import Harness
from sim.logged.inference import shows_its_window
from sim.logged.observed import ttl_of
from sim.logged.replaying.threads import Playable
from sim.logs.corpus import Session
from sim.results.checks.settings import NO_CACHE

LIFETIME_LEVERS = ("ttl", "subagent_ttl")
RECENT = 5
"""Assumed. The cache's lifetime is the commonest in so many of the latest threads."""
SAME_WINDOW = 0.1
"""Assumed. Windows are told from where sessions compacted, so two within this share of each other are one."""


def in_force(writer: SettingsWriter, threads: Sequence[Playable]) -> Choices:
    """Return the levers that are now set otherwise than some of the threads had them.

    A window is given for each model, and `ttl` is for the main thread alone.
    """
    harness, in_file = writer.harness, writer.in_file()
    latest, windows = latest_windows(harness, threads), {}
    file_windows = dict(in_file.windows)
    for key, model in writer.models.items():
        window = min(latest[key], model.largest)
        if key in file_windows:
            windows[key] = file_windows[key]
        elif _has_moved(model, window):
            windows[key] = window
    lifetimes = {}
    for lever in LIFETIME_LEVERS:
        alike = governed_by(lever, threads)
        lifetimes[lever] = getattr(in_file, lever)
        if lifetimes[lever] is None and "ttl" in harness.levers and len(set(_lifetimes(alike))) > 1:
            lifetimes[lever] = latest_lifetime(alike)
    return Choices(windows=tuple(windows.items()), idle_from=in_file.idle_from, **lifetimes)


def governed_by(lever: str, threads: Iterable[Playable]) -> list[Session]:
    """Return the threads whose cache one of `LIFETIME_LEVERS` sets: the main threads, or the subagents."""
    sessions = [thread.rebuilt.session for thread in threads]
    return [session for session in sessions if session.is_subagent == (lever == "subagent_ttl")]


def _has_moved(model: ModelInUse, window: int) -> bool:
    """Say whether some thread of a model was logged with another window than this."""
    return not all(is_same_window(logged, window) for logged in model.logged.windows)


def is_same_window(first: int, second: int) -> bool:
    """Say whether two windows that were told from logs may be the same setting."""
    return abs(first / second - 1) <= SAME_WINDOW


def latest_windows(harness: Harness, threads: Iterable[Playable]) -> dict[str, int]:
    """Return each model's window, from the last thread that shows it, or else from the first of all."""
    windows: dict[str, int] = {}
    for thread in sorted(threads, key=lambda thread: began(thread.rebuilt.session)):
        session = thread.rebuilt.session
        for place, setup in enumerate(thread.conditions):
            key = harness.served_as(setup.policy.logged_model, setup.policy.provider)
            peak = session.requests["context"][thread.table.setup == place].max()
            # A thread shows the window of its commonest model only, unless it outgrows another's.
            if (place == 0 and shows_its_window(session)) or peak > windows.get(key, -1):
                windows[key] = setup.policy.window
    return windows


def latest_lifetime(threads: Sequence[Session]) -> int | None:
    """Return the seconds that the cache lived in the latest of some threads, or None if none wrote to it."""
    recent = _lifetimes(threads)[-RECENT:]
    return mode(reversed(recent)) if recent else None


def _lifetimes(threads: Sequence[Session]) -> list[int]:
    """Return the cache's lifetime in each thread that wrote to it, in order of time."""
    writers = [thread for thread in threads if thread.requests["cache_write_tokens"].any()]
    return [ttl_of(thread) or NO_CACHE for thread in sorted(writers, key=began)]


def began(session: Session) -> float:
    """Return when a thread's first request was answered."""
    return float(session.requests["ended"][0])
