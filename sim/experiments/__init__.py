"""What the experiments share: the keys that they vary, their limits, and what a run is."""
