"""Closed streams and full disks."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they use Linux's devices and limits")

RUN = ("run", "light_chat", "--runs", 1, "--out", "a.csv", "--events", "b.csv")


def written():
    return sorted(path.name for path in Path().iterdir())


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_closed_pipe_for_both_streams_loses_no_file(start, flags):
    process = start(*RUN, *flags, stderr=subprocess.STDOUT)
    process.stdout.close()
    assert (process.wait(), written()) == (0, ["a.csv", "b.csv"])


@pytest.mark.parametrize(
    ("arguments", "files"), [(RUN, ["a.csv", "b.csv"]), (["--help"], []), (["--version"], [])]
)
def test_a_full_standard_output_is_an_error_that_loses_no_file(start, arguments, files):
    with Path("/dev/full").open("w") as full:
        process = start(*arguments, stdout=full)
    _, err = process.communicate()
    assert (process.returncode, written()) == (2, files)
    assert "standard output" in err and err.endswith("No space left on device\n")


def test_a_full_standard_error_loses_only_the_notes(start):
    with Path("/dev/full").open("w") as full:
        process = start(*RUN, stderr=full)
    out, _ = process.communicate()
    assert (process.returncode, written(), "Light chat" in out) == (0, ["a.csv", "b.csv"], True)


def test_workers_run_with_every_stream_closed(start):
    sweep = ("sweep", "light_chat", "--vary", "turns=3,4", "--runs", 2, "--engine", "simpy", "--jobs", 2)
    process = start(*sweep, "--out", "a.csv", preexec_fn=lambda: os.closerange(0, 3))
    process.communicate()
    assert (process.returncode, len(Path("a.csv").read_text().splitlines())) == (0, 3)


def test_a_closed_standard_input_is_an_empty_paste(start):
    process = start("calc", "--context", "-", preexec_fn=lambda: os.close(0))
    _, err = process.communicate()
    assert (process.returncode, err.startswith("error: standard input")) == (2, True)


def limit_files(size):
    return f"import resource; sys.dont_write_bytecode = True; resource.setrlimit(resource.RLIMIT_FSIZE, ({size},) * 2)"


def test_a_file_that_does_not_fit_loses_no_other(start):
    process = start(*RUN, "--runs", 100, "--turns", 1, first=limit_files(5000))
    _, err = process.communicate()
    assert (process.returncode, written()) == (2, ["b.csv"])
    assert "a.csv" in err and err.endswith("File too large\n")


def test_a_sweep_whose_table_does_not_fit_still_prints_its_cells(start):
    sweep = ("sweep", "light_chat", "--vary", "turns=3,4", "--runs", 2, "--engine", "simpy")
    process = start(*sweep, "--out", "a.csv", "--json", first=limit_files(100))
    out, _ = process.communicate()
    assert (process.returncode, written(), '"complete": true' in out) == (2, [], True)
