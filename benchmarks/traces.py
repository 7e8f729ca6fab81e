"""The memory that it takes to read and play a long trace."""

import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import SIM, Ratio, peak_megabytes


def write_trace(path: Path, megabytes: float) -> None:
    """Write turns of ten requests, with sizes and times that vary, until the file has that size."""
    chance, number = random.Random(0), 0
    with path.open("w", encoding="utf-8") as file:
        size = file.write("turn,wait_s,prompt,duration_s,response,tool,result\n")
        while size < megabytes * 1e6:
            prompt, response, result = (chance.randrange(most) for most in (400, 1000, 4000))
            wait, duration = chance.uniform(0, 9), chance.uniform(0, 9)
            if number % 10:
                prompt = 0  # only a turn's first request has one
            size += file.write(
                f"{number // 10 + 1},{wait:.1f},{prompt},{duration:.1f},{response},read,{result}\n"
            )
            number += 1


def ratios() -> Iterator[Ratio]:
    with tempfile.TemporaryDirectory() as folder:
        trace, peaks = Path(folder, "trace.csv"), {}
        for megabytes in (0.01, 25, 87):
            write_trace(trace, megabytes)
            flags = ("--set", f"workload.trace={trace}", "--runs", "1", "--jobs", "1")
            peaks[megabytes] = peak_megabytes([SIM, "run", "heavy_coding", "--engine", "simpy", *flags])
    least = peaks.pop(0.01)
    for megabytes, peak in peaks.items():
        name = f"extra memory for a trace of {megabytes} MB / its size"
        yield Ratio(name, (peak - least) / megabytes, f"{peak:.0f} MB, {least:.0f} MB for a short one")
