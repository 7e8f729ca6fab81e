# An agent that hands its searching to subagents, three at a time, and takes in only their reports.
#
# With them it does 20K of work a turn, as heavy_coding does: 5K itself, and 0.2 x 3 x 25K through subagents.
# All the sizes are assumed. Try --set subagents.model=claude-haiku-4-5, or --set subagents.fork=true.
name: Delegating
window: 200K
base: 19K
turns: 80
runs: 200

workload:
  tokens_per_turn: {mean: 5K, cv: 0.5}
  rework: 5    # assumed: the requests that it usually takes to find its place after a compaction

subagents:
  per_turn: 0.2
  fan_out: 3
  base: 14K
  tokens: {mean: 25K, cv: 0.5}
  report: 1K

policy:
  preset: claude-code
