"""The flags of `sim tune`."""

import sys
from typing import Annotated

import sim
from sim.flags import options as o
from sim.flags.inputs import changes
from sim.flags.of_experiments import AllowDiscards
from sim.flags.output import NOTHING_QUALIFIES, Outputs, progress_bar


def tune(
    scenario: o.Scenario,
    vary: o.Vary = None,
    minimize: Annotated[
        str | None,
        o.flag("--minimize", "METRIC", "The result to make as low as possible. Default: cost_usd."),
    ] = None,
    maximize: Annotated[
        str | None, o.flag("--maximize", "METRIC", "A result to make as high as possible instead.")
    ] = None,
    require: Annotated[
        list[str] | None,
        o.repeated(
            "--require",
            "'METRIC<=X'",
            "A limit that the best setting must meet, such as 'verbatim_turns>=8'.",
        ),
    ] = None,
    allow_discards: AllowDiscards = False,
    max_runs: Annotated[
        int | None,
        o.flag("--max-runs", "N", "The most sessions to simulate to tell if a setting meets a limit."),
    ] = None,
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
    """Search for the best values of some keys, within your limits.

    It checks the best setting on new sessions, and shows how to use it. It exits with 1 if none meets the limits.
    Example: sim tune workday --vary window=150K:500K --require 'verbatim_turns>=8'
    """
    outputs = Outputs(json, explain, save_table=out, plot=plot, save_html=html)
    changed = changes(overrides, policy, runs=runs, turns=turns, seed=seed, window=window)
    loaded = sim.load(scenario, changed)
    with progress_bar("days" if loaded.team else "runs") as progress:
        result = sim.tune(
            loaded,
            vary or (),
            minimize=minimize,
            maximize=maximize,
            require=require or (),
            allow_discards=allow_discards,
            max_runs=max_runs,
            engine=engine,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    outputs.deliver(result)
    if result.best is None:
        sys.exit(NOTHING_QUALIFIES)
