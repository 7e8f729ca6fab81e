"""The charts of `sim fit`."""

from sim.commands.fit.figure import fit as drawing

__all__ = ["drawing"]
