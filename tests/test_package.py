"""The package: its installed commands, extras and docstrings. `make wheel-check` tries the wheel itself."""

import ast
import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest

from sim.errors import EXTRAS, InputError, needing_extra

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]


@pytest.mark.skipif(not shutil.which("bash"), reason="there is no bash on PATH")
@pytest.mark.parametrize("program", PROJECT["scripts"])
@pytest.mark.parametrize("shell", ["", "bash"])
def test_bash_completes_commands_and_flags(program, shell, tmp_path):
    script = f"""
        {program} --show-completion {shell} > completion.sh && source completion.sh
        completer=$(complete -p {program} | sed 's/.*-F //; s/ .*//')
        tab() {{
            COMP_WORDS=({program} "$@"); COMP_CWORD=$#; COMPREPLY=()
            $completer {program}; echo "${{COMPREPLY[@]}}"
        }}
        tab sw
        tab run --ht
        tab run wor
    """
    environment = {
        "HOME": str(tmp_path),
        "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"],
        "PYTHONPATH": str(Path(__file__).parents[1]),
    }
    done = subprocess.run(
        ["bash", "-c", script], env=environment, cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.splitlines() == ["sweep", "--html", "workday"], done.stderr


def test_help_imports_nothing_heavy():
    code = "import sys, sim.cli.program, sim.page.result; sim.cli.program.program(); print(*sys.modules)"
    imported = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "sim.page.html" in imported
    assert imported.isdisjoint({"plotly", "jinja2", "numpy", "pandas", "matplotlib"})


def test_every_extra_has_its_libraries_named():
    assert {*EXTRAS, "dev"} == set(PROJECT["optional-dependencies"])


@pytest.mark.parametrize(
    ("has_pip", "installer"),
    [
        (True, [sys.executable, "-m", "pip", "install"]),
        (False, ["uv", "pip", "install", "--python", sys.executable]),
    ],
)
def test_a_missing_extra_is_installed_into_this_python(has_pip, installer, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: has_pip or None)
    with pytest.raises(InputError) as raised, needing_extra("dask", "--scheduler"):
        raise ImportError
    assert shlex.split(str(raised.value).partition("install it with: ")[2]) == [
        *installer,
        "dask",
        "distributed",
    ]


def public_definitions(node, name):
    """Yield a module or class, and the public classes, functions and methods in it, with their names."""
    yield name, node
    if isinstance(node, ast.Module | ast.ClassDef):
        for child in node.body:
            if isinstance(child, ast.ClassDef | ast.FunctionDef) and not child.name.startswith("_"):
                yield from public_definitions(child, f"{name}:{child.name}")


def test_most_public_definitions_have_a_docstring():
    root = Path(__file__).parents[1]
    definitions = [
        definition
        for path in sorted(root.glob("sim/**/*.py"))
        if path.stem == "__init__" or not path.stem.startswith("_")
        for definition in public_definitions(ast.parse(path.read_bytes()), path.relative_to(root))
    ]
    missing = [str(name) for name, node in definitions if not ast.get_docstring(node)]
    assert 1 - len(missing) / len(definitions) >= 0.8, "\n".join(["These have no docstring:", *missing])
