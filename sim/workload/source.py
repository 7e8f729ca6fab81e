"""Where a scenario's sessions come from."""

from dataclasses import replace
from pathlib import Path

from sim.errors import InputError
from sim.notation.distributions import constant
from sim.scenario.schema import Scenario
from sim.workload.delegation import Delegating
from sim.workload.generator import Generator
from sim.workload.recorded import Recorded
from sim.workload.trace import read_trace

REQUESTS_A_BLOCK = 250_000


Source = Generator | Recorded | Delegating
"""Two sources that are equal give the same sessions."""


def runs_a_block(source: Source) -> int:
    """Return how many runs are drawn together. They come in blocks, of which the n-th is always the same.

    A large block spreads the cost of calling NumPy, but long sessions must come in smaller ones to fit in memory.
    """
    main = source.main if isinstance(source, Delegating) else source
    # Subagents count for little, so that adding them seldom changes which sessions the main thread has.
    requests = max(main.mean_requests, source.mean_requests / 4)
    for size in (64, 16, 4):
        if size * requests < REQUESTS_A_BLOCK:
            return size
    return 1


def source_of(scenario: Scenario, traces: dict[str, Recorded] | None = None) -> Source:
    """Return where a scenario's sessions come from. `traces` holds those already read, so that each is read once."""
    source = _source(scenario, {} if traces is None else traces)
    # Loading has checked the size of a team, but could count neither its subagents nor its trace.
    if scenario.team:
        for key, message in scenario.team.excess(source.mean_requests, scenario.runs):
            raise InputError(f"{key}: {message}")
    return source


def _source(scenario: Scenario, traces: dict[str, Recorded]) -> Source:
    """Return a scenario's generator or trace, with its subagents if it has any."""
    # These act inside the engine, and must not keep cells from sharing their sessions.
    workload = replace(
        scenario.workload, reread=constant(0), rework=constant(0), estimate_ratio=1, heeds_warning=0
    )
    if workload.trace and workload.trace not in traces:
        traces[workload.trace] = Recorded(workload.trace, read_trace(Path(workload.trace)))
    main = traces[workload.trace] if workload.trace else Generator(workload, scenario.turns)
    keys = scenario.subagents
    if not keys or not keys.per_turn:
        return main
    work = replace(
        workload, tokens_per_turn=keys.tokens, think_time=constant(0), taper=None, opening=None, trace=None
    )
    if keys.result:
        work = replace(work, tools=work.tools.with_result(keys.result))
    tasks = Generator(work, turns=constant(1), answer=keys.report)
    return Delegating(main, tasks, per_turn=keys.per_turn, fan_out=keys.fan_out)
