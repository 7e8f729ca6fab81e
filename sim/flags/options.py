"""The types of the parameters that several commands share, and helpers for declaring others.

A size or an input's path stays text: the API reads it, and says more of what is wrong.
"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option


def flag(name: str, metavar: str, about: str) -> Any:
    """Declare a flag that takes a value."""
    return Option(name, metavar=metavar, help=about)


def repeated(name: str, metavar: str, about: str) -> Any:
    """Declare a flag that may be given several times."""
    return flag(name, metavar, f"{about} Repeatable.")


def output(name: str, about: str, metavar: str = "FILE") -> Any:
    """Declare a flag that names a path to write."""
    return Option(name, metavar=metavar, help=about, readable=False)


def _bundled(incomplete: str) -> list[str]:
    from sim.scenario.catalogue import bundled_scenarios

    # Where we offer nothing, the shell offers files.
    return [name for name in bundled_scenarios() if incomplete and name.startswith(incomplete)]


_WHICH = "A YAML file, or a name such as workday; `sim scenarios` lists those."
Scenario = Annotated[str, Argument(metavar="SCENARIO", help=_WHICH, autocompletion=_bundled)]
OptionalScenario = Annotated[str | None, Argument(metavar="SCENARIO", help=_WHICH, autocompletion=_bundled)]
Scenarios = Annotated[list[str], Argument(metavar="SCENARIO", help=_WHICH, autocompletion=_bundled)]

Set = Annotated[
    list[str] | None,
    repeated("--set", "KEY=VALUE", "Change a key of the scenario, as in --set cache.ttl=1h."),
]
Runs = Annotated[str | None, flag("--runs", "N", "How many sessions to simulate.")]
Turns = Annotated[str | None, flag("--turns", "N", "How many prompts each session has.")]
SEED = flag("--seed", "N", "The same seed gives the same result.")
Seed = Annotated[str | None, SEED]
Window = Annotated[str | None, flag("--window", "TOKENS", "The size of the context window, such as 200K.")]
Vary = Annotated[
    list[str] | None,
    repeated("--vary", "KEY=VALUES", "A key and its values: a,b,c or LOW:HIGH or LOW:HIGH:COUNT."),
]

Policy = Annotated[
    str | None,
    flag("--policy", "FILE.py", "Your own rule for making room: a Python file with a function `policy`."),
]

Engine = Annotated[
    str,
    flag(
        "--engine",
        "auto|simpy|fast",
        "The results are the same, and auto takes whichever finishes sooner: fast must be compiled once.",
    ),
]
Jobs = Annotated[
    int | None, flag("--jobs", "N", "Processes to use. Default: all cores, if the work is long.")
]
Scheduler = Annotated[str | None, flag("--scheduler", "ADDRESS", "Send the work to this Dask scheduler.")]

Json = Annotated[bool, Option("--json", help="Print one JSON document and nothing else.")]
Explain = Annotated[
    bool, Option("--explain", help="Add the method, the minor notes and the meaning of the terms.")
]
TableFile = Annotated[
    Path | None, output("--out", "Write the figures as a table: .csv, .tsv, .json, .jsonl, .md or .tex.")
]
Plot = Annotated[Path | None, output("--plot", "Draw the figure: .png, .svg or .pdf.")]
Html = Annotated[Path | None, output("--html", "Write a report to share: one .html file.")]
