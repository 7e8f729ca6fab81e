"""The names that a program can use, listed in the same way from a release and from today's code."""

import inspect

from typer.main import get_command

import sim


def flags(app):
    """Map `sim` and each of its commands to its flags."""
    group = get_command(app)
    return {
        name: sorted(flag for option in command.params for flag in option.opts if flag.startswith("-"))
        for name, command in {"sim": group, **group.commands}.items()
    }


def library():
    """Map each public name of `sim`, and each member of its classes, to the parameters that it takes."""
    things = {name: getattr(sim, name) for name in sim.__all__}
    classes = {name: thing for name, thing in things.items() if inspect.isclass(thing)}
    for name, owner in (classes | {"Scenario": sim.load()}).items():
        if not (inspect.isclass(owner) and issubclass(owner, Exception)):
            members = (member for member in dir(owner) if not member.startswith("_"))
            things |= {f"{name}.{member}": inspect.getattr_static(owner, member) for member in members}
    return {
        name: list(inspect.signature(thing).parameters.values()) if inspect.isfunction(thing) else []
        for name, thing in things.items()
    }


def by_place(parameters):
    """Name the parameters that a call can give by their place."""
    return [p.name for p in parameters if p.kind <= p.VAR_POSITIONAL and p.name != "self"]


def leaves(document, path=""):
    """Yield each value of a JSON document with its path."""
    if isinstance(document, dict | list) and document:
        for key, inner in document.items() if isinstance(document, dict) else enumerate(document):
            yield from leaves(inner, f"{path}/{key}")
    else:
        yield path, document


def keys(document, path=""):
    """Yield the path of each key of a JSON document, with `*` for any place in a list and for any metric.

    The keys of a scenario and the names of the metrics are left to the saved results, which hold them all.
    """
    if isinstance(document, list):
        for inner in document:
            yield from keys(inner, f"{path}/*")
    elif isinstance(document, dict) and not path.endswith("/scenario"):
        for key, inner in document.items():
            place = f"{path}/*" if path.endswith("/metrics") else f"{path}/{key}"
            yield place
            yield from keys(inner, place)
