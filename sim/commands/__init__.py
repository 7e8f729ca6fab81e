"""The commands. Each is a folder, which is found by itself, and none imports another.

    function.py   `sim.NAME`, the public function, and its result
    flags.py      `NAME`, the command, which reads its flags and calls that function
    page.py       what the result says

The rest of a folder is its analysis and its charts. What two commands share lives further down.
"""

from pkgutil import iter_modules

FIRST = (
    "run",
    "calc",
    "probe",
    "scenarios",
    "compare",
    "sweep",
    "sensitivity",
    "tune",
    "team",
    "logs",
    "fit",
    "replay",
)
"""The order in `sim --help`. Any other command follows these."""


def command_names() -> list[str]:
    """Return the name of every command."""
    names = [module.name for module in iter_modules(__path__) if module.ispkg]
    return [*FIRST, *sorted(set(names) - set(FIRST))]
