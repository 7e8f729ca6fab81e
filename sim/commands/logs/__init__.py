"""`sim logs`, which sums up logged sessions."""
