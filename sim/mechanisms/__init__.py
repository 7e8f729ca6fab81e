"""The mechanisms, a file for each. `docs/mechanisms.md` shows how to add one, and `snip.py` is a small one to follow.

A file ends with its `MECHANISM`, by which `registry.py` finds it. The file's name is that of its keys under
`policy`, of its rules in `p` and of its totals in `s`. Its classes `State`, `Policy` and `Draws` only tell the type
checker so: `engines/assembled.py` builds the real ones, from all the mechanisms together.

A `Layer` makes room before a request, and the engines take it up by themselves. Any other mechanism holds the
agent up or acts between requests, so it has a step in `engines/processes.py` and in `engines/loop.py`.

The rules are compiled like those of `sim.model`, which explains their arguments. The calculator imports these
files for their keys, so they must import neither NumPy nor Numba.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sim.model.types import NEVER


class Gate(NamedTuple):
    """When a layer might act: from a size of context on, or after a pause. Other requests skip it, for speed."""

    tokens: int = NEVER
    pause: int = NEVER


class BackgroundCall(NamedTuple):
    """A call to the model that a layer sends after it has had its turn to act, and that the agent does not wait for."""

    call: int
    """From `events.new_call`."""
    is_due: Callable[..., bool]
    """Given `s, p`."""
    prepare: Callable[..., None]
    """Given `s, p, h, d`, it describes the call."""
    expect: Callable[..., None]
    """Given `s` and the time at which the answer will have come."""


class Layer(NamedTuple):
    """A way of making room that takes no time. Before each request, the layers that are on act in order."""

    act: Callable[..., bool]
    """Given `s, p, h, d, now`, it says whether it changed anything."""
    event: int
    """What is recorded if it did, from `events.new_kind`."""
    mark: "Mark"
    gate: Callable[[Any], Gate] | None = None
    """Given its rules. Without a gate, it is asked before every request."""
    summarises: bool = False
    """Whether the rounds that it removes are summarised, and not lost."""
    background: BackgroundCall | None = None


class Mark(NamedTuple):
    """How a layer's event is drawn on a session's timeline, with a colour of `palette.BY_NAME` and a `chart.Shape`."""

    label: str
    colour: str
    shape: str


class Tally(NamedTuple):
    """A metric that is one field of a mechanism's totals."""

    name: str
    label: str
    field: str
    unit: Literal["count", "tokens"] = "count"


class Quantity(NamedTuple):
    """A column of `d`, drawn from the distribution that a key gives, with a value for each request or attempt."""

    column: str
    key: str
    by: Literal["request", "attempt"]
    is_time: bool = False


class Luck(NamedTuple):
    """A column of `d` with numbers from 0 to 1, to compare with the chance that a key gives."""

    column: str
    key: str
    by: Literal["agent", "request", "attempt"]


@dataclass(frozen=True, kw_only=True)
class Mechanism:
    """All that the rest of the package knows of a mechanism."""

    step: float
    """Its place among the steps of `docs/model.md`, which orders the layers, the keys and the metrics."""
    keys: type | None = None
    """The dataclass of its keys, each with its default and mark."""
    off_mark: str | None = None
    """If it is off until a scenario turns it on, the mark of that default."""
    can_be_off: bool = True
    for_subagents: bool = True
    conflicts: Callable[[Any, int], Iterable[tuple[str, str]]] | None = None
    """Given its keys and the window, it yields each key that cannot be right, with a message."""
    rules: Any = None
    """The dataclass of its numbers in `p`. `rules.of(keys, window)` fills it in, and its defaults stand for off."""
    totals: type | None = None
    """The dataclass of its running totals in `s`. Each starts at zero."""
    draws: tuple[Quantity | Luck, ...] = ()
    layer: Layer | None = None
    metrics: tuple[Tally, ...] = ()
    is_inlined: bool = False
    """Whether its rules run so often that the fast engine should spend the time to inline them."""

    def __post_init__(self) -> None:
        if self.keys is None and (self.layer or self.rules or self.draws):
            raise TypeError("a mechanism with a layer, rules or draws needs keys, by which it is turned on")
