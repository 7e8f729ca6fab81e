"""The scenarios and presets that come with the package."""

from functools import cache
from pathlib import Path

HERE = Path(__file__).parent
DEFAULTS = HERE / "defaults.yaml"


def bundled_scenarios() -> dict[str, Path]:
    """Return the file of each scenario that comes with the package, by name."""
    # A wheel carries them inside the package; a checkout has them at its top.
    packaged = HERE / "bundled"
    return _by_name(packaged if packaged.is_dir() else HERE.parents[1] / "scenarios")


def presets() -> dict[str, Path]:
    """Return the file of each preset (a ready-made policy) that comes with the package, by name."""
    return _by_name(HERE / "presets")


def first_comment(path: Path) -> str:
    """Return what a bundled file is for, which the comment on its first line says."""
    return path.read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")


@cache
def _by_name(folder: Path) -> dict[str, Path]:
    """Return a folder's YAML files by name, in order."""
    return {path.stem: path for path in sorted(folder.glob("*.yaml"), key=lambda path: path.stem)}
