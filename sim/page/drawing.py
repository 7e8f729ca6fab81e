"""A result's figure, before it is drawn."""

from sim.page.figures.drawing import Drawing

__all__ = ["Drawing"]
