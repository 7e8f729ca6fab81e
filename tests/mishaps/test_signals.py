"""Killed workers and Ctrl-C. Children share the command's pipes, so reading to the end shows that none is left."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.logs.making import session, write_log
from tests.pages import shows

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they use Linux's signals and workers")

SECONDS_OF_A_HANG = 40
SWEEP = ("sweep", "light_chat", "--vary", "turns=3,4,30", "--runs", 2)
TEAM = ("team", "light_chat", "--people", 1, "--days", 100, "--runs", 2, "--turns", 3)
ON_WORKERS = ("--engine", "simpy", "--jobs", 2, "--policy", "idea.py", "--json")
DIE_ONCE = "Path('once').exists() and (Path('once').unlink(missing_ok=True), os.kill(os.getpid(), 9))"


def finish(process):
    out, err = process.communicate(timeout=SECONDS_OF_A_HANG)
    assert "Traceback" not in err, err
    return process.returncode, out, err


def write_policy(line):
    Path("idea.py").write_text(
        f"import os, time, sim\nfrom pathlib import Path\ndef policy(view):\n    {line}\n    return sim.Action.NONE\n"
    )


def wait_until(condition):
    end = time.monotonic() + SECONDS_OF_A_HANG
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.005)


@pytest.mark.parametrize("command", [SWEEP, TEAM])
def test_a_killed_workers_runs_are_done_again(start, command):
    write_policy(DIE_ONCE)
    _, undisturbed, _ = finish(start(*command, *ON_WORKERS, "--jobs", 1))
    Path("once").touch()
    status, out, err = finish(start(*command, *ON_WORKERS))
    assert (status, json.loads(out)) == (0, json.loads(undisturbed))
    assert "worker" in err


def test_a_sweep_whose_workers_keep_dying_gives_its_finished_cells(start):
    write_policy("while view.turn > 10: Path('cells.csv').exists() and os.kill(os.getpid(), 9)")
    status, out, err = finish(start(*SWEEP, *ON_WORKERS, "--out", "cells.csv"))
    assert status == 130
    assert [cell["values"]["turns"] for cell in json.loads(out)["cells"]] == [3, 4]
    assert "worker" in err and shows(err, 3)


def test_other_commands_whose_workers_keep_dying_fail(start):
    write_policy("os.kill(os.getpid(), 9)")
    status, out, err = finish(start("compare", *SWEEP[1:], *ON_WORKERS))
    assert (status, out) == (2, "")
    assert "error:" in err and "worker" in err and shows(err, 3)


def on_log_workers(line):
    """Write 20 logs of two requests, and return the code that has workers read them and run a line for each."""
    for number in range(20):
        write_log(Path(f"{number}.jsonl"), *session(str(number), [20_000, 30_000]))
    return f"""
import gc, time
from pathlib import Path
from multiprocessing.connection import Connection
from sim.logs import reading
os.cpu_count, reading.BYTES_WORTH_WORKERS, read = lambda: 2, 0, reading.read_log
def half(pipe, data):
    if Path('once').exists():
        os.write(pipe.fileno(), b'\\0\\1\\0\\0half')
        {DIE_ONCE}
    whole(pipe, data)
whole = Connection._send_bytes
def read_log(path):
    {line}
    return read(path)
reading.read_log = read_log
"""


@pytest.mark.parametrize(
    "death",
    [DIE_ONCE, DIE_ONCE.replace("9", "15"), "Connection._send_bytes = half"],
    ids=["kill", "term", "sending"],
)
def test_a_killed_workers_logs_are_read_again(start, death):
    first = on_log_workers(death)
    Path("once").touch()
    status, out, err = finish(start("logs", ".", "--json", first=first))
    assert (status, json.loads(out)["totals"]["requests"]) == (0, 40)
    assert "worker" in err


@pytest.mark.parametrize("reads_logs", [False, True])
@pytest.mark.parametrize(
    ("send", "number", "status"),
    [
        ("kill", "SIGKILL", -9),
        ("kill", "SIGTERM", 130),
        ("killpg", "SIGTERM", 130),
        ("killpg", "SIGINT", 130),
    ],
)
def test_busy_workers_end_with_the_command(start, reads_logs, send, number, status):
    busy = f"Path('busy').touch(); time.sleep({2 * SECONDS_OF_A_HANG})"
    write_policy(busy)
    process = start("logs", ".", first=on_log_workers(busy)) if reads_logs else start(*SWEEP, *ON_WORKERS)
    wait_until(Path("busy").exists)
    getattr(os, send)(process.pid, getattr(signal, number))
    assert finish(process)[0] == status


def test_sigterm_keeps_a_sweeps_finished_cells(start):
    write_policy("view.turn > 10 and os.kill(os.getpid(), 15)")
    status, out, _ = finish(start(*SWEEP, *ON_WORKERS, "--jobs", 1))
    assert (status, len(json.loads(out)["cells"])) == (130, 2)


def test_ctrl_c_while_workers_start(start):
    write_policy(f"time.sleep({2 * SECONDS_OF_A_HANG})")
    process = start(*SWEEP, *ON_WORKERS)
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    wait_until(lambda: len(children.read_text().split()) > 3)  # two of them only track resources
    os.killpg(process.pid, signal.SIGINT)
    assert finish(process)[0] == 130


@pytest.mark.parametrize("module", ["typer", "sim.flags.options", "numpy"])
def test_ctrl_c_during_an_import(start, module):
    first = f"sys.addaudithook(lambda event, of: event == 'import' and of[0] == {module!r} and signal.raise_signal(2))"
    assert finish(start("run", "light_chat", first=first)) == (130, "", "")


@pytest.mark.parametrize(
    "line",
    [
        "import ctypes; ctypes.CFUNCTYPE(None)(lambda: os.kill(os.getpid(), 2))(); time.sleep(300)",
        "try: os.kill(os.getpid(), 2); time.sleep(300)\n    except KeyboardInterrupt: raise ImportError from None",
    ],
    ids=["dropped in a callback from C", "turned into another error"],
)
def test_ctrl_c_that_a_library_hides(start, line):
    first = f"import sim, time\ndef hide(*_, **__):\n    {line}\nsim.run = hide"
    assert finish(start("run", "light_chat", first=first)) == (130, "", "")


def test_a_program_that_used_workers_ends_in_silence():
    # What a library module holds is collected last of all.
    code = (
        "import multiprocessing\nfrom sim.runner import workers\nmultiprocessing.held = workers\n"
        "print(*workers.on_cores(abs, [(-1,), (-2,)], 2))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("1 2\n", "")
