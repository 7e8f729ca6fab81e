"""The figure of `sim advise`."""

import textwrap

import numpy as np
from matplotlib.axes import Axes

from sim.commands.advise import page as advise_page
from sim.commands.advise.advice import Advice
from sim.commands.advise.options import Option
from sim.commands.advise.spending import CAUSES
from sim.page.curves import bands
from sim.page.figures.bars import bars
from sim.page.figures.drawing import Drawing, Panel
from sim.page.figures.style import in_unit, legend_outside, series_colour, themed
from sim.page.palette import GREY, INK, SKY

WINDOW_TICKS = (100_000, 150_000, 200_000, 300_000, 500_000, 1_000_000)


def advise(advice: Advice) -> Drawing:
    """Describe where a month's spending went, and what each auto-compact window would save."""

    def spending(axes: Axes) -> None:
        causes = [textwrap.fill(CAUSES[cause], 22) for cause in advice.spending]
        bars(axes, range(len(causes)), list(advice.spending.values()), color=themed(SKY), tick_label=causes)
        axes.yaxis.set_inverted(True)
        axes.locator_params(axis="x", nbins=4)
        in_unit(axes.xaxis, advice.unit)

    def saving(axes: Axes) -> None:
        for index, (name, options) in enumerate(_by_cache(advice).items()):
            windows, colour = np.array([option.settings.window for option in options]), series_colour(index)
            mean, low, high = bands([option.saved for option in options])
            axes.plot(windows, mean, "o-", color=colour, markersize=3, label=name)
            axes.fill_between(windows, low, high, color=colour, alpha=0.1, linewidth=0)
            dear = [np.nan if option.stalled_if_dear.any() else option.saving_if_dear for option in options]
            axes.plot(windows, dear, "--", color=colour)
        axes.plot([], [], "--", color=GREY, label="if forgetting is dear")
        axes.axhline(0, color=themed(INK), linewidth=0.8)
        axes.set(xlabel="Auto-compact window", xscale="log")
        axes.set_xticks([tick for tick in WINDOW_TICKS if tick <= axes.get_xlim()[1]])
        axes.minorticks_off()
        in_unit(axes.xaxis, "tokens")
        in_unit(axes.yaxis, advice.unit)
        legend_outside(axes)

    headline, panels = (
        advise_page.answer(advice),
        {"spending": Panel("Where it went, a month", spending, "xlabel")},
    )
    if not advice.is_modelled:
        return Drawing(headline, (9, 5.5), panels)
    panels["saving"] = Panel("Saving a month, where no session stalls", saving, "ylabel", (9, 4.5))
    return Drawing(headline, (13, 5.5), panels, lambda figure: figure.subplots(1, 2, width_ratios=(1, 1.4)))


def _by_cache(advice: Advice) -> dict[str, list[Option]]:
    """Group by their cache settings the options that set a window and cause no more stalls."""
    series: dict[str, list[Option]] = {}
    for option in advise_page.on_grid(advice):
        if option.settings.window and not option.stalls_more:
            cache = option.settings._replace(window=None)
            series.setdefault(advise_page.name_of(cache) if cache.ttl else "cache as it is", []).append(
                option
            )
    # The cache that the sessions already have would hide the same line under another name.
    first_names = {tuple(one.saving for one in options): name for name, options in reversed(series.items())}
    return {name: options for name, options in series.items() if name in first_names.values()}
