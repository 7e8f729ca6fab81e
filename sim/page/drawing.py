"""A result's figure, before it is drawn: named charts, and how some of them make a whole."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from sim.page.chart import Chart


@dataclass(frozen=True)
class Drawing:
    """Panels that are drawn together under a title, or alone."""

    title: str
    panels: Mapping[str, Callable[[], Chart]]
    """Each is described only when it is wanted, since a sweep has one for every metric."""
    _: KW_ONLY
    size: tuple[float, float]
    """The whole figure's width and height, in inches at 11-point type."""
    whole: Sequence[str] = ()
    """The panels of the whole figure, if they are not all."""
    columns: int = 1
    shared: Literal["x", "y"] | None = None
    """The scale that the panels have in common, which is labelled once."""
    has_one_legend: bool = False
    note: str = ""
    """What the title says that a panel must not be shown without."""
