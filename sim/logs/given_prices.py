"""The prices that a user gives for the models in logs, in the words of the scenario key `prices`."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from sim.accounts import UNNAMED
from sim.errors import InputError
from sim.notation import units
from sim.notation.fields import keys_of, plain
from sim.notation.nodes import Node, at_dotted_key, from_python
from sim.scenario.billing import EXAMPLE, NOT_GIVEN, Billing
from sim.scenario.own_prices import Prices
from sim.scenario.prices import at_provider, model_name

PricesArgument = Mapping[str, Any] | str | Iterable[str] | None
"""Prices for all models, or a mapping from models' names to prices, or `[MODEL=]{...}` as on the command line."""

_KEYS = {key.name for key in keys_of(Prices)}


class GivenPrices(NamedTuple):
    """Prices for all models, and those for single ones, which are laid over them."""

    for_all: Prices = NOT_GIVEN
    by_model: Mapping[str, Prices] = {}

    def billing(self, model: str, provider: str = "") -> Billing:
        """Give the billing of a model at a provider, both named as a log names them."""
        given = (self.by_model[name] for name in names_of(model, provider) if name in self.by_model)
        return Billing(at_provider(_name(model), provider), next(given, self.for_all))

    def as_flags(self) -> list[str]:
        """Write them as the values of `--prices`."""
        named = {"": self.for_all} | {f"{model}=": given for model, given in self.by_model.items()}
        return [
            name + json.dumps(price_keys(given)["prices"])
            for name, given in named.items()
            if given != NOT_GIVEN
        ]


def names_of(model: str, provider: str) -> tuple[str, ...]:
    """Return the names under which prices may be given for a logged model, the most exact first."""
    name = _name(model)
    return f"{provider.lower()}/{name}", at_provider(name, provider), name, name.partition("/")[2]


def _name(model: str) -> str:
    try:
        return model_name(model)
    except ValueError:
        return UNNAMED


def price_keys(given: Prices) -> dict[str, Any]:
    """Give prices as the keys of a scenario; there are none if nothing was given."""
    if given == NOT_GIVEN:
        return {}
    return {"prices": {key: value for key, value in plain(given).items() if value is not None}}


def read_prices(argument: PricesArgument) -> GivenPrices:
    """Read `--prices`, or the argument of that name."""
    if not argument:
        return GivenPrices()
    from sim.scenario.loading import load  # which imports every mechanism

    layers: dict[str, list[Node]] = {"": []}
    for model, layer in _layers(argument):
        name = units.argument("--prices", model_name, model) if model else ""
        layers.setdefault(name, []).append(layer)
    for_all = layers.pop("")

    def merged(own: list[Node]) -> Prices:
        if not own:
            return NOT_GIVEN
        return load(None, own).prices or NOT_GIVEN

    return GivenPrices(merged(for_all), {name: merged(for_all + own) for name, own in layers.items()})


def _layers(argument: Mapping[str, Any] | str | Iterable[str]) -> Iterator[tuple[str, Node]]:
    """Yield each model that prices are given for, or "" for all, with those prices as a layer of a scenario."""
    from sim.scenario.loading import typed

    if isinstance(argument, Mapping):
        named = {
            key: value for key, value in argument.items() if key not in _KEYS and isinstance(value, Mapping)
        }
        for_all = {key: value for key, value in argument.items() if key not in named}
        for model, value in ({"": for_all} | named).items():
            yield model, at_dotted_key("prices", from_python(value, f"prices {model}".strip()))
        return
    for written in [argument] if isinstance(argument, str) else argument:
        model, brace, rest = written.partition("{")
        place, model = f"--prices {written[:80]}", model.strip()
        if not brace or model[-1:] not in ("", "="):
            raise InputError(f"{place}: expected '{EXAMPLE}' for all models, or 'MODEL={{...}}' for one")
        problems: list[str] = []
        yield model[:-1].strip(), typed("prices", brace + rest, place, problems)
        if problems:
            raise InputError(*problems)
