"""Files saved with release 0.1.0 still open, and programs written against it still work.

`record.py` wrote the expected values with that release. Never write them again with later code.
"""

import importlib
import inspect
import json
import pkgutil
from pathlib import Path

import pytest
from typer.main import get_command

import sim
from sim.cli.program import app
from tests.commands import cli
from tests.release import surface

HERE = Path(__file__).parent
FILES = HERE / "files"


def recorded(name):
    return json.loads((HERE / name).read_text())


@pytest.fixture(autouse=True)
def among_the_files(monkeypatch):
    monkeypatch.chdir(FILES)


def assert_holds(now, then):
    """Later code may add keys, but must give the same value for each that there was."""
    found, expected = dict(surface.leaves(now)), dict(surface.leaves(then))
    assert {path: found.get(path, "missing") for path in expected} == {
        path: pytest.approx(value, rel=1e-9) if isinstance(value, float) else value
        for path, value in expected.items()
    }


@pytest.mark.parametrize("name", sorted(path.name for path in FILES.glob("result_*.json")))
def test_a_saved_result_repeats(name, engine):
    saved, again = (
        recorded(f"files/{name}"),
        cli("run", name, "--engine", engine, "--jobs", 1, "--json").json(),
    )
    if name == "result_own_preset.json":
        # A correction: none of its 4 runs waited, and the release gave an interval of 0 to 0, though others do.
        saved["metrics"]["compaction_wait_s"]["high"] = 60 * (1 - 0.025 ** (1 / 4))
    assert_holds(again["metrics"], saved["metrics"])


@pytest.mark.parametrize("command", recorded("figures.json"))
def test_a_scenario_gives_the_same_figures(command):
    assert_holds(cli(*command.split(), "--json").json()["metrics"], recorded("figures.json")[command])


@pytest.mark.parametrize("name", ["calculated.yaml", "fitted.yaml"])
def test_a_scenario_on_a_preset_that_follows_its_harness_still_runs(name):
    """Its figures may move, as the preset is corrected by measurement."""
    found = cli("run", name, "--runs", 2, "--turns", 30, "--jobs", 1, "--json").json()
    assert found["scenario"]["policy"]["preset"] == "claude-code"
    assert found["metrics"]["compactions"]["mean"] > 0


@pytest.mark.parametrize("command", recorded("keys.json"))
def test_no_json_key_is_gone(command):
    found = set(surface.keys(cli(*command.split(), "--json").json()))
    # What is inside advice's `settings` is a harness's keys, and not ours.
    promised = [key for key in recorded("keys.json")[command] if "/settings/env" not in key]
    assert [key for key in promised if key not in found] == []


def test_no_command_or_flag_is_gone():
    now, then = surface.flags(get_command(app)), recorded("flags.json")
    assert {name: [flag for flag in then[name] if flag in now[name]] for name in then if name in now} == then


def test_no_public_name_is_gone():
    assert recorded("library.json").keys() - surface.library().keys() == set()


def test_every_call_that_worked_still_does():
    """Parameters keep their names, places and defaults, and a new one is optional."""
    now = surface.library()
    for name, then in recorded("library.json").items():
        if then is None:
            assert now[name] is None, name
            continue
        by_place = [each for each in then if "POSITIONAL" in each[1]]
        assert now[name][: len(by_place)] == by_place, name
        assert [each for each in then if each not in now[name]] == [], name
        added = [each for each in now[name] if each not in then and not each[1].startswith("VAR_")]
        assert [each for each in added if each[2] == "required"] == [], name


def test_no_folder_hides_the_function_of_its_name():
    for module in pkgutil.iter_modules(sim.__path__):
        importlib.import_module(f"sim.{module.name}")
    assert [name for name in sim.__all__ if inspect.ismodule(getattr(sim, name))] == []
