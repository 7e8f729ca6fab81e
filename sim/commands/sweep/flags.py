"""The flags of `sim sweep`."""

import sys

import sim
from sim.errors import INTERRUPTED
from sim.flags import options as o
from sim.flags.inputs import changes
from sim.flags.of_experiments import AllowDiscards, Metrics
from sim.flags.output import Outputs, progress_bar


def sweep(
    scenario: o.Scenario,
    vary: o.Vary = None,
    metrics: Metrics = None,
    allow_discards: AllowDiscards = False,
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
    html: o.Html = None,
) -> None:
    """Show how the results change as some keys of a scenario change.

    It simulates every combination of the values in --vary. Example: sim sweep workday --vary window=150K,200K,250K
    """
    outputs = Outputs(json, explain, save_table=out, plot=plot, save_html=html)
    changed = changes(overrides, policy, runs=runs, turns=turns, seed=seed, window=window)
    loaded = sim.load(scenario, changed)
    with progress_bar("days" if loaded.team else "runs") as progress:
        result = sim.sweep(
            loaded,
            vary or (),
            metrics=metrics or (),
            allow_discards=allow_discards,
            checkpoint=out,
            engine=engine,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    outputs.deliver(result)
    if not result.complete:
        sys.exit(INTERRUPTED)
