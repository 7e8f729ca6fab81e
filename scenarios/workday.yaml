# A day with real breaks: a pause of 5 minutes loses the cache, and one of an hour clears old results.
#
# The formula is too early: clearing puts compaction off, and where a few turns are huge, the last one overshoots.
# Each cold return writes the whole context again; see what a longer-lived cache saves with --set cache.ttl=1h.
name: Workday
window: 200K
base: 35K                   # the median in logs
turns: 60

cache:
  ttl: 5m
  miss_rate: {first: 4.9%, later: 0.15%}    # live caches that logs show missed all the same

workload:
  # As skewed as real turns: a mean of 14.5K and a median near 6K.
  tokens_per_turn: {mean: 14.5K, cv: 2.2, max: 300K}
  # As in logs, 31% of the waits pass 5 minutes and 5% pass an hour.
  think_time: {median: 103s, cv: 10.3, max: 16h}
  reread: 8K
  rework: 5    # assumed: the requests that it usually takes to find its place after a compaction
