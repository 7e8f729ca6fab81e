"""The formula for a set-up's capacity. It imports nothing heavy, so that `sim calc` answers at once."""
