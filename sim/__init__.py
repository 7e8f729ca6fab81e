"""A simulator and capacity calculator for the context window of coding agents.

The names in `__all__` are the public API; the modules behind them may change.

>>> import sim
>>> sim.calc(window="1M").to_dict()["cycle_turns"]
45.4
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sim.commands import command_names
from sim.errors import InputError, SimWarning
from sim.version import __version__

if TYPE_CHECKING:
    from sim.commands.advise.function import AdviseResult, advise
    from sim.commands.calc.function import CalcResult, calc
    from sim.commands.compare.function import CompareResult, compare
    from sim.commands.fit.function import FitResult, fit
    from sim.commands.logs.function import LogsResult, logs
    from sim.commands.probe.function import ProbeResult, probe
    from sim.commands.replay.function import ReplayResult, replay
    from sim.commands.run.function import RunResult, run
    from sim.commands.scenarios.function import Catalogue, load, scenarios
    from sim.commands.sensitivity.function import SensitivityResult, sensitivity
    from sim.commands.sweep.function import SweepResult, sweep
    from sim.commands.team.function import TeamResult, team
    from sim.commands.tune.function import TuneResult, tune
    from sim.model.view import Action, Tool, View
    from sim.scenario.schema import Scenario

__all__ = [
    "Action",
    "AdviseResult",
    "CalcResult",
    "Catalogue",
    "CompareResult",
    "FitResult",
    "InputError",
    "LogsResult",
    "ProbeResult",
    "ReplayResult",
    "RunResult",
    "Scenario",
    "SensitivityResult",
    "SimWarning",
    "SweepResult",
    "TeamResult",
    "Tool",
    "TuneResult",
    "View",
    "__version__",
    "advise",
    "calc",
    "compare",
    "fit",
    "load",
    "logs",
    "probe",
    "replay",
    "run",
    "scenarios",
    "sensitivity",
    "sweep",
    "team",
    "tune",
]

# Each name is imported on first use, so that `sim --help` and `sim calc` do not wait for NumPy.
# A command's function and its result are found in its folder; these are the other names.
_HOMES = {
    "Action": "sim.model.view",
    "Tool": "sim.model.view",
    "View": "sim.model.view",
    "Scenario": "sim.scenario.schema",
    "Catalogue": "sim.commands.scenarios.function",
    "load": "sim.commands.scenarios.function",
}

if not TYPE_CHECKING:
    # `sim.logs` is a public function as well as a folder. Python binds a folder's name only when it first
    # imports it, so do that now and free the name. `from sim.logs.corpus import ...` works all the same.
    import_module("sim.logs")
    del globals()["logs"]

    def __getattr__(name: str) -> Any:
        command = name.removesuffix("Result").lower()
        if name in _HOMES:
            return getattr(import_module(_HOMES[name]), name)
        if command in command_names():
            return getattr(import_module(f"sim.commands.{command}.function"), name)
        raise AttributeError(f"module 'sim' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
