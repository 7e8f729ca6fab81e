"""`sim fit`, which fits a scenario to logs."""
