"""Numba's cache of compiled kernels, changed so that it trusts no file and needs to write none.

Numba's own would load damaged machine code, and would not look in a folder that it cannot write to.
It also notices a change only in a kernel's own file, though callees and constants are compiled in.
Processes that share this cache take turns at a kernel, so only one of them compiles it.
"""

import hashlib
import os
import pickle
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path
from typing import Any

import numba
from filelock import FileLock
from numba.core import caching, serialize
from numba.core.compiler_lock import global_compiler_lock

from tiaoxu.util.fingerprints import module_fingerprint
from tiaoxu.util.folders import cache_folder, staged

_SUFFIX = ".kernel"
_CHECK_BYTES = 32
_config: Any = numba.config
_may_compile = ContextVar("may_compile", default=True)


class NotCompiled(Exception):
    """A kernel was needed under `cached_only`, and is not in the cache."""


@contextmanager
def cached_only() -> Iterator[None]:
    """In this block, a kernel raises `NotCompiled` where it would be compiled."""
    with _may_compile.set(False):
        yield


def _root() -> Path:
    return Path(os.environ.get("NUMBA_CACHE_DIR") or cache_folder() / "kernels")


def is_writable() -> bool:
    """Whether what one process compiles can reach another."""
    with suppress(OSError):
        _root().mkdir(parents=True, exist_ok=True)
    return os.access(_root(), os.W_OK)


def _folder(source: str) -> Path:
    checks = "-checked" if _config.BOUNDSCHECK else ""
    return _root() / f"{numba.__version__}{checks}-{module_fingerprint(Path(source))}"


def is_cached(source: str) -> bool:
    """Whether any of the kernels in a source file is in the cache."""
    return any(_folder(source).glob(f"*{_SUFFIX}"))


class _Locator(caching.UserProvidedCacheLocator):  # type: ignore[misc]
    @classmethod
    def from_function(cls, function: Any, source: str) -> _Locator:
        return cls(function, source)

    def get_cache_path(self) -> str:
        return str(_folder(self._py_file))

    def ensure_cache_path(self) -> None:
        """Saving makes the folder, if it can."""


class _Files:
    """One file for each signature, under a checksum. There is no index to fall out of step."""

    def __init__(self, folder: Path, kernel: str) -> None:
        self._folder = folder
        self._kernel = kernel

    def _path(self, key: object) -> Path:
        name = hashlib.sha256(repr(key).encode()).hexdigest()[:16]
        return self._folder / f"{self._kernel}.{name}{_SUFFIX}"

    def load(self, key: object) -> Any:
        """What was saved, or else nothing, and then the kernel is compiled again."""
        with suppress(OSError):
            content = self._path(key).read_bytes()
            check, body = content[:_CHECK_BYTES], content[_CHECK_BYTES:]
            if hashlib.sha256(body).digest() == check:
                saved_key, compiled = pickle.loads(body)
                return compiled if saved_key == key else None
        return None

    def save(self, key: object, compiled: object) -> None:
        body = serialize.dumps((key, compiled))
        with suppress(OSError), staged(self._path(key)) as draft:  # the disk is full or read-only
            draft.write_bytes(hashlib.sha256(body).digest() + body)


class _Implementation(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    """For one kernel."""

    _impl_class = _Implementation

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file = _Files(Path(self.cache_path), self._impl.filename_base)

    def load_overload(self, signature: Any, context: Any) -> Any:
        compiled = super().load_overload(signature, context)
        if compiled is None and not _may_compile.get():
            raise NotCompiled
        return compiled

    @cached_property
    def _lock(self) -> FileLock:
        return FileLock(Path(self.cache_path, f"{self._impl.filename_base}.lock"))

    def in_turn(self, compile_or_load: Callable[[Any], Any], signature: Any) -> Any:
        """Wait for any process that is compiling this kernel. Numba's own lock comes first, as it
        does for the kernels that this one calls, or two threads could wait for each other."""
        with global_compiler_lock, ExitStack() as held:
            if _may_compile.get():
                with suppress(OSError):  # the folder is read-only
                    held.enter_context(self._lock)
            return compile_or_load(signature)
