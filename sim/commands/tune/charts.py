"""The charts of `sim tune`."""

from sim.commands.tune.figure import drawing
from sim.commands.tune.report import report

__all__ = ["drawing", "report"]
