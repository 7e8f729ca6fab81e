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
    values: [418, 1.38K, 3.67K, 7.55K, 13.8K, 24.3K, 38.8K, 59.9K, 91.7K, 173K]
    weights: [325, 434, 434, 325, 261, 195, 108, 54, 26, 7]
  # In a session with twice as many turns, each is this many times as large.
  taper: 0.845
  prompt:
    dist: empirical
    values: [0, 9.99, 35, 92.1, 186, 456, 1.18K, 2.28K, 5.08K, 19.9K]
    weights: [394, 525, 526, 394, 315, 237, 131, 66, 31, 8]
  response: {mean: 394, cv: 1.92}
  think_time:
    dist: empirical
    values: [17.4s, 54.8s, 115s, 219s, 299s, 430s, 1030s, 2540s, 4360s, 11900s, 46400s, 116000s]
    weights: [325, 434, 434, 325, 7, 254, 195, 88, 20, 54, 26, 7]
  request_time:
    dist: empirical
    values: [3.06s, 3.99s, 5.07s, 6.69s, 9.06s, 13.4s, 21.4s, 35.3s, 63s, 155s]
    weights: [4317, 5757, 5756, 4317, 3454, 2591, 1439, 719, 346, 86]
  tool_time:
    dist: empirical
    values: [0.00462s, 0.0393s, 0.165s, 0.615s, 2.53s, 8.46s, 34.7s, 129s, 269s, 582s, 2230s, 4h]
    weights: [3923, 5231, 5231, 3923, 3139, 2354, 1308, 654, 91, 223, 45, 33]
  # The start of a session: its first turn, and how much larger its first results are.
  opening: {scale: 9.32, rounds: 2, first_turn: {dist: gamma, mean: 29.1K, cv: 1.25}}
  # Calls made together count as one, of the first tool.
  tools:
    bash: {share: 0.357, result: {mean: 428, cv: 2.41}}
    edit: {share: 0.222, result: {mean: 191, cv: 1.39}}
    read:
      share: 0.218
      result:
        dist: empirical
        values: [160, 381, 603, 889, 1.29K, 1.98K, 3.53K, 6.44K, 11.1K, 22K]
        weights: [856, 1141, 1141, 856, 685, 513, 286, 142, 69, 17]
    grep:
      share: 0.095
      result:
        dist: empirical
        values: [30.2, 96.7, 197, 376, 651, 1.08K, 1.77K, 2.8K, 4.54K, 7.25K]
        weights: [373, 496, 497, 373, 298, 223, 125, 62, 30, 7]
    other:
      share: 0.0936
      result:
        dist: empirical
        values: [11.3, 34, 66.3, 138, 346, 852, 1.77K, 3.28K, 6.83K, 14.9K]
        weights: [367, 490, 489, 368, 293, 221, 122, 61, 30, 7]
    write:
      share: 0.0139
      result:
        dist: empirical
        values: [17.6, 42.2, 83.1, 209, 447, 1.14K, 2.39K, 4.07K, 6.1K, 8.08K]
        weights: [55, 72, 73, 55, 43, 33, 18, 10, 4, 1]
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
