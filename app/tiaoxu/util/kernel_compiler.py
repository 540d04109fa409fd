"""Numba's compiler, without the work that these kernels do not need.

Numba optimises each function three times, unrolls and vectorises every loop, and makes machine code
even of a helper that is only ever inlined. Most loops here run two or three times, so unrolling
them only makes the code longer and slower.
"""

from typing import Any

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


def _run(library: Any, module: Any, *passes: str) -> None:
    manager = binding.create_new_module_pass_manager()
    for name in passes:
        getattr(manager, f"add_{name}_pass")()
    manager.run(module, library.codegen._pass_builder())


class _Library(JITCodeLibrary):  # type: ignore[misc]
    """The code of one kernel, with that of all its callees."""

    def __init__(self, codegen: Any, name: str, flags: Any) -> None:
        super().__init__(codegen, name)
        self._flags = flags
        self.enable_object_caching()

    def add_ir_module(self, module: Any) -> None:
        if not self._flags.fastmath:  # which only a vectorised kernel has
            for function in module.functions:
                function.attributes.add("optsize")
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self.codegen._data_layout
        # Without the third, a record would be copied byte by byte.
        _run(self, module, "sroa", "simplify_cfg", "mem_copy_opt", "refprune")

    def _optimize_final_module(self) -> None:
        if self._flags.no_cpython_wrapper:  # a helper, which its callers will optimise
            return
        if self._flags.nrt:
            super()._optimize_final_module()
        else:  # the first of Numba's two rounds is for pruning reference counts
            manager, builder = self.codegen._module_pass_manager()
            manager.run(self._final_module, builder)

    def _finalize_specific(self) -> None:
        if self._flags.no_cpython_wrapper:
            self._finalized = True
            self._get_module_for_linking()  # takes its own copy
            for function in self.get_defined_functions():
                function.linkage = "internal"
            _run(self, self._final_module, "global_dead_code_eliminate")
        super()._finalize_specific()


class KernelCompiler(Compiler):  # type: ignore[misc]
    """For Numba's `pipeline_class`."""

    def compile_extra(self, function: Any) -> Any:
        state = self.state
        state.library = _Library(state.targetctx.codegen(), function.__qualname__, state.flags)
        return super().compile_extra(function)
