# One session kept for a month: summaries of summaries, hundreds deep.
#
# Each compaction summarises the summary before it. However long the session, the agent sees only its last few
# turns word for word. And one large result that makes a summary call too long loses the whole past, as the retry
# leaves out the head first. Draw it with --plot, and look at what has become of the first day.
name: A month in one session
window: 200K
turns: 3000
runs: 30

workload:
  tokens_per_turn: {mean: 10K, cv: 1}
  think_time:
    dist: mixture
    components:
      - {weight: 99, mean: 4m, cv: 1.5}
      - {weight: 1, dist: uniform, min: 12h, max: 18h}    # the night
  rework: 5    # assumed: the requests that it usually takes to find its place after a compaction

policy:
  preset: claude-code
