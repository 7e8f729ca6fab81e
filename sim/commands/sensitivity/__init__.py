"""`sim sensitivity`, which finds which keys matter."""
