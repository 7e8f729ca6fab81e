"""Finding and loading scenarios."""

import re
from typing import Any

from sim.errors import InputError, suggest
from sim.page.export import Columns, columns_of
from sim.page.parts import Page, Table
from sim.page.result import Result
from sim.scenario import catalogue, limit_presets, loading, shipped
from sim.scenario.loading import Overrides, ScenarioLike
from sim.scenario.schema import Scenario

KINDS = ("scenario", "preset", "limit_preset")

SOURCES = {"doc": "its own docs", "told": "a third party"}


def load(source: ScenarioLike = None, overrides: Overrides = (), **keys: Any) -> Scenario:
    """Load a scenario, and fill in its defaults.

    Args:
        source: A file, a bundled name, a mapping or another scenario. With none, it is the defaults alone.
        overrides: Values to lay over it, by dotted key.
        **keys: Short for overrides of the top-level keys.

    Example:
        >>> import sim
        >>> sim.load("heavy_coding", {"policy.autocompact_buffer": "20K"}, window="200K").window
        200000
    """
    return loading.load(source, [*loading.listed(overrides), *keys.items()])


class Catalogue(Result):
    """The bundled scenarios and presets."""

    def __init__(self) -> None:
        self._files = {"scenario": catalogue.bundled_scenarios(), "preset": catalogue.presets()}

    def text(self, name: str) -> str:
        """Return the YAML of a bundled scenario or preset as it is written, with its comments."""
        files = self._files["scenario"] | self._files["preset"]
        if preset := limit_presets.PRESETS.get(name.lower()):
            return preset.as_yaml(name.lower())
        if name.lower() not in files:
            advice = suggest(name.lower(), [*files, *limit_presets.PRESETS])
            raise InputError(f"no bundled scenario or preset is called {name!r}; {advice}")
        return shipped.text_of(files[name.lower()])

    def _entries(self, kind: str) -> list[dict[str, str]]:
        """Return the name and the purpose of everything of one of the `KINDS`."""
        if kind == "limit_preset":
            return [
                {"name": name, "about": f"{preset.about} From {SOURCES[preset.mark]}, on {preset.checked}."}
                for name, preset in limit_presets.PRESETS.items()
            ]
        return [
            {"name": name, "about": catalogue.first_comment(path)} for name, path in self._files[kind].items()
        ]

    def _document(self) -> dict[str, Any]:
        return {f"{kind}s": self._entries(kind) for kind in KINDS}

    def _columns(self) -> Columns:
        return columns_of({"kind": kind, **entry} for kind in KINDS for entry in self._entries(kind))

    def _page(self) -> Page:
        entries = {kind: self._entries(kind) for kind in KINDS}
        names = {kind: ", ".join(entry["name"] for entry in entries[kind]) for kind in KINDS}
        in_brief = [[entry["name"], _first_clause(entry["about"])] for entry in entries["scenario"]]
        in_full = []
        for kind in KINDS:
            rows = [[entry["name"], entry["about"]] for entry in entries[kind]]
            in_full.append(Table((kind.replace("_", " "), ""), rows, labels=2))
        return Page(
            "Bundled scenarios, which describe some work, and presets",
            "Try a scenario with `sim run NAME`, or copy it with `sim scenarios NAME > mine.yaml`.",
            [
                Table(("", ""), in_brief, labels=2),
                f"For an agent's rules, add --set policy.preset=NAME, with one of:\n{names['preset']}",
                f"For a provider's rate limits, add --set limits=NAME, with one of:\n{names['limit_preset']}",
            ],
            in_full,
        )


def _first_clause(sentence: str) -> str:
    return re.split(r"[:,.](?: |$)", sentence)[0]


def scenarios() -> Catalogue:
    """Return the catalogue of the scenarios and presets that come with the package.

    Example:
        >>> import sim
        >>> "workday" in [entry["name"] for entry in sim.scenarios().to_dict()["scenarios"]]
        True
    """
    return Catalogue()
