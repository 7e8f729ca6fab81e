"""The remedies, in a file for each thing that they change. Each is sized by the formula, from a stall, or both."""
