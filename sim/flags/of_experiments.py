"""The flags that the experiments share."""

from typing import Annotated

from typer import Option

from sim.flags import options as o

Metrics = Annotated[
    list[str] | None,
    o.repeated("--metric", "METRIC", "A result to print and draw, such as cost_usd or compactions."),
]
AllowDiscards = Annotated[
    bool,
    Option("--allow-discards", help="Let a setting win though it throws far more away than the current one."),
]
