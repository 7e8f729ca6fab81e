"""The flags of `sim sensitivity`."""

from typing import Annotated

import sim
from sim.flags import options as o
from sim.flags.inputs import changes
from sim.flags.output import Outputs, progress_bar


def sensitivity(
    scenario: o.Scenario,
    vary: o.Vary = None,
    metric: Annotated[
        str, o.flag("--metric", "METRIC", "The result to explain, such as compactions.")
    ] = "cost_usd",
    samples: Annotated[
        int,
        o.flag(
            "--samples",
            "N",
            "How many random settings to start from: a power of two. More give surer figures.",
        ),
    ] = 128,
    overrides: o.Set = None,
    runs: o.Runs = None,
    turns: o.Turns = None,
    seed: o.Seed = None,
    window: o.Window = None,
    policy: o.Policy = None,
    engine: o.Engine = "auto",
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    explain: o.Explain = False,
    json: o.Json = False,
    out: o.TableFile = None,
    plot: o.Plot = None,
) -> None:
    """Find which keys of a scenario matter most to a result.

    It tries many settings within the ranges in --vary. With no --vary, every number of the policy goes 50% either
    way. Example: sim sensitivity workday --vary window=150K:400K --vary cache.ttl=5m,1h
    """
    outputs = Outputs(json, explain, save_table=out, plot=plot)
    changed = changes(overrides, policy, runs=runs, turns=turns, seed=seed, window=window)
    loaded = sim.load(scenario, changed)
    with progress_bar("days" if loaded.team else "runs") as progress:
        result = sim.sensitivity(
            loaded,
            vary or (),
            metric=metric,
            samples=samples,
            runs=loaded.runs if runs else None,
            engine=engine,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    outputs.deliver(result)
