"""`sim compare`, which sets scenarios side by side."""
