# MCP tools loaded up front take half the window, and no compaction can touch them.
#
# The base is 121K, so only 46K is left below the trigger, and a compaction gives back about half of that.
# MCP results are never cleared either. See what deferring the tools buys: --set base.mcp_tools=0
name: MCP heavy
window: 200K
turns: 40

base:
  system_prompt: 3.2K
  system_tools: 16.1K
  mcp_tools: 98.7K
  memory_files: 3K

workload:
  tokens_per_turn: {mean: 12K, cv: 0.6}
  tools:
    mcp: {share: 0.4, result: {mean: 3K, cv: 1.5, max: 25K}}
    read: {share: 0.3, result: {dist: uniform, min: 3K, max: 5K}}
    bash: {share: 0.3, result: {mean: 800, cv: 1.5}}
  rework: 5    # assumed: the requests that it usually takes to find its place after a compaction

policy:
  preset: claude-code
