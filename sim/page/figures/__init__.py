"""The figures, drawn with Matplotlib and no global state."""
