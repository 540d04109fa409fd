"""Numba's cache of compiled kernels, changed so that it trusts no file and needs to write none.

Numba's own would load damaged machine code, and would not look in a folder that it cannot write to.
It also notices a change only in a kernel's own file, though callees and constants are compiled in.
"""

import hashlib
import os
import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize

from tiaoxu.util.fingerprints import module_fingerprint
from tiaoxu.util.folders import cache_folder, staged

_SUFFIX = ".kernel"
_CHECK_BYTES = 32
_config: Any = numba.config


def _folder(source: str) -> Path:
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or cache_folder() / "kernels")
    checks = "-checked" if _config.BOUNDSCHECK else ""
    return root / f"{numba.__version__}{checks}-{module_fingerprint(Path(source))}"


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
