"""The charts of `sim run`."""

from sim.commands.run.figure import drawing
from sim.commands.run.report import report

__all__ = ["drawing", "report"]
