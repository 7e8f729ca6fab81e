"""`sim scenarios`, which lists the bundled scenarios."""
