"""Bars with their intervals."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from sim.page.curves import bands, whiskers
from sim.page.figures.style import themed
from sim.page.palette import INK
from sim.results.statistics import Estimate

MOST_BARS = 15


def bars(axes: Axes, places: ArrayLike, estimates: Sequence[Estimate], **style: Any) -> None:
    """Draw estimates as horizontal bars, with whiskers for their intervals."""
    axes.barh(
        places, np.nan_to_num(bands(estimates)[0]), xerr=whiskers(estimates), ecolor=themed(INK), **style
    )
