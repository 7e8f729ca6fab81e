"""The charts of `sim logs`."""

from sim.commands.logs.figure import context_curve as drawing

__all__ = ["drawing"]
