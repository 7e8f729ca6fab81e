"""A mechanism is one file: `sliding_window.py`, put into a copy of the package, works with no other change."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sim
from tests.support import REPLY, SMALL, rounds, write_trace

EXAMPLE = Path(__file__).with_name("sliding_window.py")

PLAY = """
import json, sys
import sim
scenario, trace = json.loads(sys.argv[1]), sys.argv[2]
on = sim.load(scenario, {"workload.trace": trace, "policy.sliding_window.rounds": 2})
run = sim.run(on, engine="simpy", jobs=1)
events = run.events()
print(json.dumps({
    "sent": events.context[events.event == "request"].tolist(),
    "slid_before": events.request[events.event == "slide"].tolist(),
    "metrics": {name: run.metrics[name].mean for name in ("slides", "lost_tokens")},
    "saved": run.to_dict()["scenario"]["policy"]["sliding_window"],
    "default": sim.load().to_dict()["policy"]["sliding_window"],
    "turned_on": sim.load(None, {"policy.sliding_window": "on"}).policy.sliding_window.rounds,
    "reference": sim.scenarios().text("reference"),
}))
"""


@pytest.fixture
def copy(tmp_path):
    package = Path(sim.__file__).parent
    shutil.copytree(package, tmp_path / "sim", ignore=shutil.ignore_patterns("*.nbi", "*.nbc", EXAMPLE.name))
    return tmp_path


def python_in(folder, code, *arguments):
    environment = {**os.environ, "PYTHONPATH": str(folder)}
    command = [sys.executable, "-c", code, *arguments]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_one_file_brings_its_keys_rule_event_and_metric(copy):
    shutil.copy(EXAMPLE, copy / "sim" / "mechanisms")
    trace = write_trace(copy / "trace.csv", [*rounds(200, 300, 400, 500), REPLY])
    played = json.loads(python_in(copy, PLAY, json.dumps(SMALL), trace))
    # Above the base of 1,000, the fourth request has lost the round of 200, and the fifth that of 300.
    assert played["sent"] == [1000, 1200, 1500, 1700, 1900]
    assert played["slid_before"] == [4, 5]
    assert played["metrics"] == {"slides": 2, "lost_tokens": 500}
    assert (played["default"], played["turned_on"], played["saved"]) == ("off", 20, {"rounds": 2})
    assert ["sliding_window:", "off", "#", "ours"] in map(str.split, played["reference"].splitlines())


def test_a_new_or_changed_file_is_compiled_again(copy):
    def checksum():
        return python_in(copy, "from sim.engines import disk_cache; print(disk_cache.checksum())")

    checksums = {checksum()}
    added = Path(shutil.copy(EXAMPLE, copy / "sim" / "mechanisms"))
    checksums.add(checksum())
    added.write_text(added.read_text().replace("slides += 1", "slides += 20"))
    checksums.add(checksum())
    assert len(checksums) == 3


def test_the_mechanisms_load_nothing_heavy():
    code = "import sys, sim.mechanisms.registry; print(*sys.modules)"
    loaded = python_in(Path(sim.__file__).parents[1], code).split()
    assert "sim.mechanisms.snip" in loaded
    assert {"numpy", "numba"}.isdisjoint(loaded)
