"""Running logged sessions again, under their own policy or another."""
