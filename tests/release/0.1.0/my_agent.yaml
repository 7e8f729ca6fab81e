# A user's preset: it masks old results in batches, and at 75% summarises all but the newest 10 rounds.
preset: none
auto_compact: true
trigger: {above: 75%}
result_cap: 8K
microcompact: {above: 0, keep: 10, min_gain: 30K}
summary: {tokens: 2K, keep_rounds: 10}
