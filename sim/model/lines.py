"""The four lines that a harness draws below its window."""

from typing import NamedTuple


class Lines(NamedTuple):
    """The sizes of context at which a harness acts. Not every harness warns or blocks."""

    effective: int
    warning: int | None
    auto_compact: int
    blocking: int | None


def output_reserve(max_output: int, cap: int | None) -> int:
    """Return the tokens of the window that are set aside for output."""
    return max_output if cap is None else min(max_output, cap)


def draw_lines(
    window: int,
    reserve: int,
    *,
    warning_buffer: int | None,
    autocompact_buffer: int,
    blocking_buffer: int | None,
    trigger: int | None = None,
    effective_share: float | None = None,
    blocking_window: int | None = None,
) -> Lines:
    """Work out the lines from a window and the buffers below it.

    A `trigger` or an `effective_share` can only lower the auto-compact line, and a `blocking_window` can only
    raise the blocking line.

    >>> draw_lines(200_000, 20_000, warning_buffer=20_000, autocompact_buffer=13_000, blocking_buffer=3_000)
    Lines(effective=180000, warning=160000, auto_compact=167000, blocking=177000)
    """
    effective = max(0, window - reserve)
    by_share = None if effective_share is None else int(effective * effective_share + 1e-6)
    triggers = (max(0, effective - autocompact_buffer), trigger, by_share)
    blocks_from = max(window, blocking_window or 0) - reserve
    return Lines(
        effective,
        warning=None if warning_buffer is None else max(0, effective - warning_buffer),
        auto_compact=min(line for line in triggers if line is not None),
        blocking=None if blocking_buffer is None else max(0, blocks_from - blocking_buffer),
    )
