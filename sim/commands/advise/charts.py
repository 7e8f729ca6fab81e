"""The charts of `sim advise`."""

from sim.commands.advise.figure import advise as drawing
from sim.commands.advise.report import report

__all__ = ["drawing", "report"]
