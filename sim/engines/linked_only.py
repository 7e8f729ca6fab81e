"""A quicker way for Numba to compile the functions that only the kernel calls.

Numba optimises every function together with all that it calls, and makes machine code of that. So a rule six calls
deep is optimised and assembled seven times, though only the kernel's copy is ever run. This leaves both to the kernel.
It leans on private methods. In a version that has renamed them it does nothing, and compiling only takes longer.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _Library(JITCodeLibrary):
    """One function's code, which can be linked into another's but not run."""

    _final_module: Any

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        # Numba needs the addresses of its variables, so LLVM is given a copy whose functions are said to be elsewhere.
        whole = self._final_module
        self._final_module = whole.clone()
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"
        super()._finalize_final_module()
        self._final_module = whole


class LinkedOnly(Compiler):
    """The `pipeline_class` of such a function."""

    def define_pipelines(self) -> Any:
        self.state.library = _Library(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        return super().define_pipelines()
