"""The recorded observations: where each real harness drew its lines under some settings."""

import json
from pathlib import Path
from typing import Any

from sim.capacity.setup import Evidence
from sim.commands.probe.measuring import LINES, agrees, predicted_lines, setup_of
from sim.harnesses.facts import version_in
from sim.harnesses.harness import Harness
from sim.harnesses.probing.ladder import Line
from sim.harnesses.settings_file import SettingsFile

FOLDER = Path(__file__).parent / "observations"
Observation = dict[str, Any]
"""`version`, `settings` (a list of files), `env` and `model`; once probed, `sent_model` and the range of each line."""


def read(preset: str) -> list[Observation]:
    """Return a harness's observations."""
    return list(map(json.loads, (FOLDER / f"{preset}.jsonl").read_text(encoding="utf-8").splitlines()))


def write(preset: str, observations: list[Observation]) -> None:
    """Replace a harness's observations."""
    (FOLDER / f"{preset}.jsonl").write_text(
        "".join(f"{json.dumps(observation)}\n" for observation in observations), encoding="utf-8"
    )


def evidence_in(harness: Harness, files: list[dict[str, Any]], variables: dict[str, str]) -> Evidence:
    """Return settings as if they had been read from the harness's own files."""
    return Evidence([SettingsFile(Path(harness.facts["paths"][0]), file) for file in files], variables)


def misses(newest: Harness, observation: Observation) -> list[str]:
    """Return each way in which the calculator differs from an observation."""
    harness, model = type(newest)(version_in(observation["version"])), observation.get("model")
    evidence = evidence_in(harness, observation.get("settings", []), observation.get("env", {}))
    predicted = predicted_lines(setup_of(harness, evidence, [("model", model)] if model else []).scenario)
    differences = []
    for name in LINES:
        measured = Line(*observation[name]) if observation[name] else None
        if not agrees(measured, predicted[name]):
            differences.append(f"{name} is {observation[name]}, and we predict {predicted[name]}")
    return differences
