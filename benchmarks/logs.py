"""Reading real logs and advising on them, beside ccusage and kvleak; and the memory that reading takes.

The logs are those in ../shared/logs/claude-code, or in the folder that SIM_BENCHMARK_LOGS names.
"""

import gzip
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from benchmarks.measure import SIM, Ratio, best_times, command, peak_megabytes

SHARED = Path(__file__).resolve().parents[2] / "shared" / "logs" / "claude-code"
INSTALL = {"ccusage": "npm install --global ccusage@20.0.24", "kvleak": "pipx install kvleak"}
FILES, REQUESTS_A_FILE, TEXT_BYTES = 40, 250, 3000


def not_measured(name: str, why: str, most: float) -> Ratio:
    """Return a ratio that meets no target, so that a run which lacks a peer cannot pass for a whole one."""
    return Ratio(name, math.nan, f"not measured: {why}", most=most)


def unpack(source: Path, folder: Path) -> None:
    for packed in (*source.rglob("*.jsonl"), *source.rglob("*.jsonl.gz")):
        plain = folder / packed.relative_to(source).with_name(packed.name.removesuffix(".gz"))
        plain.parent.mkdir(parents=True, exist_ok=True)
        with (gzip.open if packed.suffix == ".gz" else open)(packed, "rb") as file:
            plain.write_bytes(file.read())


def beside(name: str, logs: Path, peer: str, *words: str, most: float, repeats: int) -> Ratio:
    """The time of `sim NAME` over a peer's. The peer has an empty home, so it can find no logs but these."""
    title, program = f"time of sim {name} / {peer}'s", shutil.which(peer)
    if program is None:
        return not_measured(title, f"{peer} is not on PATH; {INSTALL[peer]}", most)
    ours = command(SIM, name, str(logs))
    ours()  # which compiles what it needs
    with tempfile.TemporaryDirectory() as home:
        env = {"HOME": home, "PATH": os.environ["PATH"], "CLAUDE_CONFIG_DIR": str(logs.parent)}
        own, theirs = best_times(ours, command(program, *words, env=env), repeats=repeats)
    return Ratio(title, own / theirs, f"{own:.2f} s, {theirs:.2f} s", most=most)


def megabytes_with_workers(words: list[str]) -> float:
    """The peak of a command and its workers together, sampled, with the pages that they share counted once."""
    peak = 0.0
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, _megabytes_under(process.pid))
            time.sleep(0.01)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, words)
    return peak


def _megabytes_under(pid: int) -> float:
    with suppress(OSError, IndexError):  # it has just ended
        kilobytes = int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("\nPss:")[1].split()[0])
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return kilobytes * 1024 / 1e6 + sum(_megabytes_under(int(child)) for child in children)
    return 0.0


def reading_megabytes(logs: Path) -> float:
    words = [SIM, "logs", str(logs)]
    # Only Linux has workers. The largest process's exact peak covers a spike between two samples.
    return max(peak_megabytes(words), megabytes_with_workers(words) if sys.platform == "linux" else 0)


def generate(folder: Path, text_bytes: int) -> None:
    """The same requests, whatever the length of their prompts and responses."""
    folder.mkdir()
    text = "x" * (text_bytes // 2)
    for file in range(FILES):
        with (folder / f"{file}.jsonl").open("w") as log:
            for request in range(REQUESTS_A_FILE):
                usage = {"cache_read_input_tokens": 20_000 + 500 * request, "output_tokens": 100}
                response = {"id": f"{file}/{request}", "model": "claude-opus-4-6", "usage": usage}
                for kind, fields in (("user", {}), ("assistant", response)):
                    message = {**fields, "content": [{"type": "text", "text": text}]}
                    record = {"type": kind, "timestamp": "2026-06-01T12:00:00Z", "message": message}
                    print(json.dumps(record), file=log)


def beside_ccusage(logs: Path) -> Ratio:
    return beside("logs", logs, "ccusage", "claude", "session", "--offline", "--json", most=1.25, repeats=7)


def on_real_logs(logs: Path) -> Iterator[Ratio]:
    yield beside_ccusage(logs)
    tune = ("tune", "--path", str(logs), "--since", "2020-01-01", "--no-color")
    yield beside("advise", logs, "kvleak", *tune, most=0.5, repeats=3)
    yield Ratio("megabytes to read the logs, workers included", reading_megabytes(logs), "", most=300)


def ratios() -> Iterator[Ratio]:
    source = Path(os.environ.get("SIM_BENCHMARK_LOGS") or SHARED)
    with tempfile.TemporaryDirectory() as scratch:
        logs = Path(scratch, "projects")  # the name that ccusage looks for
        unpack(source, logs)
        if logs.exists():
            yield from on_real_logs(logs)
        else:
            yield not_measured("real logs", f"{source} has none; name a folder in SIM_BENCHMARK_LOGS", 1)

    with tempfile.TemporaryDirectory() as scratch:
        generate(Path(scratch, "short"), TEXT_BYTES)
        generate(Path(scratch, "long"), 10 * TEXT_BYTES)
        short, long = (reading_megabytes(Path(scratch, name)) for name in ("short", "long"))
    yield Ratio(
        "memory for ten times the text / for once", long / short, f"{long:.0f} MB, {short:.0f} MB", most=1.1
    )
