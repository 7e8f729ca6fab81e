"""A quicker way for Numba to compile the functions that only the kernel calls.

Numba optimises every function together with all that it calls, and makes machine code of that. So a rule six calls
deep is optimised and assembled seven times, though only the kernel's copy is ever run. This leaves both to the kernel.
It leans on private methods, so any version that it has not been tried with compiles in the usual, slower way.
"""

from functools import cache
from typing import Any

TRIED_WITH = ("0.68.",)
"""Add a version of Numba here once the tests that hold the two engines to each other pass with it."""


def options_for(numba_version: str) -> dict[str, Any]:
    """Return the options with which to compile a function that only the kernel calls.

    >>> options_for("9.0.0")
    {}
    """
    return {"pipeline_class": _pipeline()} if numba_version.startswith(TRIED_WITH) else {}


@cache
def _pipeline() -> type:
    """Return Numba's compiler, changed so that it leaves a function's optimising and assembling to its caller."""
    from numba.core.codegen import JITCodeLibrary
    from numba.core.compiler import Compiler

    class Library(JITCodeLibrary):
        """One function's code, which can be linked into another's but not run."""

        _final_module: Any

        def _optimize_final_module(self) -> None:
            pass

        def _finalize_final_module(self) -> None:
            # Numba needs the addresses of its variables, so LLVM gets a copy whose functions are said to be elsewhere.
            whole = self._final_module
            self._final_module = whole.clone()
            for function in self._final_module.functions:
                if not function.is_declaration:
                    function.linkage = "available_externally"
            super()._finalize_final_module()
            self._final_module = whole

    class LinkedOnly(Compiler):
        def define_pipelines(self) -> Any:
            self.state.library = Library(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
            return super().define_pipelines()

    return LinkedOnly
