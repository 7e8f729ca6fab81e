# Short questions and few tools: most sessions end before they ever compact.
#
# The formula says 74 turns. A plain mean over the sessions that did compact would favour the heavy ones, so
# the cadence is a Kaplan-Meier mean, and is left out where too few sessions last long enough to tell.
name: Light chat
window: 200K
turns: {mean: 40, cv: 0.7}

workload:
  tokens_per_turn: {mean: 2K, cv: 0.8}
  prompt: {mean: 150, cv: 1}
  response: {mean: 600, cv: 0.7}
  tools:
    web_search: {share: 0.5, result: {mean: 1.5K, cv: 0.6}}
    read: {share: 0.2, result: {mean: 2K, cv: 0.8}}
    grep: {share: 0.3, result: {mean: 500, cv: 1}}
  think_time: {mean: 90s, cv: 1.5, max: 30m}
  rework: 5    # assumed: the requests that it usually takes to find its place after a compaction
