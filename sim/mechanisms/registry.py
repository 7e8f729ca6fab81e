"""Finding the mechanisms: every other file in this folder is one."""

import pkgutil
from importlib import import_module
from pathlib import Path

from sim.mechanisms import Mechanism, Tally
from sim.model.events import KINDS

MODULES = {
    file.name: import_module(f"sim.mechanisms.{file.name}")
    for file in pkgutil.iter_modules([str(Path(__file__).parent)])
    if file.name != "registry"
}

MECHANISMS: dict[str, Mechanism] = {
    name: MODULES[name].MECHANISM for name in sorted(MODULES, key=lambda name: MODULES[name].MECHANISM.step)
}
"""By name, in the order of their steps."""

LAYERS = {name: mechanism.layer for name, mechanism in MECHANISMS.items() if mechanism.layer}

MARKS = {KINDS[layer.event]: layer.mark for layer in LAYERS.values()}
"""By the name of the event."""


def _metrics(*, of_layers: bool) -> dict[str, tuple[str, Tally]]:
    """Return some mechanisms' metrics by name, each with the group of the state that holds it."""
    metrics = {}
    for name, mechanism in MECHANISMS.items():
        if (name in LAYERS) == of_layers:
            metrics.update({tally.name: (name, tally) for tally in mechanism.metrics})
    return metrics


LAYER_METRICS = _metrics(of_layers=True)
OTHER_METRICS = _metrics(of_layers=False)
