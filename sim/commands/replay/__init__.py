"""`sim replay`, which plays logged sessions under another policy."""
