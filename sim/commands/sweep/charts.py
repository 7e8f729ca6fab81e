"""The charts of `sim sweep`."""

from sim.commands.sweep.figure import drawing
from sim.commands.sweep.report import report

__all__ = ["drawing", "report"]
