"""`sim tune`, which searches for the best values within limits."""
