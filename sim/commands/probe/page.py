"""The page of `sim probe`, and the scenario that it writes."""

from sim.commands.probe.measuring import LINES, Probe
from sim.page.parts import Page, Table
from sim.page.scenario_text import changes_text
from sim.phrases.runs import describe_settings

GATEWAY = (
    "The harness saw a gateway (our own server, with a made-up key, at no cost), "
    "and may act differently on the provider's own service or with a subscription."
)
LABELS = {"auto_compact": "It compacts by itself at", "blocking": "It blocks new requests at"}


def page(found: Probe) -> Page:
    """Return the measured lines beside the predicted ones."""
    measured = {name: line and line.tokens for name, line in found.measured.items()}
    rows = [[LABELS[name], *(_size(each[name]) for each in (measured, found.predicted))] for name in LINES]
    trigger = measured["auto_compact"]
    does = f"compacts at {trigger:,} tokens" if trigger else "does not compact at any size by itself"
    verdict = "Our prediction differs: trust the measurement, which --out saves as a scenario."
    widest = max((line.high - line.low for line in found.measured.values() if line), default=0)
    precision = (
        f"The harness adds a little of its own to our count, so each figure is good to {widest:,} tokens. "
        * (widest > 0)
    )
    return Page(
        f"{found.harness.title} {found.version} · {found.model} · against a scripted server",
        f"{found.harness.title} {does}. {verdict if found.differing else 'That is as we predict.'}",
        [
            Table(("", "measured", "predicted"), rows),
            *describe_settings(found.setup),
            *(
                f"{name} is not used as written: {why}. {fix}"
                for name, why, fix in found.setup.settings.ignored
            ),
            precision + GATEWAY,
        ],
    )


def _size(tokens: int | None) -> str:
    return "never" if tokens is None else f"{tokens:,}"


def scenario(found: Probe) -> str:
    """Return the YAML of the set-up as it was measured."""
    return changes_text(
        [f"The lines of {found.harness.title} {found.version}, as `sim probe` measured them."],
        found.as_scenario(),
    )
