"""The flags of `sim scenarios`."""

from typing import Annotated

from typer import Argument

import sim
from sim.flags import options as o
from sim.flags.output import Outputs


def scenarios(
    name: Annotated[str | None, Argument(metavar="NAME", help="The one to print.")] = None,
    explain: o.Explain = False,
    json: o.Json = False,
) -> None:
    """List the bundled scenarios and presets, or print one."""
    catalogue = sim.scenarios()
    if name is None:
        Outputs(json, explain).deliver(catalogue)
    elif json:
        from sim.page.export import as_json

        print(as_json({"name": name, "text": catalogue.text(name)}))
    else:
        print(catalogue.text(name), end="")
