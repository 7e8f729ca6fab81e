"""The page of `sim probe`, and the scenario that it writes."""

from sim import text
from sim.commands.probe.measuring import LINES, Probe
from sim.page.parts import Page, PageItem, Table
from sim.page.scenario_text import changes_text
from sim.phrases.runs import describe_settings

GATEWAY = (
    "The harness saw a gateway (our own server, with a made-up key, at no cost), "
    "and may act differently on the provider's own service or with a subscription."
)
LABELS = {"auto_compact": "It compacts by itself at", "blocking": "It blocks new requests at"}
MOST_IGNORED = 3


def page(probe: Probe) -> Page:
    """Return the measured lines beside the predicted ones."""
    measured = probe.measured_tokens
    rows = [[LABELS[name], _size(measured[name]), _size(probe.predicted[name])] for name in LINES]
    trigger = measured["auto_compact"]
    does = f"compacts at {trigger:,} tokens" if trigger else "does not compact at any size by itself"
    verdict = "That is as we predict, so `sim calc` holds for it."
    if probe.differing:
        verdict = "Our prediction differs, so trust this: save it with --out mine.yaml, then run `sim calc mine.yaml`."
    ignored = [f"{setting.message} {setting.fix}" for setting in probe.setup.settings.ignored]
    blocks: list[PageItem] = [Table(("", "measured", "predicted"), rows), *ignored[:MOST_IGNORED]]
    if unshown := ignored[MOST_IGNORED:]:
        blocks.append(f"--explain has {text.plural(len(unshown), 'more setting')} that it ignores.")
    return Page(
        f"{probe.harness.title} {probe.version} · {probe.model} · against a scripted server",
        f"{probe.harness.title} {does}. {verdict}",
        [*blocks, GATEWAY],
        [*unshown, *describe_settings(probe.setup), *_precision(probe)],
    )


def _precision(probe: Probe) -> list[str]:
    """Return a note on how precise the figures are, unless they are exact."""
    widest = max((line.high - line.low for line in probe.measured.values() if line), default=0)
    if widest <= 0:
        return []
    return [
        f"The harness adds a little of its own to our count, so each figure is good to {widest:,} tokens."
    ]


def _size(tokens: int | None) -> str:
    return "never" if tokens is None else f"{tokens:,}"


def scenario(probe: Probe) -> str:
    """Return the YAML of the set-up as it was measured."""
    return changes_text(
        [f"The lines of {probe.harness.title} {probe.version}, as `sim probe` measured them."],
        probe.as_scenario(),
    )
