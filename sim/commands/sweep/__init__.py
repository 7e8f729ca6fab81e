"""`sim sweep`, which simulates every combination of some values."""
