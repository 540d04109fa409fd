"""How every Numba kernel is compiled and cached.

`@kernel` is the default: callable from Python, without the GIL, and without Numba's runtime, so
it counts no references and cannot allocate. `@allocating` may make arrays. `@inlined` is a helper
for other kernels only: it costs them nothing to call, and a call from Python crashes.

A kernel cannot read a name that was imported with `lazy`.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba

from tiaoxu.util.fingerprints import module_fingerprint
from tiaoxu.util.folders import cache_folder

_config: Any = numba.config
_ANY_ORDER = {"reassoc", "contract", "nsz", "nnan", "arcp"}


def _cache_folder(source: str) -> Path:
    """Numba's own cache notices a change only in the kernel's file, and not the bounds-check flag.
    But a kernel has its callees and its constants compiled in, wherever they come from."""
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or cache_folder() / "kernels")
    checks = "-checked" if _config.BOUNDSCHECK else ""
    return root / f"{numba.__version__}{checks}-{module_fingerprint(Path(source))}"


def _can_write(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)


def is_cached(source: str) -> bool:
    """Whether any of the kernels in a source file is in the cache."""
    return any(_cache_folder(source).glob("*/*.nbi"))


def _compile[F: Callable[..., Any]](function: F, **options: object) -> F:
    jit: Any = numba.njit
    return cast(F, jit(error_model="numpy", no_cfunc_wrapper=True, **options)(function))


def _compile_cached[F: Callable[..., Any]](function: F, **options: object) -> F:
    folder = _cache_folder(function.__code__.co_filename)
    # Numba reads the folder when it wraps a function; other users of Numba keep their own.
    theirs = _config.CACHE_DIR
    _config.CACHE_DIR = str(folder)
    try:
        return _compile(function, cache=_can_write(folder), nogil=True, **options)
    finally:
        _config.CACHE_DIR = theirs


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
