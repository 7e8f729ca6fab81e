"""The sketch on the page of `sim run`: how the first session's context rises and falls."""

import math

import numpy as np

from sim.page.chart import Chart, Line, Scale
from sim.results.simulation import Simulation
from sim.runner.blocks import events_of, script_of
from sim.workload.table import Sessions

MOST_TEETH = 6
"""More compactions than this would blur in a line of text."""
MOST_REQUESTS = 3000
"""No more are played again for the sketch, however long the session is."""


def sawtooth(run: Simulation) -> Chart | None:
    """Chart the context of each request at the start of the first session, unless it has too few to draw."""
    script = script_of(run.cell)
    opening = _opening(script.sessions, run)
    # So few requests take SimPy less time than loading the other engine would, where workers did the runs.
    events = events_of(run.cell.policies, script._replace(sessions=opening), "simpy")
    requests = [event for event in events if event.event == "request" and event.agent == 0]
    if len(requests) < 2:
        return None
    turns, contexts = [event.position for event in requests], [event.context for event in requests]
    is_whole = opening.longest() == script.sessions.longest()
    return Chart(
        f"Tokens in the context, {'through' if is_whole else 'early in'} one session",
        Scale("turns", ticks=[0, math.ceil(turns[-1])]),
        Scale(unit="tokens", high=max(run.formula.limit, *contexts)),
        [Line(turns, contexts)],
    )


def _opening(session: Sessions, run: Simulation) -> Sessions:
    """Cut the first session short, to what can be drawn and is quick to play."""
    own = session.longest()
    rows = math.ceil(MOST_REQUESTS * own / (own + session.longest_delegated()))
    if run.runs.compactions[0] > MOST_TEETH:
        last_tooth = run.runs.compacted_at[MOST_TEETH - 1]
        rows = min(rows, max(1, int(np.searchsorted(session.session(0).position, last_tooth))))
    return session._replace(ends=np.minimum(session.ends, session.starts + rows))
