"""The commands that read the logs of real sessions: `sim logs`, `sim fit`, `sim replay` and `sim advise`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import sim
from sim.cli import options as o
from sim.cli.inputs import changes
from sim.cli.output import Outputs, progress_bar, tell
from sim.scenario.workload import USUAL_REWORK

Paths = Annotated[
    list[str] | None,
    Argument(metavar="PATH", help="Logs, or folders such as ~/.claude/projects or ~/.codex/sessions."),
]
Since = Annotated[
    str | None,
    o.flag("--since", "WHEN", "Count only from this date (2026-11-30, UTC), or this long ago (30d)."),
]
Until = Annotated[
    str | None, o.flag("--until", "WHEN", "Count only up to the end of this date, or this long ago.")
]
Prices = Annotated[
    list[str] | None,
    o.repeated(
        "--prices",
        "'[MODEL=]{...}'",
        "Your own prices in dollars per million tokens, for one model or all: {input: 1, output: 4}.",
    ),
]
Seed = Annotated[int, o.SEED]


def logs(
    paths: Paths = None,
    since: Since = None,
    until: Until = None,
    prices: Prices = None,
    by: Annotated[
        str | None, o.flag("--by", "GROUP", "Also sum up by day, week, block (five hours), model or folder.")
    ] = None,
    session: Annotated[
        str | None,
        o.flag(
            "--session",
            "NAME",
            "The session that --plot draws, by part of its file's name. Default: the longest.",
        ),
    ] = None,
    traces: Annotated[
        Path | None,
        o.output(
            "--traces",
            "Write each session there as a table of its requests, with a scenario for `sim run`.",
            "FOLDER",
        ),
    ] = None,
    json: o.Json = False,
    out: o.TableFile = None,
    plot: o.Plot = None,
) -> None:
    """See what your logged sessions cost, and how often they compacted.

    It reads the logs of Claude Code, Codex, Gemini CLI, opencode and pi, and ATIF files.
    """
    outputs = Outputs(json, save_traces=traces, save_table=out, plot=plot)
    from sim.logs.reading import reading

    # Workers read while this process imports the analysis.
    with progress_bar("files") as progress, reading(paths or ()) as arriving:
        result = sim.logs(
            arriving, since=since, until=until, prices=prices, by=by, session=session, progress=progress
        )
    outputs.deliver(result)


def fit(
    paths: Paths = None,
    since: Since = None,
    until: Until = None,
    prices: Prices = None,
    out: Annotated[Path | None, o.output("--out", "Write the scenario to this YAML file.")] = None,
    team: Annotated[
        bool | None, Option("--team/--no-team", help="Fit a team too: each folder in PATH is a person.")
    ] = None,
    splits: Annotated[
        int, o.flag("--splits", "N", "How many times to test the fit, each on a random half of the sessions.")
    ] = 20,
    seed: Seed = 0,
    json: o.Json = False,
    plot: o.Plot = None,
) -> None:
    """Write a scenario that behaves like your logged sessions, for `sim run`."""
    outputs = Outputs(json, save_scenario=out, plot=plot)
    with progress_bar("files") as progress:
        result = sim.fit(
            paths or (),
            since=since,
            until=until,
            prices=prices,
            team=team,
            splits=splits,
            seed=seed,
            progress=progress,
        )
    outputs.deliver(result)
    if out is None:
        tell("add --out mine.yaml to keep the scenario, and then simulate it with `sim run mine.yaml`")


def replay(
    paths: Paths = None,
    since: Since = None,
    until: Until = None,
    prices: Prices = None,
    overrides: o.Set = None,
    window: o.Window = None,
    vary: o.Vary = None,
    policy: o.Policy = None,
    seed: Seed = 0,
    engine: o.Engine = "fast",
    json: o.Json = False,
    out: o.TableFile = None,
    plot: o.Plot = None,
) -> None:
    """See what your logged sessions would have cost with other settings."""
    outputs = Outputs(json, save_table=out, plot=plot)
    changed = changes(overrides, policy, window=window)
    with progress_bar("files") as progress:
        result = sim.replay(
            paths or (),
            changed,
            vary or (),
            since=since,
            until=until,
            prices=prices,
            seed=seed,
            engine=engine,
            progress=progress,
        )
    outputs.deliver(result)


def advise(
    paths: Paths = None,
    since: Since = None,
    until: Until = None,
    prices: Prices = None,
    models: Annotated[
        list[str] | None, o.repeated("--model", "NAME", "Show what the same work would cost on this model.")
    ] = None,
    settings: Annotated[
        str | None,
        o.flag(
            "--settings",
            "FILE",
            "Your settings file, such as ~/.claude/settings.json. Shows what would change in it.",
        ),
    ] = None,
    apply: Annotated[
        bool, Option("--apply", help="Change the --settings file, and keep a copy of the old one.")
    ] = False,
    balanced: Annotated[
        bool, Option("--balanced", help="Advise what saves most if forgetting is dear. This is the default.")
    ] = False,
    cheapest: Annotated[
        bool,
        Option("--cheapest", help="Advise what saves most at the usual rework, though more is forgotten."),
    ] = False,
    rework: Annotated[
        int,
        o.flag(
            "--rework", "N", "The requests that the agent usually needs to find its place after a compaction."
        ),
    ] = USUAL_REWORK,
    changed: Annotated[
        str | None,
        o.flag(
            "--changed", "WHEN", "The date on which you changed your settings. Shows what has happened since."
        ),
    ] = None,
    allowance: Annotated[
        str | None,
        o.flag(
            "--allowance",
            "DOLLARS",
            "The use that your subscription allows in five hours, at list prices. Default: learnt from the logs.",
        ),
    ] = None,
    seed: Seed = 0,
    engine: o.Engine = "fast",
    json: o.Json = False,
    out: o.TableFile = None,
    plot: o.Plot = None,
    html: o.Html = None,
) -> None:
    """See where your money goes, and which settings would safely save some."""
    outputs = Outputs(json, save_table=out, plot=plot, save_html=html)
    with progress_bar("files") as progress:
        result = sim.advise(
            paths or (),
            since=since,
            until=until,
            prices=prices,
            models=models or (),
            settings=settings,
            apply=apply,
            balanced=balanced,
            cheapest=cheapest,
            rework=rework,
            changed=changed,
            allowance=allowance,
            seed=seed,
            engine=engine,
            progress=progress,
        )
    outputs.deliver(result)
