"""How every Numba kernel is compiled and cached.

`@kernel` is the default: callable from Python, without the GIL, and without Numba's runtime, so
it counts no references and cannot allocate. `@allocating` may make arrays. `@inlined` is a helper
for other kernels only, and costs nothing to call.
"""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from tiaoxu.folders import cache_folder

Array: TypeAlias = NDArray[Any]
Record: TypeAlias = Any  # one element of a structured array, with its fields as attributes
Hash: TypeAlias = Any  # a 64-bit unsigned integer that wraps around
Function = TypeVar("Function", bound=Callable[..., Any])

_config: Any = numba.config


def _fingerprint() -> str:
    # Numba's cache notices neither a changed callee in another file nor the bounds-check flag.
    digest = hashlib.sha256(f"{numba.__version__} {_config.BOUNDSCHECK}".encode())
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        source = path.read_bytes()
        if b"\n@kernel" in source or b"\n@inlined" in source or b"\n@allocating" in source:
            digest.update(source)
    digest.update(Path(__file__).read_bytes())
    return digest.hexdigest()[:16]


FINGERPRINT = _fingerprint()
_CACHE = Path(os.environ.get("NUMBA_CACHE_DIR") or cache_folder() / "kernels") / FINGERPRINT


def _can_cache() -> bool:
    try:
        _CACHE.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(_CACHE, os.W_OK)


_CACHING = _can_cache()


def compiled(name: str) -> bool:
    """Whether the kernel `module.function` is in the cache."""
    return _CACHING and any(_CACHE.glob(f"*/{name}-*.nbi"))


def _compile(function: Function, **options: bool) -> Function:
    # Numba reads the folder when it wraps a function; other users of Numba keep their own.
    theirs, _config.CACHE_DIR = _config.CACHE_DIR, str(_CACHE)
    try:
        jit: Any = numba.njit
        return cast(Function, jit(error_model="numpy", no_cfunc_wrapper=True, **options)(function))
    finally:
        _config.CACHE_DIR = theirs


def kernel(function: Function) -> Function:
    return _compile(function, cache=_CACHING, nogil=True, _nrt=False)


def allocating(function: Function) -> Function:
    return _compile(function, cache=_CACHING, nogil=True, _nrt=True)


def inlined(function: Function) -> Function:
    return _compile(function, forceinline=True, no_cpython_wrapper=True, _nrt=False)


def frozen(values: Any, dtype: Any = None) -> Array:
    """A read-only array, of the same Numba type as a mapped one, so kernels compile once."""
    array = np.ascontiguousarray(values, dtype).view(np.ndarray)
    array.flags.writeable = False
    return array


def offsets(lengths: Any, dtype: Any = np.int32) -> Array:
    """Where each of some consecutive runs starts, and then where the last one ends."""
    starts = np.zeros(len(lengths) + 1, dtype)
    np.cumsum(lengths, out=starts[1:])
    return starts


@inlined
def mix(seed: Hash, value: int) -> Hash:
    """Fold an integer into a hash. The low bits are fit to index a table."""
    odd = np.uint64(0x9E3779B97F4A7C15)
    product = (np.uint64(seed) + np.uint64(value) + odd) * odd
    product = (product ^ (product >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    return product ^ (product >> np.uint64(32))


@inlined
def bucket(key: Hash, size: int) -> int:
    """The slot of a hash in a table whose size is a power of two."""
    return int(np.int64(key) & (size - 1))
