"""What a report says of itself, for a reader who has nothing else to go on."""

from collections.abc import Container, Sequence
from pathlib import Path

from sim import text
from sim.scenario.schema import Scenario

MOST_WORKLOADS = 3


def about(scenarios: Sequence[Scenario], varied: Sequence[str] = ()) -> str:
    """Say what work the simulated agent was given, and what was varied."""
    works = list(dict.fromkeys(_work(each, varied) for each in scenarios))
    names = [f'"{each.name}"' for each in scenarios]
    if len(works) == 1:
        said = f"The workload{f' of {names[0]}' * (len(names) == 1)} is {works[0]}."
    elif len(scenarios) <= MOST_WORKLOADS:
        said = " ".join(
            f"The workload of {name} is {_work(each, varied)}."
            for name, each in zip(names, scenarios, strict=True)
        )
    else:
        said = f"The workloads differ; that of {names[0]} is {works[0]}."
    return f"{said} The experiment varies {text.listed(varied)}." if varied else said


def _work(scenario: Scenario, varied: Sequence[str]) -> str:
    fixed: Container[str] = {
        key
        for key in ("turns", "workload.trace", "workload.tokens_per_turn", "team.people", "team.days")
        if not any(f"{key}.".startswith(f"{each}.") or each.startswith(f"{key}.") for each in varied)
    }
    workload, team = scenario.workload, scenario.team
    if "workload.trace" not in fixed:
        said = "sessions of several kinds"
    elif workload.trace:
        said = f"the session in the trace {Path(workload.trace).name}"
    else:
        said = "sessions drawn at random"
        if "turns" in fixed:
            turns = text.plural(round(scenario.turns.average()), "turn")
            said += f", of {'about ' * (not scenario.turns.is_constant)}{turns} each"
        if "workload.tokens_per_turn" in fixed:
            said += f", in which a turn adds about {text.tokens(workload.tokens_per_turn.average())} tokens"
    if team and "team.people" in fixed:
        said += f", run by a team of {team.people:,}"
    elif team:
        said += ", run by a team"
    return f"{said} over {text.plural(team.days, 'day')}" if team and "team.days" in fixed else said
