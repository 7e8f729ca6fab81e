"""The chart of `sim sensitivity`."""

from functools import partial

from sim.commands.sensitivity.indices import Sensitivity
from sim.commands.sensitivity.page import answer
from sim.page.chart import Bars, Chart, Scale
from sim.page.drawing import Drawing
from sim.page.key_words import key_in_words
from sim.page.palette import BLUE, ORANGE
from sim.phrases.experiments import quoted

MOST_KEYS = 15


def drawing(study: Sensitivity) -> Drawing:
    """Describe the share of the variance that each of the most important keys explains, alone and in total."""
    height = 2.2 + 0.42 * min(len(study.indices), MOST_KEYS)
    return Drawing(answer(study), {"indices": partial(_indices, study)}, size=(10, height))


def _indices(study: Sensitivity) -> Chart:
    keys = list(study.indices)[:MOST_KEYS]
    footnote = "with 95% intervals"
    if len(study.indices) > MOST_KEYS:
        footnote += f"; the top {MOST_KEYS} of {len(study.indices)} keys"
    return Chart(
        "",
        Scale(f"Share of the variation in {quoted(study.metric)}", "share", marks_zero=True),
        Scale(names=[key_in_words(key) for key in keys], letters=48),
        [
            Bars([study.indices[key].total for key in keys], name="With the other keys", colour=BLUE),
            Bars([study.indices[key].first for key in keys], name="Alone", colour=ORANGE),
        ],
        footnote=footnote,
        legend="lower right",
        is_wide=True,
    )
