"""One entry in the table of metrics is all that a new metric needs."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from pytest import approx

import sim
from sim.runner import metric_table
from sim.runner.metric_table import PERIOD, SESSION, Definition, Share
from tests.logs.making import session, write_log
from tests.support import REPLY, SMALL, rounds, write_trace

# The table is read as modules are imported, so the entry is added in a process of its own.
WITH_AN_ENTRY = """
import json, sys
from sim.runner import metric_table as table
table.TABLE += (table.Definition("pages", "Pages written", "count", lambda s: s["bill"]["output_tokens"] / 50),)
import sim
keys, logs = json.loads(sys.argv[1]), sys.argv[2]
team = keys | {"team": {"people": 3, "days": 1, "sessions_per_day": 1, "start": 0}}
here = {"engine": "simpy", "jobs": 1}
results = {
    "run": sim.run(keys, **here),
    "team": sim.team(team, **here),
    "sweep": sim.sweep(keys, "base=1000,1100", metrics=["pages"], **here),
    "sweep of teams": sim.sweep(team, "team.people=1,2", metrics=["pages"], **here),
    "replay": sim.replay(logs, engine="simpy"),
}
shown = {name: [it.to_dict(), it.to_frame()["pages"].tolist(), it.explain()] for name, it in results.items()}
print(json.dumps(shown))
"""


def test_a_new_entry_shows_in_every_result(tmp_path):
    # Three responses of 100 tokens are six pages.
    keys = SMALL | {
        "runs": 2,
        "workload": {"trace": str(write_trace(tmp_path / "t.csv", [*rounds(300, 300), REPLY]))},
    }
    write_log(tmp_path / "logs/one.jsonl", *session("one", [20_000, 30_000]))
    done = subprocess.run(
        [sys.executable, "-c", WITH_AN_ENTRY, json.dumps(keys), tmp_path / "logs"],
        cwd=Path(sim.__file__).parents[1],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    results = json.loads(done.stdout)
    columns = {name: column for name, (_, column, _) in results.items()}
    (replayed,) = columns.pop("replay")
    assert columns == {"run": [6, 6], "team": [18, 18], "sweep": [6, 6], "sweep of teams": [6, 12]}
    documents = {name: document for name, (document, _, _) in results.items()}
    assert [documents[name]["metrics"]["pages"]["mean"] for name in ("run", "team")] == [6, 18]
    assert documents["replay"]["outcome"]["pages"] == approx(replayed)
    assert replayed > 0
    assert [name for name, (_, _, page) in results.items() if "pages written" not in page.lower()] == []


@pytest.mark.parametrize(
    "keys",
    [
        {"unit": "rate", "of_states": len},
        {"unit": "share", "share": Share("stalls", "sessions")},
        {"unit": "tokens", "of_states": len, "is_largest": True},
        {"unit": "tokens", "of_states": len, "is_a_request": True},
        {"unit": "count", "of_server": len},
    ],
)
def test_an_entry_is_refused_for_runs_on_which_it_would_mean_nothing(keys):
    with pytest.raises(ValueError, match="new_metric"):
        Definition("new_metric", "New", **keys)


def test_a_name_has_one_meaning_for_a_kind_of_run(monkeypatch):
    again = Definition("cost_usd", "Cost", "usd", len, runs=SESSION)
    monkeypatch.setattr(metric_table, "TABLE", (*metric_table.TABLE, again))
    assert "cost_usd" in metric_table.metrics_of(PERIOD)
    with pytest.raises(ValueError, match="cost_usd"):
        metric_table.metrics_of(SESSION)
