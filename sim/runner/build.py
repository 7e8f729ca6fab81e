"""Telling apart two installations that could give different results, though they share a version."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

from sim.version import __version__

PACKAGE = Path(__file__).parents[1]


@cache
def this_build() -> str:
    """Name this installation: its version and checksum, its table of prices, and the NumPy that draws its numbers."""
    numpy = ".".join(version("numpy").split(".")[:2])  # its random numbers may change in a feature release
    return f"{__version__}+{checksum(PACKAGE)} (genai-prices {version('genai-prices')}, NumPy {numpy})"


def checksum(package: Path) -> str:
    """Return a checksum of all the code and data in a package, which is the same on every platform."""
    names = sorted(file.relative_to(package).as_posix() for file in package.rglob("*") if file.is_file())
    digest = hashlib.sha256()
    for name in names:
        if any(part.startswith(".") or part == "__pycache__" for part in name.split("/")):
            continue
        content = (package / name).read_bytes().replace(b"\r\n", b"\n")
        digest.update(name.encode() + hashlib.sha256(content).digest())
    return digest.hexdigest()[:12]
