"""Choosing an engine. They give the same results, so `auto` takes whichever would finish sooner.

Numba is slow to import, so only the fast engine brings it in.
"""

import sys
from collections.abc import Iterable
from dataclasses import dataclass

from sim.engines import disk_cache
from sim.engines.days import Team
from sim.engines.runs import Engine
from sim.errors import InputError, suggest, warn
from sim.scenario.function import PolicyFunction

NAMES = ("auto", "simpy", "fast")

# Assumed, from rough timings. Only their ratios matter, and no result depends on them.
SECONDS_A_REQUEST = {"simpy": 8e-6, "fast": 3e-8}
SECONDS_TO_COMPILE = 17.0
SECONDS_TO_LOAD = 1.0
SECONDS_TO_COMPILE_A_FUNCTION = 3.0
SECONDS_TO_START_WORKERS = 1.0


@dataclass
class _Spent:
    seconds: float = 0


ON_SIMPY = _Spent()
"""What `auto` has given SimPy in this process. Many small steps, or many calls, repay a wait as one large one does."""


class EngineChoice:
    """The engine of one command's work, which may come in many steps. `auto` starts on SimPy, and may move on once."""

    def __init__(self, asked: str, functions: Iterable[PolicyFunction | None] = ()) -> None:
        if asked not in NAMES:
            raise InputError(f"engine: unknown engine {asked!r}; {suggest(asked, NAMES)}")
        self.asked = asked
        """What to ask for in any further work, such as finding the causes of stalls."""
        self.name = "simpy"
        """The engine in use: `simpy` or `fast`."""
        self._functions = list(dict.fromkeys(filter(None, functions)))
        if asked == "fast":
            self._take_fast()

    def for_step(self, requests: float, cores: int = 1, *, is_here: bool = True) -> str:
        """Return the engine for so many requests, which are played now, on this machine or else on a cluster."""
        self.foresee(requests, cores, is_here=is_here)
        if (self.asked, self.name) == ("auto", "simpy"):
            ON_SIMPY.seconds += _seconds_on_simpy(requests, cores)
        return self.name

    def foresee(self, requests: float, cores: int = 1, *, is_here: bool = True) -> None:
        """Move to the fast engine if, with so many requests more, SimPy would take longer than the wait for it."""
        if (self.asked, self.name) != ("auto", "simpy"):
            return
        wait = _seconds_to_get_ready() if is_here else SECONDS_TO_COMPILE
        wait += SECONDS_TO_COMPILE_A_FUNCTION * len(self._functions)
        if ON_SIMPY.seconds + _seconds_on_simpy(requests, cores) >= wait:
            self._take_fast()

    def _take_fast(self) -> None:
        """Use the fast engine or, if it cannot run a policy function, say so and keep to SimPy."""
        obstacle = _obstacle(self._functions)
        if obstacle:
            warn(f"{obstacle}, so it runs as plain Python on SimPy, which gives the same result more slowly")
            self.asked = "simpy"
        else:
            self.name = "fast"


def fastest(asked: str, function: PolicyFunction | None) -> str:
    """Return the fastest engine that may be used. It sizes work by what can be afforded, whatever is compiled today."""
    return "simpy" if asked == "simpy" or (function and _obstacle([function])) else "fast"


def _seconds_on_simpy(requests: float, cores: int) -> float:
    """Return about how long SimPy takes, with workers if they help."""
    alone = requests * SECONDS_A_REQUEST["simpy"]
    return min(alone, SECONDS_TO_START_WORKERS + alone / cores)


def _seconds_to_get_ready() -> float:
    """Return about how long this process would wait for the fast engine."""
    compiled = sys.modules.get("sim.engines.compiled")
    if compiled and compiled.is_ready():
        return 0
    return SECONDS_TO_LOAD if disk_cache.holds_kernel() else SECONDS_TO_COMPILE


def _obstacle(functions: Iterable[PolicyFunction]) -> str | None:
    """Compile some policy functions, and say why if one cannot be."""
    for function in functions:
        from sim.engines import compiled

        reason = compiled.why_not_compiled(function)
        if reason:
            return f"Numba cannot compile {function.keys.name} ({reason})"
    return None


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
