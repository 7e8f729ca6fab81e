"""A scenario's sessions as tables, to set beside recorded ones."""

from dataclasses import replace

from sim.runner.blocks import blocks
from sim.scenario.schema import Scenario
from sim.workload.source import source_of
from sim.workload.table import RequestTable

SIMULATED_REQUESTS = 250_000
MOST_SESSIONS = 4000


def simulated_sessions(scenario: Scenario) -> list[RequestTable]:
    """Draw main threads from a scenario's workload, about `SIMULATED_REQUESTS` requests in all."""
    source = source_of(replace(scenario, subagents=None))
    runs = range(max(16, min(MOST_SESSIONS, round(SIMULATED_REQUESTS / source.mean_requests))))
    drawn = (block.sessions for block in blocks(source, scenario.seed, runs))
    return [sessions.session(index) for sessions in drawn for index in range(len(sessions.starts))]
