"""Choosing an engine by its name, `simpy` or `fast`. Numba is slow to import, so only the second brings it in."""

from collections.abc import Iterable

from sim.engines.days import Team
from sim.engines.runs import Engine
from sim.errors import warn
from sim.scenario.function import PolicyFunction


def engine_for(functions: Iterable[PolicyFunction | None], name: str) -> str:
    """Return the engine that was asked for, or `simpy` with a note if it is `fast` and cannot run a policy function."""
    if name != "fast":
        return name
    for function in dict.fromkeys(filter(None, functions)):
        from sim.engines import compiled

        reason = compiled.why_not_compiled(function)
        if reason:
            warn(
                f"Numba cannot compile {function.keys.name} ({reason}), so it runs as plain Python on SimPy, "
                "which gives the same result more slowly"
            )
            return "simpy"
    return name


def engine_named(name: str) -> Engine:
    """Return the function by which an engine runs lone sessions."""
    if name == "fast":
        from sim.engines import compiled

        return compiled.simulate
    from sim.engines import processes

    return processes.simulate


def team_named(name: str) -> type[Team]:
    """Return the class by which an engine runs a team."""
    if name == "fast":
        from sim.engines.compiled_team import CompiledTeam

        return CompiledTeam
    from sim.engines.processes_team import ProcessTeam

    return ProcessTeam
