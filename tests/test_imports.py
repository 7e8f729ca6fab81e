"""Imports run one way within a layer too, which the layers in pyproject.toml do not check."""

from graphlib import CycleError, TopologicalSorter

import grimp
import pytest


def circle_in(package):
    """Return modules that import each other in a circle, or none. Imports in functions and for types count."""
    graph = grimp.build_graph(package, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        return error.args[1]
    return []


def test_no_modules_import_each_other_in_a_circle():
    assert circle_in("sim") == []


@pytest.mark.parametrize("hidden_by", ["def later():", "if TYPE_CHECKING:"])
def test_a_hidden_circle_is_found(tmp_path, monkeypatch, hidden_by):
    (tmp_path / "ring").mkdir()
    (tmp_path / "ring/__init__.py").touch()
    (tmp_path / "ring/first.py").write_text("import ring.second\n")
    (tmp_path / "ring/second.py").write_text(f"{hidden_by}\n    import ring.first\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert set(circle_in("ring")) == {"ring.first", "ring.second"}
