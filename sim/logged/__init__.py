"""What logs show: their totals, their caches, the policy that they ran under, and their use over time."""
