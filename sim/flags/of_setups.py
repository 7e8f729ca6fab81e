"""The flags that describe a real set-up."""

from pathlib import Path
from typing import Annotated

from sim.flags import options as o

Env = Annotated[
    list[str] | None, o.repeated("--env", "NAME=VALUE", "An environment variable that the agent runs with.")
]
SettingsFile = Annotated[
    list[str] | None, o.repeated("--settings", "FILE", "A settings file of the agent; later ones win.")
]
SaveScenario = Annotated[Path | None, o.output("--out", "Save the set-up as a scenario.")]
