"""Phrases that the pages of experiments share, whether a run is a session or a team's period."""

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence

from sim import text
from sim.experiments.space import Space
from sim.experiments.subject import ALL_METRICS
from sim.phrases.runs import change, describe
from sim.results.checks.failure import Failure
from sim.results.checks.work import DISCARDS, LABELS
from sim.results.statistics import Estimate, is_clear
from sim.scenario.schema import Scenario

WIDEST_HEADING = 13


def describe_experiment(space: Space) -> str:
    """Return the title of an experiment's page. If a run is a team's period, it gives the team's size."""
    scenario, team, varied = space.scenario, space.scenario.team, space.keys
    if team is None:
        return describe(scenario, varied)
    parts = {
        "team.people": "1 person" if team.people == 1 else f"{team.people:,} people",
        "team.days": text.plural(team.days, "day"),
        "runs": text.plural(scenario.runs, "run"),
    }
    kept = (part for key, part in parts.items() if key not in varied)
    return " · ".join([describe(scenario, {*varied, "turns"}), *kept])


def quoted(name: str) -> str:
    """Name a metric in a sentence, by the label that it has in tables."""
    return "the cost" if name == "cost_usd" else f'"{ALL_METRICS[name].label}"'


def capital(sentence: str) -> str:
    """Begin a sentence with a capital letter, and leave the rest as it is."""
    return sentence[0].upper() + sentence[1:]


def heading(name: str, width: int = WIDEST_HEADING) -> str:
    """Return a metric's label on short lines, to keep a table narrow."""
    return textwrap.fill(ALL_METRICS[name].label, width)


def change_or_chance(difference: Estimate, unit: str) -> str:
    """Format a difference, with a ~ if it may be only chance."""
    said = change(difference, unit)
    return said if is_clear(difference) or said in ("same", "–") else f"~ {said}"


def stacked(figure: str) -> str:
    """Put an interval under its mean, to keep a table narrow."""
    return re.sub(r" (?=[±(])", "\n", figure)


def describe_period(scenario: Scenario) -> list[str]:
    """Return a note on what a period is if the scenario has a team, or else no note."""
    if not scenario.team:
        return []
    return ["A period is one run of the whole team through all of its working days."]


def how_to_allow(failures: Iterable[Failure]) -> list[str]:
    """Return a note on how to let a setting win that throws far more away, if one was left out for that."""
    if not any(failure.check == DISCARDS for failure in failures):
        return []
    return [
        "The simulated agent never misses what is cut, cleared or dropped, but a real one may. "
        "If you know that yours does not, add --allow-discards."
    ]


def ways(failures: Iterable[Failure]) -> str:
    """Name some failed checks briefly, as "some calls never fit, sessions stall"."""
    return ", ".join(dict.fromkeys(LABELS[failure.check] for failure in failures))


def lacks_a_figure(metrics: Mapping[str, Estimate], names: Iterable[str]) -> bool:
    """Say whether any of some metrics has no figure, for another reason than a missing price."""
    return any(metrics[name].mean is None and ALL_METRICS[name].unit != "usd" for name in names)


def marked(name: str, failures: Sequence[Failure]) -> str:
    """Return a scenario's name for a chart, followed by the checks that it fails."""
    return f"{name} ({ways(failures)})" if failures else name
