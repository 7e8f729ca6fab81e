# The reference policy on uneven turns, with breaks and prices of its own.
# It has no memory files: since 0.1.0, `reference` has been corrected to write them again after a summary.
window: 120K
turns: 25
runs: 6
seed: 7
base: {system_prompt: 3K, system_tools: 18K}
prices: {input: 3, output: 15, cache_read: 0.3, cache_write: 3.75}
cache: {ttl: 5m, miss_rate: 2%}
workload:
  tokens_per_turn: {mean: 14K, cv: 1.2, max: 90K}
  think_time: {median: 100s, cv: 8, max: 5h}
  reread: 4K
policy:
  preset: reference
  autocompact_buffer: 10K
