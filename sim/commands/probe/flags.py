"""The flags of `sim probe`."""

from typing import Annotated

from typer import Argument

import sim
from sim.flags import options as o
from sim.flags.of_setups import Env, SaveScenario, SettingsFile
from sim.flags.output import Outputs


def probe(
    harness: Annotated[
        str, Argument(metavar="HARNESS", help="claude-code, codex, gemini-cli, opencode or pi.")
    ],
    command: Annotated[
        str | None, o.flag("--command", "PATH", "The program. Default: the one on PATH.")
    ] = None,
    model: Annotated[str | None, o.flag("--model", "NAME", "The model that it is to ask for.")] = None,
    settings: SettingsFile = None,
    env: Env = None,
    timeout: Annotated[
        float, o.flag("--timeout", "SECONDS", "Stop the harness if one session takes longer.")
    ] = 45,
    overrides: o.Set = None,
    explain: o.Explain = False,
    json: o.Json = False,
    out: SaveScenario = None,
) -> None:
    """Measure where your installed coding agent compacts.

    It runs against a scripted server on this machine, in a temporary folder and with a made-up key, so it costs
    nothing. Of your settings, it gets only those that you name and that bear on the context.
    """
    outputs = Outputs(json, explain, save_scenario=out)
    result = sim.probe(
        harness,
        overrides or (),
        command=command,
        model=model,
        settings=settings,
        env=env or (),
        timeout=timeout,
    )
    outputs.deliver(result)
