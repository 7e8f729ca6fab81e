"""The charts of `sim team`."""

from sim.commands.team.figure import drawing
from sim.commands.team.report import report

__all__ = ["drawing", "report"]
