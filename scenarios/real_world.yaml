# Real sessions of Claude Code, as `sim fit` describes them: most end long before they compact.
#
# Fitted to 458 logs (28,782 requests) that their authors published on GitHub under the MIT or Apache-2.0 licence,
# in entireio/cli, entireio/git-sync, entireio/skills, entireio/auth-go, teslamint/entirecontext,
# ASRagab/optimize-anything, marot/spotter, moredip/session-share, EntityProcess/agentv and
# flop-labs/technocore-chat. Every number below but rework comes from them.
#
# They are no fair sample: one repository supplies 70%, logs over 4 MiB are missing, and none compacts at 1M.
# For the cadence of a long session, try --turns 100. For your own habits, run `sim fit` on your own logs.
name: Real world
runs: 2000
# The model and cache lifetime are the commonest among the newest quarter of the sessions.
model: claude-opus-4-6
# The commonest among the sessions that were long enough to show it.
window: 200K
base:
  dist: empirical
  values: [24.6K, 28.8K, 39.8K, 42.1K, 43.3K, 47.9K, 52.7K, 55.5K, 60.6K, 66.4K]
  weights: [59, 79, 79, 59, 48, 35, 20, 10, 5, 1]
turns: {mean: 6.03, cv: 1.31}

server:
  reserves_output: false

cache:
  ttl: 1h
  # The tokens that stayed in the cache when the rest had expired.
  shared: 7.84K
  miss_rate: {first: 0.0514, later: 0.00164}

workload:
  # All turns but a first_turn. An empirical value is the mean of a slice of the sample.
  tokens_per_turn:
    dist: empirical
    values: [420, 1.38K, 3.67K, 7.52K, 13.7K, 24.2K, 38.1K, 58.7K, 90.7K, 175K]
    weights: [325, 434, 434, 325, 261, 195, 108, 54, 26, 7]
  # In a session with twice as many turns, each is this many times as large.
  taper: 0.85
  prompt:
    dist: empirical
    values: [0, 9.99, 35, 92, 186, 454, 1.17K, 2.3K, 5.38K, 21.1K]
    weights: [394, 525, 526, 394, 315, 237, 131, 66, 31, 8]
  response: {mean: 395, cv: 1.92}
  think_time:
    dist: empirical
    values: [17.4s, 54.8s, 115s, 219s, 299s, 430s, 1030s, 2540s, 4360s, 11900s, 46400s, 116000s]
    weights: [325, 434, 434, 325, 7, 254, 195, 88, 20, 54, 26, 7]
  request_time:
    dist: empirical
    values: [3.05s, 3.98s, 5.07s, 6.69s, 9.07s, 13.4s, 21.5s, 35.3s, 62.8s, 154s]
    weights: [4247, 5662, 5663, 4246, 3398, 2548, 1416, 707, 340, 85]
  tool_time:
    dist: empirical
    values: [0.00465s, 0.039s, 0.164s, 0.616s, 2.54s, 8.49s, 34.8s, 130s, 270s, 587s, 2250s, 4h]
    weights: [3853, 5137, 5137, 3853, 3082, 2311, 1285, 642, 88, 220, 44, 33]
  # The start of a session: its first turn, and how much larger its first results are.
  opening: {scale: 9.67, rounds: 2, first_turn: {dist: gamma, mean: 29.3K, cv: 1.24}}
  # Calls made together count as one, of the first tool.
  tools:
    bash: {share: 0.357, result: {mean: 429, cv: 2.39}}
    edit: {share: 0.223, result: {mean: 192, cv: 1.39}}
    read:
      share: 0.217
      result:
        dist: empirical
        values: [167, 383, 602, 883, 1.27K, 1.91K, 3.31K, 5.76K, 9.84K, 20.3K]
        weights: [837, 1117, 1116, 837, 670, 503, 279, 139, 67, 17]
    other:
      share: 0.0944
      result:
        dist: empirical
        values: [11.5, 34.3, 66.8, 138, 346, 852, 1.77K, 3.28K, 6.92K, 14.9K]
        weights: [364, 484, 485, 364, 291, 218, 121, 61, 29, 7]
    grep:
      share: 0.0942
      result:
        dist: empirical
        values: [33.1, 98.9, 199, 378, 652, 1.08K, 1.77K, 2.79K, 4.57K, 7.32K]
        weights: [363, 484, 484, 363, 290, 218, 121, 61, 29, 7]
    write:
      share: 0.0141
      result:
        dist: empirical
        values: [17.2, 42, 83, 207, 443, 1.12K, 2.31K, 3.89K, 6.09K, 8.09K]
        weights: [54, 73, 73, 54, 44, 32, 18, 10, 4, 1]
  # The extra growth in the ten requests after a compaction.
  reread: 7.66K
  # Assumed: requests lost after a compaction. Those of the logged ones are left out of the turns.
  rework: 5

policy:
  preset: claude-code
  result_cap: off
  summary:
    keep_rounds: 1
    tokens: {mean: 3.46K, cv: 0.28}
    duration: {mean: 68.7s, cv: 0.28}
  # With the summary, this is what a compaction leaves.
  restore: {files: 0, skills: 0, prompts: 0, other: 9.04K}

subagents:
  # From the subagents whose requests are all logged.
  per_turn: 0.067
  fan_out: 1
  base: {dist: uniform, min: 16K, max: 36.5K}
  tokens: {dist: gamma, mean: 42.4K, cv: 0.74}
  report:
    dist: empirical
    values: [15.6, 26.3, 33.2, 44.1, 65.1, 268, 1.92K, 2.78K, 4.25K, 4.98K]
    weights: [26, 36, 35, 26, 21, 16, 9, 4, 2, 1]
  ttl: 1h
  result:
    dist: empirical
    values: [132, 295, 687, 1.54K, 3.35K, 7.72K, 17.6K, 29.5K, 47K, 65.2K]
    weights: [256, 341, 341, 256, 205, 153, 86, 42, 21, 5]
  # Of the models that they used, the nearest to their mean price.
  model: claude-sonnet-4-5-20250929
