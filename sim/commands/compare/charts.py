"""The charts of `sim compare`."""

from sim.commands.compare.figure import comparison as drawing
from sim.commands.compare.report import report

__all__ = ["drawing", "report"]
