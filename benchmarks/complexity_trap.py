"""Predicting each arm of The Complexity Trap from its unmanaged arm, with and without rework.

That study ran the same tasks with no management of the context, with old results masked, and with summaries. Its two
tables are read from ../shared/logs/more/complexity-trap, or from the folder that SIM_BENCHMARK_COMPLEXITY_TRAP names.
They are in auxiliary-data/ of github.com/Recursive-Safeguarding/the-complexity-trap, a fork of the study's own.
"""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import sim
from benchmarks.logs import SHARED, not_measured
from benchmarks.measure import Ratio
from sim.engines.chance import Chance
from sim.engines.choice import engine_named
from sim.model import events
from sim.model.tools import READ
from sim.runner.cell import policies_of
from sim.scenario.workload import USUAL_REWORK
from sim.workload.sampling import Streams
from sim.workload.table import RequestTable, end_to_end, make_table

FOLDER = SHARED.parent / "more" / "complexity-trap"
AGENTS = {"sweagent": "SWE-agent", "openhands": "OpenHands"}
BASES = {"sweagent": 2100, "openhands": 7000}
"""Assumed, from the smallest prompts."""
SUMMARY = 500
"""Assumed."""
MOST_REQUESTS = 250
"""The study stopped a task here."""
FEWEST_TASKS = 400
"""Its trials on 50 tasks are too noisy to test anything."""
MODELS = {
    "flash_thinking": "Flash with thinking",
    "flash": "Flash",
    "Coder": "Qwen3-Coder",
    "32B_thinking": "Qwen3-32B with thinking",
    "32b": "Qwen3-32B",
}
"""By the first of these that an experiment's name holds."""


class Arm(NamedTuple):
    """A policy's tasks, and the same tasks with no management, each as rows of the study's table."""

    agent: str
    model: str
    kept: int
    summarised: int
    """The rounds that a summary takes in, or 0 if results are masked."""
    managed: pd.DataFrame
    unmanaged: pd.DataFrame

    @property
    def label(self) -> str:
        policy = "summary" if self.summarised else f"masking to {self.kept}"
        return f"{AGENTS[self.agent]}, {self.model} | {policy}"


class Totals(NamedTuple):
    """The agent's own requests and the tokens of their prompts, without the calls for summaries."""

    requests: int
    tokens: int


def totals_of(tasks: pd.DataFrame) -> Totals:
    return Totals(int(tasks.turn_count.sum()), int((tasks.turn_count * tasks.mean_prompt_tokens).sum()))


def arms_in(file: Path, agent: str) -> Iterator[Arm]:
    """Yield an agent's arms, each with the tasks that both it and its unmanaged arm made a request for."""
    table = pd.read_csv(file).query("turn_count > 0 and mean_prompt_tokens > 0")
    experiments = {
        str(name): tasks.set_index("instance_id")
        for name, tasks in table.groupby("experiment")
        if len(tasks) >= FEWEST_TASKS
    }
    unmanaged = {_model_of(name): tasks for name, tasks in experiments.items() if "raw" in name}
    for name, tasks in experiments.items():
        if "raw" in name:
            continue
        model = _model_of(name)
        kept, summarised = re.search(r"M_(\d+)", name), re.search(r"summar.*N_(\d+)", name)
        both = tasks.index.intersection(unmanaged[model].index)
        yield Arm(
            agent,
            model,
            int(kept[1]) if kept else 10,  # the study's default, which one name leaves out
            int(summarised[1]) if summarised else 0,
            tasks.loc[both],
            unmanaged[model].loc[both],
        )


def _model_of(experiment: str) -> str:
    return next(model for part, model in MODELS.items() if part in experiment)


def trace_of(requests: int, mean_prompt: int, mean_response: int, base: int) -> RequestTable:
    """Return a task that grows evenly from the base, so that its mean prompt is the one recorded."""
    step = max(0, round(2 * (mean_prompt - base) / max(1, requests - 1)))
    response, zeros = min(step, mean_response), np.zeros(requests, np.int64)
    return make_table(
        np.zeros(1, np.int64),
        wait=zeros,
        prompt=zeros,
        duration=zeros,
        response=zeros + response,
        tool=zeros + READ,
        result=zeros + step - response,
    )


def policy_of(arm: Arm) -> dict[str, Any]:
    if not arm.summarised:
        return {"preset": "none", "microcompact": {"above": 0, "keep": arm.kept}}
    return {
        "preset": "none",
        "auto_compact": True,
        "trigger": {"rounds": arm.summarised + arm.kept},
        "summary": {"tokens": SUMMARY, "keep_rounds": arm.kept},
    }


def predict(arm: Arm, rework: int) -> Totals:
    """Play the unmanaged tasks under an arm's policy. Nothing that the arm itself measured is used."""
    base = BASES[arm.agent]
    scenario = sim.load(
        {"window": "10M", "base": base, "workload": {"rework": rework}, "policy": policy_of(arm)}
    )
    sizes = arm.unmanaged[["turn_count", "mean_prompt_tokens", "mean_completion_tokens"]].to_numpy(np.int64)
    sessions = end_to_end([trace_of(*task, base) for task in sizes.tolist()])
    script = Chance.of(scenario).script(Streams(0, 0), len(sizes), sessions)
    notes: list[events.Note] = []
    engine_named("fast")([policies_of(scenario)], script, notes)
    prompts: list[int] = []
    task: list[int] = []
    for note in notes:
        if note.kind == events.REQUEST:
            task.append(events.Event.of(note).context)
        elif note.kind == events.END:
            prompts += task[:MOST_REQUESTS]
            task = []
    return Totals(len(prompts), sum(prompts))


def rework_in(arms: Sequence[Arm]) -> int:
    """Fit rework to some arms with summaries: their extra requests, for each summary that they made."""
    extra = sum(totals_of(arm.managed).requests - totals_of(arm.unmanaged).requests for arm in arms)
    return max(0, round(extra / sum(arm.managed.summary_count.sum() for arm in arms)))


def ratios() -> Iterator[Ratio]:
    folder = Path(os.environ.get("SIM_BENCHMARK_COMPLEXITY_TRAP") or FOLDER)
    files = {agent: next(folder.glob(f"*{agent}.csv*"), None) for agent in AGENTS}
    arms = [arm for agent, file in files.items() if file for arm in arms_in(file, agent)]
    if not all(files.values()):
        why = f"{folder} lacks its tables; name a folder in SIM_BENCHMARK_COMPLEXITY_TRAP"
        yield not_measured("The Complexity Trap", why, 1)
        return
    errors: dict[str, list[float]] = {}
    print(
        f"| agent and model | arm | real change in requests | real saving | no rework | {USUAL_REWORK} | held out |"
    )
    for arm in arms:
        real, before = totals_of(arm.managed), totals_of(arm.unmanaged)
        cases = {"masking": 0}
        if arm.summarised:
            held_out = rework_in([fitted for fitted in arms if fitted.summarised and fitted is not arm])
            cases = {
                "summaries, no rework": 0,
                f"summaries, rework of {USUAL_REWORK}": USUAL_REWORK,
                "summaries, rework fitted to the other arms": held_out,
            }
        cells = [f"{real.requests / before.requests - 1:+.0%}", f"{1 - real.tokens / before.tokens:.0%}"]
        for case, rework in cases.items():
            ours = predict(arm, rework)
            error = ours.tokens / real.tokens - 1
            errors.setdefault(case, []).append(error)
            more = f"; {rework}: {ours.requests / before.requests - 1:+.0%} requests" if rework else ""
            cells.append(f"{error:+.0%} (saves {1 - ours.tokens / before.tokens:.0%}{more})")
        print(f"| {arm.label} | {' | '.join(cells)} |", flush=True)
    for case, signed in errors.items():
        detail = f"{len(signed)} arms, from {min(signed):+.0%} to {max(signed):+.0%}"
        yield Ratio(f"median error in tokens: {case}", median(map(abs, signed)), detail)
