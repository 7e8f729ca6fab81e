"""Numba's cache on disk, made so that a damaged file or a full disk costs only a compilation.

Numba has no public way to check what it stores, so this leans on its private classes. A version in which they have
changed costs only a compilation too, and fails the tests that look for a function on disk.
"""

import hashlib
import os
import pickle
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

ENGINES = Path(__file__).parent
MARK = f"kernel.{sys.implementation.cache_tag}.checksum"
KERNEL_SOURCES = (
    *("model/*.py", "mechanisms/*.py", "engines/compiled*.py"),
    *(f"engines/{name}.py" for name in ("assembled", "linked_only", "loop", "scheduler", "unrolled")),
)


@cache
def checksum() -> str:
    """Return a hash of all that goes into the fast engine's kernel: the source, Python and Numba."""
    digest = hashlib.sha256(f"{sys.version} {version('numba')}".encode())
    for pattern in KERNEL_SOURCES:
        for file in sorted(ENGINES.parent.glob(pattern)):
            digest.update(file.name.encode() + file.read_bytes())
    return digest.hexdigest()[:16]


def mark_kernel(kernel: Any) -> None:
    """Write beside the stored kernel whose it is, for `holds_kernel` to read."""
    with suppress(Exception):
        if kernel._cache.is_stored and not holds_kernel():
            Path(kernel._cache.cache_path, MARK).write_bytes(_identity())


def holds_kernel() -> bool:
    """Say whether the kernel is on disk. To ask Numba would take most of the time of loading it."""
    with suppress(OSError, RuntimeError):  # a folder cannot be read, or the user has no home
        return any(mark.read_bytes() == _identity() for mark in _marks())
    return False


def _identity() -> bytes:
    return os.fsencode(f"{checksum()} {ENGINES}")


def _marks() -> Iterator[Path]:
    """Yield the marks in the folders where Numba keeps code: the one it is told, or else ours and the user's."""
    of_any_install = f"{ENGINES.name}_*/{MARK}"
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield from Path(chosen).glob(of_any_install)
        return
    if os.access(ENGINES, os.W_OK):
        yield from ENGINES.glob(f"__pycache__/{MARK}")
        return
    by_platform = {"darwin": "~/Library/Caches/numba", "win32": "~/AppData/Local/numba/Cache"}
    usual = Path(os.environ.get("XDG_CACHE_HOME", "~/.cache"), "numba")
    yield from Path(by_platform.get(sys.platform, usual)).expanduser().glob(of_any_install)


def cached(kernel: Any) -> Any:
    """Return a Numba function, which now keeps what it compiles on disk if that can be done."""
    # It cannot if neither the package nor the user's cache folder can be written, or if Numba has changed.
    with suppress(Exception):
        kernel._cache = _checked_cache(kernel.py_func)
    return kernel


def _checked_cache(function: Callable[..., Any]) -> Any:
    """Return a cache for a function, in which whatever goes wrong is only a miss."""
    from numba.core.caching import CompileResultCacheImpl, FunctionCache
    from numba.core.serialize import dumps

    class Checked(CompileResultCacheImpl):
        """Stores machine code under zlib's checksum, since damaged code would load and then crash."""

        def reduce(self, compiled: Any) -> bytes:
            return zlib.compress(dumps(super().reduce(compiled)), level=1)

        def rebuild(self, context: Any, stored: bytes) -> Any:
            return super().rebuild(context, pickle.loads(zlib.decompress(stored)))

    class Cache(FunctionCache):
        _impl_class = Checked
        is_stored = False

        def load_overload(self, *arguments: Any, **keywords: Any) -> Any:
            try:
                loaded = super().load_overload(*arguments, **keywords)
            except Exception:  # unpickling garbage can raise anything
                with suppress(Exception):
                    self.flush()
                return None
            self.is_stored = loaded is not None
            return loaded

        def save_overload(self, *arguments: Any, **keywords: Any) -> None:
            with suppress(Exception):  # it reads the index again, which a full disk may have left damaged
                super().save_overload(*arguments, **keywords)
                self.is_stored = True

    checked = Cache(function)
    if not isinstance(checked._impl, Checked):
        raise TypeError("this Numba would store machine code with no checksum")
    return checked
