"""The function `sim.calc`, which works out a set-up's capacity by formula, and its result."""

import os
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sim.capacity.evidence import Env, Files, evidence_of
from sim.capacity.formula import Formula
from sim.capacity.setup import Evidence, Setup, assumes_lifetime, keys_of_cache, real_setup
from sim.commands.calc import page as pages
from sim.commands.calc.away import MOST_TURNS, REAL_WORK, USUAL_HARNESS, USUAL_TURNS, Break
from sim.commands.calc.calculator import Calculation
from sim.errors import InputError
from sim.files import PathLike, read_stream, read_text, why_not_a_file, write_text
from sim.harnesses.claude_code.context import Pasted, looks_pasted, read_context
from sim.harnesses.claude_code.names import LARGE_WINDOW
from sim.harnesses.facts import Version, version_in
from sim.page.export import Columns
from sim.page.parts import Page
from sim.page.result import Result
from sim.scenario import derived, limits, units
from sim.scenario.loading import Overrides, ScenarioLike, listed, load, named_in
from sim.scenario.nodes import Node, from_flag
from sim.scenario.schema import Scenario
from sim.workload.growth import growth_of

if TYPE_CHECKING:
    from sim.commands.calc.present import Present


Size = int | str | None

REFERENCE_RESIDUAL = 40_000


class CalcResult(Result):
    """The result of `sim.calc`: when a set-up compacts, what that costs and what is wrong.

    Its table is one row.
    """

    def __init__(self, calculation: Calculation) -> None:
        self._analysis = calculation

    @property
    def scenario(self) -> Scenario:
        """The set-up as a scenario, ready for `sim.run`."""
        return self._analysis.as_scenario()

    def save_scenario(self, path: PathLike) -> None:
        """Write the set-up as a scenario file, in YAML."""
        write_text(path, pages.scenario(self._analysis))

    def _document(self) -> dict[str, Any]:
        return self._analysis.to_dict()

    def _columns(self) -> Columns:
        document = self._document()
        row = document | document["thresholds"] | (document["costs"] or {})
        row |= {f"{name}_usd": each["cost_usd"] for name, each in document.get("choices", {}).items()}
        return {name: [value] for name, value in row.items() if not isinstance(value, dict | list)}

    def _page(self) -> Page:
        return pages.page(self._analysis)


def calc(
    scenario: ScenarioLike = None,
    overrides: Overrides = (),
    *,
    window: Size = None,
    base: Size = None,
    per_turn: Size = None,
    residual: Size = None,
    max_output: Size = None,
    server_window: Size = None,
    preset: str | None = None,
    context: PathLike | None = None,
    env: Env = (),
    settings: Files = None,
    harness_version: str | None = None,
    used: Size = None,
    cycle: float | str | None = None,
    log: PathLike | None = None,
    away: float | str | None = None,
    turns: int | str | None = None,
) -> CalcResult:
    """Work out by formula when a set-up compacts, what that costs, and what is wrong with it.

    `context` is a file with the output of `/context`, `-` for standard input, or that output itself. `env` and
    `settings` are a harness's variables and its settings files, of which later ones win. `used` is the context
    now, and `cycle` is the turns a cycle to work backwards from. `log` is a live session's log, which gives its
    present state. `away` is the length of a coming break; each choice is then priced over `turns` turns after it.
    """
    is_live = away is not None and scenario is None
    present = None if log is None else _present(log, scenario)
    scenario = present.keys if present else scenario
    short = {"window": window, "base": base, "max_output": max_output, "server.window": server_window}
    with _naming_the_flag_for(scenario):
        flags: list[Any] = [
            *([from_flag("--preset", "policy.preset", preset)] if preset is not None else []),
            *(_flag(key, value) for key, value in short.items() if value is not None),
            *(_turn_size(load(scenario), per_turn) if per_turn is not None else []),
            *listed(overrides),
        ]
        evidence = replace(
            evidence_of(settings, env),
            pasted=None if context is None else _pasted(context),
            version=_version(harness_version),
        )
        if is_live:
            assumed = REAL_WORK if present or evidence else REAL_WORK | USUAL_HARNESS
            flags = [*assumed.items(), *flags]
        size = None if used is None else units.argument("--used", units.tokens, used)
        setup = _setup(scenario, flags, evidence, size)
    if present and size is None and not evidence.pasted:
        size = setup.scenario.base.tokens + present.history

    if residual is not None:
        left, source = units.argument("--residual", units.tokens, residual), "given"
    elif scenario is None and not evidence and setup.scenario.policy.preset == "reference":
        left, source = REFERENCE_RESIDUAL, "the reference figure"
    elif (evidence or scenario is None) and not present and setup.usual_residual:
        left, source = setup.usual_residual, "as logs show"
    else:
        left, source = None, "from the mechanisms"
    formula = Formula(setup.scenario, growth_of(setup.scenario), left)
    wanted = (
        None
        if cycle is None
        else units.argument("--cycle", units.positive(units.number(limits.TURNS)), cycle)
    )
    if away is not None and assumes_lifetime(scenario, flags, setup):
        said = "No lifetime is known for this model's cache; if yours is longer, give it with --set cache.ttl=1h."
        setup = replace(setup, assumptions=[*setup.assumptions, said])
    size = _used(setup, evidence.pasted, size)
    idle = max(0, round(time.time() - present.last_request_at)) if present else 0
    return CalcResult(
        Calculation(setup, formula, source, size, wanted, _break(setup, formula, size, away, turns, idle))
    )


def _present(log: PathLike, scenario: ScenarioLike) -> "Present":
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


def _break(
    setup: Setup,
    formula: Formula,
    used: int | None,
    away: float | str | None,
    turns: int | str | None,
    idle: float,
) -> Break | None:
    if away is None:
        if turns is not None:
            raise InputError(
                "--turns: counts the turns after a break, so it needs --away, such as --away 75m"
            )
        return None
    seconds = units.argument("--away", units.seconds, away)
    count = units.argument("--turns", units.count(1, MOST_TURNS), USUAL_TURNS if turns is None else turns)
    if used is None:
        raise InputError("--away: needs the context now; give --used 310K, --context FILE or --log FILE")
    if not derived.is_priced(formula.scenario):
        raise InputError(f"--away: compares costs. {derived.billing(formula.scenario).note()}")
    return Break(formula, used, seconds, count, idle, setup.pings_from)


def _version(written: str | None) -> Version:
    if written is not None and not version_in(written):
        raise InputError(f"--harness-version: expected a version such as 2.1.358, not {written[:40]!r}")
    return version_in(written)


def _setup(scenario: ScenarioLike, flags: list[Any], evidence: Evidence, used: int | None) -> Setup:
    model = named_in(flags, "model")
    if evidence or (scenario is None and model):
        setup = real_setup(scenario, flags, evidence)
    else:
        cache = keys_of_cache(scenario, str(model.value)) if model else {}
        setup = Setup.of(load(scenario, [*cache.items(), *flags]))
    has_window = (
        scenario
        or setup.model
        or evidence.pasted
        or named_in(flags, "window")
        or named_in(flags, "server.window")
    )
    if has_window or (used or 0) <= setup.scenario.window or setup.scenario.window >= LARGE_WINDOW:
        return setup
    setup = _setup(scenario, [*flags, ("window", LARGE_WINDOW)], evidence, used)
    said = "The context is over 200K, so the window is taken to be 1M; if it is not, give --window."
    return replace(setup, assumptions=[said, *setup.assumptions])


@contextmanager
def _naming_the_flag_for(scenario: ScenarioLike) -> Iterator[None]:
    """A paste or a settings file is easily given where the scenario goes."""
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


def _flag(key: str, value: Size) -> Node:
    return from_flag("--" + key.replace("_", "-").replace(".", "-"), key, value)


def _turn_size(scenario: Scenario, per_turn: Size) -> list[Node]:
    """Turns keep their spread. A prompt that would not fit in one is shortened."""
    mean, usual = (
        units.argument("--per-turn", units.positive(units.size), per_turn),
        scenario.workload.tokens_per_turn,
    )
    cv = min(limits.CV, round(usual.variance() ** 0.5 / max(1, usual.average()), 4))
    keys = {"tokens_per_turn": {"mean": mean, "cv": cv}, "trace": "off"}
    if mean < scenario.workload.shortest_turn():
        keys["prompt"] = {"mean": max(0, mean - scenario.workload.response.average()), "cv": 0}
    return [from_flag("--per-turn", "workload", keys)]


def _pasted(context: PathLike) -> Pasted:
    if context == "-":
        if sys.stdin.isatty():
            print("Paste the output of /context, then press Ctrl-D (on Windows, Ctrl-Z).", file=sys.stderr)
        return read_context(
            read_stream(sys.stdin.buffer, "standard input", limits.CONTEXT_BYTES), "standard input"
        )
    if isinstance(context, str) and "\n" in context:
        return read_context(context, "--context")
    return read_context(read_text(Path(context).expanduser(), limits.CONTEXT_BYTES), str(context))


def _used(setup: Setup, pasted: Pasted | None, size: int | None) -> int | None:
    base = setup.scenario.base.tokens
    if size is None:
        return None if pasted is None else base + pasted.messages
    if size < base:
        raise InputError(
            f"--used: is the whole context, so it must be at least the base of {base:,}, not {size:,}"
        )
    return size
