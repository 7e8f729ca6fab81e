"""Reading the arguments of `sim.calc`: sizes, a paste, a version and a live log."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from sim.errors import InputError
from sim.files import PathLike, read_stream, read_text, why_not_a_file
from sim.harnesses.claude_code.context import Pasted, looks_pasted, read_context
from sim.harnesses.facts import Version, version_in
from sim.notation import limits, units
from sim.notation.nodes import Node, from_flag
from sim.scenario.loading import ScenarioLike, load
from sim.scenario.schema import Scenario

if TYPE_CHECKING:
    from sim.commands.calc.present import Present


Size = int | str | None


def read_present(log: PathLike, scenario: ScenarioLike) -> "Present":
    """Return the present state of the session in a live log."""
    # Here, as they need NumPy.
    from sim.commands.calc.present import present_of
    from sim.logs.gathering import read_corpus

    if scenario is not None:
        raise InputError("--log: takes the place of a scenario, so give only one; --set changes either")
    path = Path(log).expanduser()
    with warnings.catch_warnings():
        if path.suffix == ".jsonl" and _ends_in_half_a_line(path):  # as a live log often does
            warnings.filterwarnings("ignore", "skipped bad lines: 1$")
        return present_of(read_corpus(log))


def _ends_in_half_a_line(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read(1) != b"\n"
    return False


def read_version(written: str | None) -> Version:
    """Return the version that was given, or () if none was."""
    if written is not None and not version_in(written):
        raise InputError(f"--harness-version: expected a version such as 2.1.358, not {written[:40]!r}")
    return version_in(written)


@contextmanager
def naming_the_flag_for(scenario: ScenarioLike) -> Iterator[None]:
    """Add the right flag to the error for a paste or a settings file, which is easily given as the scenario."""
    try:
        yield
    except InputError as error:
        if not isinstance(scenario, str | os.PathLike) or why_not_a_file(Path(scenario)):
            raise
        path = Path(scenario)
        if looks_pasted(read_text(path, limits.SCENARIO_BYTES)):
            raise InputError(
                f"{path}: is the output of /context, not a scenario; put --context before it"
            ) from None
        if path.suffix in (".json", ".jsonc", ".toml"):
            hint = f"{path}: if this is a harness's settings file, put --settings before it"
            raise InputError(hint, *error.problems) from None
        raise


def flags_of(
    scenario: ScenarioLike, preset: str | None, sizes: dict[str, Size], per_turn: Size
) -> list[Node]:
    """Return the changes to a scenario that the short flags make. `sizes` are by their keys."""
    flags = []
    if preset is not None:
        flags.append(from_flag("--preset", "policy.preset", preset))
    for key, size in sizes.items():
        if size is not None:
            flags.append(from_flag("--" + key.replace("_", "-").replace(".", "-"), key, size))
    if per_turn is not None:
        flags.append(_turn_size(load(scenario), per_turn))
    return flags


def _turn_size(scenario: Scenario, per_turn: Size) -> Node:
    """Return the change that gives turns this mean and keeps their spread. A prompt too long for one is cut."""
    mean = units.argument("--per-turn", units.positive(units.size), per_turn)
    usual = scenario.workload.tokens_per_turn
    cv = min(limits.CV, round(usual.variance() ** 0.5 / max(1, usual.average()), 4))
    keys = {"tokens_per_turn": {"mean": mean, "cv": cv}, "trace": "off"}
    if mean < scenario.workload.shortest_turn():
        keys["prompt"] = {"mean": max(0, mean - scenario.workload.response.average()), "cv": 0}
    return from_flag("--per-turn", "workload", keys)


def read_paste(context: PathLike) -> Pasted:
    """Read the output of `/context` from standard input, from the text itself or from a file."""
    if context == "-":
        if sys.stdin.isatty():
            print("Paste the output of /context, then press Ctrl-D (on Windows, Ctrl-Z).", file=sys.stderr)
        return read_context(
            read_stream(sys.stdin.buffer, "standard input", limits.CONTEXT_BYTES), "standard input"
        )
    if isinstance(context, str) and "\n" in context:
        return read_context(context, "--context")
    return read_context(read_text(Path(context).expanduser(), limits.CONTEXT_BYTES), str(context))
