# pi: a summary 16,384 tokens short of the window, keeping the newest 20K.
#
# Source: @earendil-works/pi-coding-agent 1.10.0, measured, and under core/: compaction/compaction.js,
#   compaction/utils.js, tools/truncate.js and agent-session.js.
# Use with: the model's window. On Claude from Anthropic or Copilot, cache.keep_alive=30m, the default since 1.5.1.
#   `sim calc --settings FILE --out mine.yaml` sets both.
# Approximated:
#   - pi pings between turns only where it expects to save 5 cents, which is from 138K on Opus 4.6, and for up to an
#     hour while a tool runs. cache.keep_alive pings at any size, and for the same time in any pause.
#   - One summary is written. Where the tail starts in the middle of a turn, pi writes a second for that turn's start.
#   - pi compacts as soon as a turn ends past the line. We do it when the next prompt comes.
#   - A summary gets 16K, where pi allows the model's limit.
preset: none
auto_compact: true          # measured 1.10.0
counts_prompt: false        # measured 1.10.0
manual_compact: true        # doc
reactive_compact: true      # measured 1.10.0
autocompact_buffer: 16384   # measured 1.10.0
least_output: 16384         # ours: pi asks for less output as the window fills
result_cap: 12800           # measured 1.10.0: 51,200 bytes
summary:
  keep_tokens: 20K          # measured 1.10.0
  keep_crossing: true       # measured 1.10.0
  result_cap: 500           # doc: 2,000 characters
  sends_base: false         # doc
