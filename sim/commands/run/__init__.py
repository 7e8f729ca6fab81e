"""`sim run`, which simulates one scenario."""
