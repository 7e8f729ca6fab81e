"""How a key is written and read: YAML, units, distributions and the limits on input. It knows no key."""
