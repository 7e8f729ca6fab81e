"""`sim advise`, which finds the settings that would safely have saved money."""
