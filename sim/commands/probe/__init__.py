"""`sim probe`, which measures an installed harness."""
