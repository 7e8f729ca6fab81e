"""A policy function as a user gives it: in a file, with its mistakes, and through each command."""

import json

import pytest

import sim
from tests.commands import cli

EARLY = """import sim

def policy(view, share=0.5):
    if view.opens_turn and view.context >= share * view.window:
        return sim.Action.COMPACT
    return sim.Action.NONE
"""
SHORT = ("heavy_coding_200k", "--runs", "4", "--turns", "12", "--jobs", "1")
KEY = ("--set", "policy.trigger.between_turns=50%")


@pytest.fixture(autouse=True)
def early(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "early.py").write_text(EARLY)


def document(*words):
    return cli(*words, "--json").json()


def test_workers_sweep_its_parameter():
    on_workers = ("--engine", "fast", "--jobs", "2")
    asked = document("sweep", *SHORT, "--policy", "early.py", "--vary", "params.share=0.4,0.6", *on_workers)
    keyed = document("sweep", *SHORT, "--vary", "policy.trigger.between_turns=40%,60%")
    assert [cell["metrics"] for cell in asked["cells"]] == [cell["metrics"] for cell in keyed["cells"]]


def test_one_scenario_is_compared_without_it_and_with():
    without, with_it = (
        each["metrics"] for each in document("compare", *SHORT, "--policy", "early.py")["scenarios"]
    )
    assert without == document("run", *SHORT)["metrics"]
    assert with_it == document("run", *SHORT, *KEY)["metrics"] != without


def test_a_replay_names_it():
    sim.run(sim.load("heavy_coding_200k", runs=2, turns=20)).save_logs("logs")
    asked = document("replay", "logs", "--policy", "early.py")
    assert asked["simulated"] == document("replay", "logs", *KEY)["simulated"] != asked["unchanged"]
    assert asked["policy_function"]["name"] == "early.py"
    assert "early.py" in cli("replay", "logs", "--policy", "early.py").out


def test_a_result_repeats_only_with_it_and_loads_no_code(tmp_path):
    first = document("run", *SHORT, "--policy", "early.py")
    (tmp_path / "result.json").write_text(json.dumps(first))
    assert document("run", "result.json", "--policy", "early.py") == first

    (tmp_path / "early.py").write_text("open('ran', 'w').close()\n" + EARLY)
    (tmp_path / "asks.yaml").write_text("policy: early.py\n")
    refused = cli("run", "result.json")
    assert (refused.status, "--policy" in refused.err) == (2, True)
    assert cli("run", "asks.yaml").status == 2
    assert not (tmp_path / "ran").exists()
    assert "early.py" in cli("run", "result.json", "--policy", "early.py").err


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("    x = 1 // (view.request - 3)", "ZeroDivisionError"),
        ("    view.spare(view.rounds)", "IndexError"),
        ("    view.context = 0", "AttributeError"),
        ("    if view.context >", "SyntaxError"),
    ],
)
def test_an_exception_shows_the_users_line(tmp_path, engine, line, said):
    (tmp_path / "bad.py").write_text(f"import sim\ndef policy(view):\n{line}\n    return sim.Action.NONE\n")
    done = cli("run", *SHORT, "--policy", "bad.py", "--engine", engine)
    assert done.status == 2
    assert f"bad.py:3: {said}" in done.err and line.strip() in done.err and "Traceback" not in done.err


def test_what_cannot_be_compiled_runs_on_simpy(tmp_path):
    (tmp_path / "slow.py").write_text(
        "import statistics\n" + EARLY.replace("view.context", "statistics.mean([view.context])")
    )
    done = cli("run", *SHORT, "--policy", "slow.py", "--engine", "fast", "--json")
    found = json.loads(done.out)
    assert "slow.py" in done.err and "line 5" in done.err
    assert (found["engine"], found["metrics"]) == ("simpy", document("run", *SHORT, *KEY)["metrics"])


def test_the_engine_is_not_compiled_again():
    from sim.engines import compiled

    scenario = sim.load("heavy_coding_200k", runs=2, turns=12)
    sim.run(scenario, engine="fast", jobs=1)
    kernel = compiled._kernel()
    assert sim.run(scenario, engine="fast", jobs=1, policy="early.py").to_dict()["engine"] == "fast"
    assert compiled._kernel() is kernel and len(kernel.signatures) == 1
