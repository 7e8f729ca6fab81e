"""Numba's cache on disk, made so that a damaged file or a full disk costs only a compilation.

Numba has no public way to check what it stores, so this leans on its private classes. A version in which they have
changed costs only a compilation too, and fails the tests that look for a function on disk.
"""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any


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

        def load_overload(self, *arguments: Any, **keywords: Any) -> Any:
            try:
                return super().load_overload(*arguments, **keywords)
            except Exception:  # unpickling garbage can raise anything
                with suppress(Exception):
                    self.flush()
                return None

        def save_overload(self, *arguments: Any, **keywords: Any) -> None:
            with suppress(Exception):  # it reads the index again, which a full disk may have left damaged
                super().save_overload(*arguments, **keywords)

    cache = Cache(function)
    if not isinstance(cache._impl, Checked):
        raise TypeError("this Numba would store machine code with no checksum")
    return cache
