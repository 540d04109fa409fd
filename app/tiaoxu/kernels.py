"""How every Numba kernel is compiled and cached.

`@kernel` is the default: callable from Python, without the GIL, and without Numba's runtime, so
it counts no references and cannot allocate. `@allocating` may make arrays. `@inlined` is a helper
for other kernels only, and costs nothing to call.
"""

import hashlib
import os
import re
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from tiaoxu.folders import cache_folder

Array: TypeAlias = NDArray[Any]
Record: TypeAlias = Any  # one element of a structured array, with its fields as attributes
Hash: TypeAlias = Any  # a 64-bit unsigned integer that wraps around
wide: Callable[[Any], int] = np.int64  # type: ignore[assignment]  # so that a tuple is of one type
Function = TypeVar("Function", bound=Callable[..., Any])

_config: Any = numba.config
_ANY_ORDER = {"reassoc", "contract", "nsz", "nnan", "arcp"}
_PACKAGE = Path(__file__).parent
_IMPORT = re.compile(rb"^from tiaoxu([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_SOURCES = {
    ".".join(path.relative_to(_PACKAGE.parent).with_suffix("").parts): source
    for path in sorted(_PACKAGE.rglob("*.py"))
    if b"\nfrom tiaoxu.kernels import" in (source := path.read_bytes()) or path.name == "kernels.py"
}


def _digest(parts: Iterable[object]) -> str:
    return hashlib.sha256(repr([numba.__version__, *parts]).encode()).hexdigest()[:16]


@cache
def _fingerprint(module: str) -> str:
    """Of a module and the kernels that it imports: Numba's cache notices neither a changed callee
    in another file nor the bounds-check flag."""
    source, imported = _SOURCES.get(module, b""), set()
    for package, names in _IMPORT.findall(source):
        parent = f"tiaoxu{package.decode()}"
        imported |= {parent, *(f"{parent}.{name}" for name in re.findall(r"\w+", names.decode()))}
    callees = map(_fingerprint, sorted(imported & _SOURCES.keys()))
    return _digest([_config.BOUNDSCHECK, hashlib.sha256(source).digest(), *callees])


FINGERPRINT = _digest(map(_fingerprint, _SOURCES))
_CACHE = Path(os.environ.get("NUMBA_CACHE_DIR") or cache_folder() / "kernels")


def _can_cache() -> bool:
    try:
        _CACHE.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(_CACHE, os.W_OK)


_CACHING = _can_cache()


def _folder(module: str) -> Path:
    return _CACHE / (_fingerprint(module) if module in _SOURCES else FINGERPRINT)


def compiled(module: str) -> bool:
    """Whether any of a module's kernels is in the cache."""
    return _CACHING and any(_folder(module).glob("*/*.nbi"))


def _compile(function: Function, **options: object) -> Function:
    # Numba reads the folder when it wraps a function; other users of Numba keep their own.
    theirs, _config.CACHE_DIR = _config.CACHE_DIR, str(_folder(function.__module__))
    try:
        jit: Any = numba.njit
        return cast(Function, jit(error_model="numpy", no_cfunc_wrapper=True, **options)(function))
    finally:
        _config.CACHE_DIR = theirs


def kernel(function: Function) -> Function:
    return _compile(function, cache=_CACHING, nogil=True, _nrt=False)


def allocating(function: Function) -> Function:
    return _compile(function, cache=_CACHING, nogil=True, _nrt=True)


def vectorised(function: Function) -> Function:
    """A kernel that may add its numbers up in any order."""
    return _compile(function, cache=_CACHING, nogil=True, _nrt=False, fastmath=_ANY_ORDER)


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
