"""What the commands share of the command line: flags, and printing or saving a result."""
