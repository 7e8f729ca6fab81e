"""`sim calc`, which works out a set-up's capacity by formula."""
