"""How every Numba kernel is compiled and cached.

`@kernel` is the default: callable from Python, without the GIL, and without Numba's runtime, so
it counts no references and cannot allocate. `@allocating` may make arrays. `@inlined` is a helper
for other kernels only: it costs them nothing to call, and a call from Python crashes. A
`@subroutine` is such a helper that may make arrays. Both are much quicker to compile.

A kernel cannot read a name that was imported with `lazy`.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numba

from tiaoxu.util.kernel_cache import KernelCache
from tiaoxu.util.kernel_compiler import KernelCompiler

_ANY_ORDER = {"reassoc", "contract", "nsz", "nnan", "arcp"}


def _compile[F: Callable[..., Any]](function: F, **options: object) -> F:
    jit: Any = numba.njit
    options |= {"error_model": "numpy", "no_cfunc_wrapper": True}
    return cast(F, jit(pipeline_class=KernelCompiler, **options)(function))


def _compile_cached[F: Callable[..., Any]](function: F, **options: object) -> F:
    compiled: Any = _compile(function, nogil=True, **options)
    compiled._cache = KernelCache(function)  # what `cache=True` would set
    compiled.compile = partial(compiled._cache.in_turn, compiled.compile)
    return cast(F, compiled)


def kernel[F: Callable[..., Any]](function: F) -> F:
    """A kernel that cannot allocate, and so counts no references."""
    return _compile_cached(function, _nrt=False)


def allocating[F: Callable[..., Any]](function: F) -> F:
    """A kernel that may make arrays."""
    return _compile_cached(function, _nrt=True)


def vectorised[F: Callable[..., Any]](function: F) -> F:
    """A kernel that may add its numbers up in any order."""
    return _compile_cached(function, _nrt=False, fastmath=_ANY_ORDER)


def inlined[F: Callable[..., Any]](function: F) -> F:
    """A helper that only kernels can call."""
    return _compile(function, forceinline=True, no_cpython_wrapper=True, _nrt=False)


def subroutine[F: Callable[..., Any]](function: F) -> F:
    """A helper that only allocating kernels can call, and that may make arrays."""
    return _compile(function, no_cpython_wrapper=True, _nrt=True)
