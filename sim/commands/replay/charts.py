"""The charts of `sim replay`."""

from sim.commands.replay.figure import replay as drawing

__all__ = ["drawing"]
