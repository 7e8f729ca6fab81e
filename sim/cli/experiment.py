"""The commands that simulate many scenarios: `sim compare`, `sim sweep`, `sim sensitivity` and `sim tune`."""

import sys
from typing import Annotated

from typer import Option

import sim
from sim.cli import INTERRUPTED
from sim.cli import options as o
from sim.cli.inputs import changes
from sim.cli.output import NOTHING_QUALIFIES, Outputs, progress_bar

Metrics = Annotated[
    list[str] | None,
    o.repeated("--metric", "METRIC", "A result to print and draw, such as cost_usd or compactions."),
]
AllowDiscards = Annotated[
    bool,
    Option("--allow-discards", help="Let a setting win though it throws far more away than the current one."),
]


def compare(
    scenarios: o.Scenarios,
    vary: o.Vary = None,
    metrics: Metrics = None,
    allow_discards: AllowDiscards = False,
    overrides: o.Set = None,
    runs: o.Runs = None,
    turns: o.Turns = None,
    seed: o.Seed = None,
    window: o.Window = None,
    policy: o.Policy = None,
    engine: o.Engine = "fast",
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    json: o.Json = False,
    out: o.TableFile = None,
    plot: o.Plot = None,
    html: o.Html = None,
) -> None:
    """Find which of several scenarios is cheapest, and how they differ.

    Name two or more, or make them from one with --vary. All are simulated on the same sessions, and each is measured
    against the first. Example: sim compare workday --vary cache.ttl=5m,1h
    """
    outputs = Outputs(json, save_table=out, plot=plot, save_html=html)
    changed = changes(overrides, policy, runs=runs, turns=turns, seed=seed, window=window)
    loaded = [sim.load(name, changed) for name in scenarios]
    with progress_bar("days" if loaded[0].team else "runs") as progress:
        result = sim.compare(
            loaded,
            vary or (),
            metrics=metrics or (),
            allow_discards=allow_discards,
            engine=engine,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    outputs.deliver(result)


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
    engine: o.Engine = "fast",
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    json: o.Json = False,
    out: o.TableFile = None,
    plot: o.Plot = None,
    html: o.Html = None,
) -> None:
    """Show how the results change as some keys of a scenario change.

    It simulates every combination of the values in --vary. Example: sim sweep workday --vary window=150K,200K,250K
    """
    outputs = Outputs(json, save_table=out, plot=plot, save_html=html)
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
    engine: o.Engine = "fast",
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    json: o.Json = False,
    out: o.TableFile = None,
    plot: o.Plot = None,
) -> None:
    """Find which keys of a scenario matter most to a result.

    It tries many settings within the ranges in --vary. With no --vary, every number of the policy goes 50% either
    way. Example: sim sensitivity workday --vary window=150K:400K --vary cache.ttl=5m,1h
    """
    outputs = Outputs(json, save_table=out, plot=plot)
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
    engine: o.Engine = "fast",
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    json: o.Json = False,
    out: o.TableFile = None,
    plot: o.Plot = None,
    html: o.Html = None,
) -> None:
    """Search for the best values of some keys, within your limits.

    It checks the best setting on new sessions, and shows how to use it. It exits with 1 if none meets the limits.
    Example: sim tune workday --vary window=150K:500K --require 'verbatim_turns>=8'
    """
    outputs = Outputs(json, save_table=out, plot=plot, save_html=html)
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
