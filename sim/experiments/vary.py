"""Reading `--vary`: from what a user wrote to the axes of a space."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from sim.errors import InputError
from sim.experiments.space import MOST_CELLS, Axis, JsonText, Space, value_of
from sim.notation.nodes import Node, at_dotted_key, from_python
from sim.scenario.loading import load, typed
from sim.scenario.schema import Scenario

Vary = Mapping[str, str | Iterable[Any]] | Iterable[str]
"""Each key with its values, or with `a,b,c`, `LOW:HIGH` or `LOW:HIGH:COUNT`; or `KEY=...` as on the command line."""

MOST_AXES = 64
_RANGE = re.compile(r"""([^:{}\[\]"']+):([^:{}\[\]"']+)(?::([^:]*))?""")


def space_of(scenario: Scenario, vary: Vary, *, fixed: Sequence[str] = ()) -> Space:
    """Read `--vary` into the space of scenarios that an experiment explores.

    Keys in `fixed` may not be varied.
    """
    written: dict[str, _Written] = {}
    problems: list[str] = []
    for key, values in _pairs(vary):
        key = key.strip().lower()
        try:
            if key in fixed:
                raise InputError(f"--vary {key}: this command cannot vary it; set it with --{key}")
            if any(_overlap(key, earlier) for earlier in written):
                raise InputError(f"--vary {key}: is varied twice; give all its values in one --vary")
            written[key] = _written(key, values)
        except InputError as error:
            problems += error.problems
    if not problems and not 1 <= len(written) <= MOST_AXES:
        raise InputError(
            f"--vary: give 1 to {MOST_AXES} keys, such as --vary policy.autocompact_buffer=5K:30K"
        )
    axes = []
    for key in written:
        try:
            axes.append(_axis(scenario, key, written))
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(*problems)
    return Space(scenario, tuple(axes))


def _pairs(vary: Vary) -> Iterable[tuple[str, str | Iterable[Any]]]:
    """Return each key with its values, from a mapping or from texts such as `KEY=a,b,c`."""
    if isinstance(vary, Mapping):
        return vary.items()
    if isinstance(vary, str):
        vary = [vary]
    parts = (assignment.partition("=") for assignment in vary)
    return [(key, values) for key, _, values in parts]


def _overlap(first: str, second: str) -> bool:
    """Say whether two dotted keys are the same, or one lies under the other."""
    return first == second or first.startswith(f"{second}.") or second.startswith(f"{first}.")


class _Written(NamedTuple):
    """The values of a `--vary`, before the scenario has read them."""

    nodes: list[Node]
    is_range: bool = False
    steps: str | None = None


def _written(key: str, values: str | Iterable[Any]) -> _Written:
    """Split a key's values into nodes: the two ends of a range, or each value of a list."""
    if not isinstance(values, Iterable):
        values = [values]
    if not isinstance(values, str):
        nodes = [from_python(value, f"--vary {key}") for value in values]
    elif ends := _RANGE.fullmatch(values.strip()):
        low, high, steps = ends.groups()
        place = f"--vary {key}={low}:{high}"
        return _Written([from_python(end.strip(), place) for end in (low, high)], is_range=True, steps=steps)
    else:
        problems: list[str] = []
        listed = typed("values", f"[{values}]", f"--vary {key}={values[:60]}", problems).value["values"].value
        nodes = listed if isinstance(listed, list) else []  # a stray bracket can make a mapping of it
        if problems:
            raise InputError(*(problem.replace("inside [...] ", "") for problem in problems))
    if not key or not 1 <= len(nodes) <= MOST_CELLS:
        raise InputError(
            f"--vary {key}: expected KEY=a,b,c (up to {MOST_CELLS:,}), KEY=LOW:HIGH or KEY=LOW:HIGH:COUNT"
        )
    return _Written(nodes)


def _axis(scenario: Scenario, key: str, written: Mapping[str, _Written]) -> Axis:
    """Return the axis of one key, with its values as the scenario reads them."""

    def resolved(node: Node) -> Any:
        """Return a value as the scenario reads it: 20K is 20000. A mapping stays as it was given, as JSON."""
        layer = at_dotted_key(key, node)
        try:
            loaded = load(scenario, [layer])
        except InputError:  # some keys are legal only together
            loaded = load(scenario, [*others, layer])
        if isinstance(node.value, dict | list):
            return JsonText(json.dumps(node.bare()))
        return value_of(loaded, key, node.value)

    others = [at_dotted_key(name, values.nodes[0]) for name, values in written.items() if name != key]
    if written[key].is_range:
        return _range(key, written[key], resolved)
    return Axis(key, tuple(dict.fromkeys(map(resolved, written[key].nodes))))


def _range(key: str, written: _Written, resolved: Callable[[Node], Any]) -> Axis:
    """Return the axis of `LOW:HIGH`, or the listed values of `LOW:HIGH:COUNT`."""
    place, count = written.nodes[0].place, written.steps
    ends = [resolved(node) for node in written.nodes]
    suffix = "%" if all(str(end).endswith("%") for end in ends) else ""
    if not suffix and not all(type(end) in (int, float) for end in ends):
        raise InputError(f"{place}: a range needs two numbers of one kind; list other values as a,b,c")
    low, high = (float(str(end).removesuffix("%")) for end in ends)
    if low >= high:
        raise InputError(f"{place}: LOW must be below HIGH")
    whole = high - low >= 100 and low.is_integer() and high.is_integer()
    axis = Axis(key, (low, high), is_range=True, whole=whole, suffix=suffix)
    try:
        resolved(from_python(f"{low + min(0.5, (high - low) / 2):.7f}{suffix}", place))
    except InputError:
        axis = Axis(key, (low, high), is_range=True, whole=True)  # the key takes no fractions
    if count is None:
        return axis
    if not re.fullmatch(r"\d{1,9}", count.strip()) or not 2 <= int(count) <= MOST_CELLS:
        raise InputError(
            f"{place}:{count}: COUNT must be a whole number from 2 to the limit of {MOST_CELLS:,}"
        )
    return Axis(key, axis.steps(int(count)))
