"""The charts of `sim sensitivity`."""

from sim.commands.sensitivity.figure import indices as drawing

__all__ = ["drawing"]
