"""From runs to answers: metrics, statistics, the checks, and why sessions stalled."""
