"""Write the fixtures with release 0.1.0: `PYTHONPATH=<a checkout of 4071891> python tests/release/record.py`.

`by_hand`, `my_agent`, `own_preset` and `traced` in `files/` are written by hand, and the rest by this.
"""

import gzip
import json
import shutil
import subprocess
import sys
from pathlib import Path

import surface

from sim.cli.program import app

HERE = Path(__file__).resolve().parent
FILES = HERE / "files"
SMALL = "--runs 4 --turns 20 --jobs 1"
RESULTS = {
    "claude_code": "workday --set policy.preset=claude-code",
    "codex": "workday --set policy.preset=codex --window 272K --set server.window=400K --turns 40",
    "gemini_cli": "by_hand.yaml --set policy.preset=gemini-cli",
    "memory_files": "by_hand.yaml --set base.memory_files=4K",
    "mcp_heavy": "mcp_heavy",
    "opencode": "by_hand.yaml --set policy.preset=opencode",
    "own_preset": "own_preset.yaml",
    "pi": "by_hand.yaml --set policy.preset=pi",
    "traced": "traced.yaml --turns 12",
}
SAME_FIGURES = [
    "run by_hand.yaml --jobs 1",
    "run own_preset.yaml --jobs 1",
    "run traced.yaml --jobs 1 --turns 12",
    f"run calculated_reference.yaml {SMALL}",
    f"run fitted.yaml --set policy.preset=reference {SMALL}",
]
SAME_KEYS = [
    "run by_hand.yaml --jobs 1",
    "calc by_hand.yaml --used 50K --cycle 5",
    "calc traced.yaml",
    "calc --env ENABLE_PROMPT_CACHING_1H=1 --window 200K --base 120K",
    "scenarios",
    f"compare by_hand.yaml own_preset.yaml {SMALL}",
    f"sweep by_hand.yaml --vary window=100K,200K {SMALL}",
    f"sensitivity by_hand.yaml --vary window=100K:200K --vary cache.ttl=5m,1h --samples 8 {SMALL}",
    f"tune by_hand.yaml --vary window=100K,200K --minimize cost_usd --require verbatim_turns>=0 {SMALL}",
    "logs logs",
    "fit logs --splits 2",
    "replay logs",
    "replay logs --vary window=120K,200K",
    "advise logs",
]


def released(command):
    """Return what a command prints, with no path of the machine that ran it."""
    line = [sys.executable, "-m", "sim", *command.split()]
    done = subprocess.run(line, cwd=FILES, stdout=subprocess.PIPE, text=True, check=True)
    return done.stdout.replace(f"{FILES}/", "")


def save(name, entries):
    """Write a mapping as JSON, an entry to a line."""
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
    (HERE / name).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def write_logs_and_trace():
    shutil.rmtree(FILES / "logs", ignore_errors=True)
    released("run workday --runs 6 --turns 12 --jobs 1 --set workload.tokens_per_turn=16K --logs logs")
    for log in list((FILES / "logs").rglob("*.jsonl")):
        log.with_suffix(".jsonl.gz").write_bytes(gzip.compress(log.read_bytes(), mtime=0))
        log.unlink()
    released("logs logs --traces traces")
    min((FILES / "traces").glob("*.csv")).replace(FILES / "trace.csv")
    shutil.rmtree(FILES / "traces")


if __name__ == "__main__":
    write_logs_and_trace()
    released("fit logs --splits 2 --out fitted.yaml")
    released("calc --env ENABLE_PROMPT_CACHING_1H=1 --base 30K --residual 25K --out calculated.yaml")
    released(
        "calc --preset reference --window 150K --base 30K --residual 25K --out calculated_reference.yaml"
    )
    for name, arguments in RESULTS.items():
        save(f"files/result_{name}.json", json.loads(released(f"run {SMALL} {arguments} --json")))
    documents = {each: json.loads(released(f"{each} --json")) for each in {*SAME_FIGURES, *SAME_KEYS}}
    save("figures.json", {each: documents[each]["metrics"] for each in SAME_FIGURES})
    save("keys.json", {each: sorted(set(surface.keys(documents[each]))) for each in SAME_KEYS})
    save("library.json", surface.library())
    save("flags.json", surface.flags(app))
