"""Numba's compiler, without the work that it repeats.

Numba optimises every function, wraps it for Python and C, and makes machine code of it; then it
does all that again inside each caller. Here a kernel that another one calls is only translated,
and the outermost is optimised once, whole. This builds on classes that Numba does not document, so
`pyproject.toml` names the newest release that it was tested with.
"""

import gc
from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import entrypoints
from numba.core.ccallback import CFunc
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher

from chordwire.compiling import compiling
from chordwire.kernel.cache import KernelCache

_OPTIONS = {
    # Full fastmath would make `isnan` always false; these two flags vectorise as well.
    "fastmath": {"reassoc", "contract"},
    "error_model": "numpy",
}
_KERNEL_OPTIONS = _OPTIONS | {"nopython": True, "no_cfunc_wrapper": True}


class _WholeLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        """The passes over the whole module include those over each function."""
        module.data_layout = self._codegen._data_layout


class _InnerLibrary(_WholeLibrary):
    def _optimize_final_module(self) -> None:
        """Left to the caller's library."""

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _WholeCompiler(Compiler):  # type: ignore[misc]
    def __init__(self, *arguments: Any) -> None:
        entrypoints.init_all()
        super().__init__(*arguments)

    def compile_extra(self, function: Callable[..., object]) -> Any:
        self.state.library = _WholeLibrary(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        collecting = gc.isenabled()
        gc.disable()  # Collections would take a seventh of the time, and free little.
        try:
            with compiling():
                return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()


class _InnerCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., object]) -> Any:
        self.state.library = _InnerLibrary(self.state.targetctx.codegen(), function.__qualname__)
        self.state.flags.no_compile = True
        result = super().compile_extra(function)
        # With no machine code to enter, the description serves as the function's identity.
        self.state.targetctx.insert_user_function(result.fndesc, result.fndesc, [result.library])
        return result._replace(entry_point=result.fndesc)


class _InnerKernel(CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """Compile once for a type, where Numba would for each constant that is passed."""
        return super().get_call_template([types.unliteral(kind) for kind in arguments], keywords)

    def add_overload(self, result: Any) -> None:
        self.overloads[tuple(result.signature.args)] = result


class Kernel(CPUDispatcher):  # type: ignore[misc]
    """A function that is compiled when Python first calls it, or as part of a kernel that does."""

    def __init__(self, function: Callable[..., object]) -> None:
        # Only what allocates needs Numba's reference counts, and no kernel of the engine may.
        options = _KERNEL_OPTIONS | {"_nrt": not function.__module__.startswith("chordwire.")}
        super().__init__(function, {}, options | {"nogil": True}, _WholeCompiler)
        self._cache = KernelCache(function)
        inner_options = options | {"no_cpython_wrapper": True}
        self._inner = _InnerKernel(function, {}, inner_options, _InnerCompiler)

    def _compilation_chain_init_hook(self) -> None:
        """Numba's extensions are slow to import, and needed only if the cache misses."""

    @property
    def _numba_type_(self) -> Any:
        return self._inner._numba_type_


def c_callback(function: Callable[..., object], signature: Any, variables: dict[str, Any]) -> Any:
    """Compile `function` now, for C to call at its `address`. `variables` fixes locals' types."""
    kinds = signature.args, signature.return_type
    callback = CFunc(function, kinds, variables, dict(_OPTIONS), _WholeCompiler)
    callback._cache = KernelCache(function)
    callback.compile()
    return callback
