"""What a request costs in a team against what it costs alone, on the fast engine, with drawing included."""

from collections.abc import Iterator
from functools import partial

import sim
from benchmarks.measure import SIM, Ratio, best_times, peak_megabytes
from sim.runner.period import run_period


def ratios() -> Iterator[Ratio]:
    alone = sim.load("team", {"team": "off", "limits": "off", "runs": 20_000})
    frame = sim.run(alone, engine="fast", jobs=1).to_frame()
    # Each has the same limit for each person, and some calls wait for it.
    teams = [
        sim.load("team", {"team.people": people, "team.days": days, "limits.input": people * 3_500})
        for people, days in ((60, 50), (600, 5))
    ]
    periods = [run_period(team, 0, "fast").totals for team in teams]
    times = best_times(
        partial(sim.run, alone, engine="fast", jobs=1),
        *(partial(run_period, team, 0, "fast") for team in teams),
    )
    requests = [(frame.requests + frame.subagent_requests).sum(), *(totals["requests"] for totals in periods)]
    lone, small, large = (1e9 * time / count for time, count in zip(times, requests, strict=True))
    waits = [f"{totals['throttled_share']:.1%} wait" for totals in periods]
    yield Ratio(
        "a request in a team of 60 / a lone agent's",
        small / lone,
        f"{small:,.0f}, {lone:,.0f} ns; {waits[0]}",
        most=8,
    )
    yield Ratio(
        "a request in a team of 600 / in one of 60", large / small, f"{large:,.0f} ns; {waits[1]}", most=2
    )

    short, long = (
        peak_megabytes(
            [SIM, "team", "team", "--runs", "1", "--jobs", "1", "--engine", "fast", "--days", days]
        )
        for days in ("20", "200")
    )
    yield Ratio("memory for 200 days / for 20", long / short, f"{long:.0f}, {short:.0f} MB", most=1.2)
    (seconds,) = best_times(partial(sim.team, "team", engine="fast"), repeats=2)
    yield Ratio("seconds for the bundled scenario", seconds, "")
