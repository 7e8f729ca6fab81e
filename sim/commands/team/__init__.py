"""`sim team`, which plans a team's budget and rate limits."""
