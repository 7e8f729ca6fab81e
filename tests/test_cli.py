"""The command line as scripts and people see it."""

import csv
import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import sim
from sim import files
from tests.commands import cli

SMALL = ("run", "heavy_coding", "--runs", 2, "--turns", 5)
COMPACTING = ("run", "heavy_coding_200k", "--runs", 2, "--turns", 15)
METRICS = """
    first_compaction_turns cycle_turns residual_tokens peak_context final_context requests microcompactions
    compactions memory_compactions summary_compactions manual_compactions reactive_compactions failed_compactions
    breaker_trips summary_retries stall_rate overflow_rate verbatim_turns verbatim_tokens summary_depth lost_tokens
    cleared_tokens cut_tokens beyond_effective input_tokens cache_write_tokens cache_read_tokens output_tokens
    cost_usd compaction_wait_s elapsed_s
"""


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def names_here():
    return sorted(path.name for path in Path().iterdir())


def test_the_json_of_run():
    found = cli(*SMALL, "--seed", 7, "--engine", "simpy", "--json").json()
    assert (found["engine"], found["runs"], found["seed"]) == ("simpy", 2, 7)
    lines = {"effective": 980_000, "warning": 960_000, "auto_compact": 967_000, "blocking": 977_000}
    assert found["thresholds"] == lines
    assert found["formula"]["first_compaction_turns"] == pytest.approx((967 - 19) / 20)
    assert found["formula"]["cycle_turns"] == pytest.approx(45.4, abs=0.5)
    assert found["outcomes"] == {"completed": 1, "blocked": 0, "too_long": 0, "thrashing": 0}
    for name in METRICS.split():
        assert found["metrics"][name].keys() >= {"mean", "low", "high", "p5", "p50", "p95"}
    assert found["metrics"]["cycle_turns"]["mean"] is None  # five turns never compact


def test_one_run_that_stalls_at_once_is_still_json():
    assert cli(*SMALL, "--runs", 1, "--window", "10K", "--json").json()["outcomes"]["blocked"] == 1


def test_saved_json_runs_again_to_the_same_result():
    first = cli(*COMPACTING, "--seed", 3, "--json")
    Path("saved.json").write_text(first.out)
    assert cli("run", "saved.json", "--json").json() == first.json()
    assert cli("run", "saved.json", "--seed", 4, "--json").json()["metrics"] != first.json()["metrics"]


def test_the_json_of_calc():
    found = cli("calc", "--json").json()
    assert (found["thresholds"]["auto_compact"], found["base"], found["free_tokens"]) == (167e3, 19e3, 148e3)
    assert (found["first_compaction_turns"], found["cycle_turns"]) == (7.4, 5.4)
    found = cli(
        "calc", "--window", "100K", "--base", "7K", "--per-turn", "10K", "--residual", "20K", "--json"
    ).json()
    assert (found["first_compaction_turns"], found["cycle_turns"]) == (6, 4)
    assert cli("calc", "--base", "190K", "--json").json()["cycle_turns"] is None


def test_a_printed_scenario_is_one_to_start_from():
    assert "workday" in cli("scenarios").out
    Path("workday.yaml").write_text(cli("scenarios", "workday").out, encoding="utf-8")
    assert sim.load("workday.yaml") == sim.load("workday")


READERS = {
    "csv": lambda text: list(csv.DictReader(text.splitlines())),
    "tsv": lambda text: list(csv.DictReader(text.splitlines(), delimiter="\t")),
    "json": json.loads,
    "jsonl": lambda text: [json.loads(line) for line in text.splitlines()],
}


@pytest.mark.parametrize("suffix", READERS)
def test_out_has_a_row_for_each_run(suffix):
    path = Path(f"mes résultats.{suffix}")
    metrics = cli(*SMALL, "--json", "--out", path).json()["metrics"]
    text = path.read_text()
    first, second = (float(row["cost_usd"]) for row in READERS[suffix](text))
    assert (first + second) / 2 == pytest.approx(metrics["cost_usd"]["mean"])
    assert "nan" not in text.lower()
    assert names_here() == [path.name]


def test_events_are_the_first_runs():
    assert cli(*COMPACTING, "--out", "runs.json", "--events", "events.json").status == 0
    runs, events = (json.loads(Path(name).read_text()) for name in ("runs.json", "events.json"))
    assert sum(event["event"] == "request" for event in events) == runs[0]["requests"]


@pytest.mark.parametrize(("name", "start"), [("a.png", b"\x89PNG"), ("a.PDF", b"%PDF")])
def test_plot_writes_the_format_of_its_suffix(name, start):
    assert cli(*COMPACTING, "--plot", name).status == 0
    assert Path(name).read_bytes().startswith(start)


def test_a_name_stays_text_in_the_terminal_and_in_an_svg():
    name = "<script> [bold]x[/red] $x^$"
    status, out, _ = cli(*SMALL, "--set", f"name='{name}'", "--plot", "a.svg")
    assert status == 0
    assert name in out
    parser = ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_comments=True))
    elements = list(ElementTree.parse("a.svg", parser).iter())
    # Matplotlib draws an escaped dollar as a plain one, but keeps the escape in the SVG's comment.
    assert any("[bold]x[/red] $x^$" in (element.text or "").replace("\\$", "$") for element in elements)
    assert not any(str(element.tag).endswith("script") for element in elements)


def test_a_mistake_is_quoted_as_text():
    err = cli(*SMALL, "--set", "[bold]\x1b[2J=1").err
    assert "[bold]" in err
    assert "\x1b" not in err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--out", "gone/a.csv"], "gone/a.csv: cannot be written"),
        (["--events", "folder.csv"], "it is a folder"),
        (["--out", "loop.csv"], "loop.csv: cannot be written"),
        (["--plot", "a.bmp"], ".png, .svg, .pdf"),
        (["--out", "a.csv", "--events", "./a.csv"], "the same file"),
        (["--set", "workload.trace=trace.csv", "--out", "trace.csv"], "is an input"),
    ],
)
def test_a_bad_output_is_reported_before_the_run(monkeypatch, flags, message):
    Path("folder.csv").mkdir()
    Path("loop.csv").symlink_to("loop.csv")
    Path("trace.csv").touch()
    monkeypatch.setattr(sim, "run", lambda *_, **__: pytest.fail("the run began"))
    status, out, err = cli(*SMALL, *flags)
    assert (status, out) == (2, "")
    assert message in err
    assert names_here() == ["folder.csv", "loop.csv", "trace.csv"]


@pytest.mark.parametrize(
    ("fault", "seen"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(28, "No space left"), sim.InputError)],
)
def test_a_file_is_written_whole_or_not_at_all(fault, seen):
    Path("a.csv").write_text("old")
    with pytest.raises(seen), files.replacing("a.csv") as draft:
        draft.write_text("half of the n")
        raise fault
    assert (names_here(), Path("a.csv").read_text()) == (["a.csv"], "old")


def test_writing_again_keeps_a_files_links_and_mode():
    target = Path("a.csv")
    target.touch(0o600)
    Path("link.csv").symlink_to(target)
    files.write_text("link.csv", "new")
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["--version"], 0),
        (["run"], 2),
        (["walk"], 2),
        (["scenarios", "nope"], 2),
        (["calc", "--residual", "-1"], 2),
        ([*SMALL, "--engine", "steam"], 2),
        ([*SMALL, "--jobs", 0], 2),
    ],
)
def test_exit_status(arguments, status):
    assert cli(*arguments).status == status


@pytest.mark.parametrize(
    "arguments",
    [["--help"], ["calc"], ["calc", "heavy_coding", "--json"], ["calc", "--used=90K", "--away=1h"]],
)
def test_quick_commands_import_no_heavy_library(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "sim", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "scipy", "matplotlib", "simpy", "numba", "genai_prices"}


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_closed_pipe_loses_no_file(flags, tmp_path):
    command = [sys.executable, "-m", "sim", "run", "light_chat", "--runs", "1", "--out", tmp_path / "a.csv"]
    with subprocess.Popen([*command, *flags], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdout.close()
    assert (process.returncode, (tmp_path / "a.csv").exists()) == (0, True)


def test_a_preset_is_not_taken_for_a_missing_file():
    assert "--set policy.preset=codex" in cli("run", "codex").err
