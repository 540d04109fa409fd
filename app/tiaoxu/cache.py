"""Remembers searches. A value is plain arrays under a checksum, so a damaged one is only a miss."""

import hashlib
import struct
import threading
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import DTypeLike

from tiaoxu.search.derivations import STEP, Derivations

MEMORY_BYTES = 32_000_000
_TYPES: tuple[DTypeLike, ...] = (np.float64, np.float64, *[np.int32] * 4, STEP)
_SIZES = struct.Struct(f"<{len(_TYPES)}Q")
_CHECK_BYTES = 16
_ENTRY_BYTES = 200  # what Python spends on an entry besides its value


class Store(Protocol):
    def get(self, keys: Sequence[bytes]) -> Sequence[bytes | None]: ...

    def put(self, entries: Mapping[bytes, bytes]) -> None: ...


class MemoryStore:
    """Holds the most recently used values, up to a size."""

    def __init__(self, capacity: int = MEMORY_BYTES) -> None:
        self._room = capacity
        self._values: OrderedDict[bytes, bytes] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, keys: Sequence[bytes]) -> Sequence[bytes | None]:
        with self._lock:
            for key in self._values.keys() & keys:
                self._values.move_to_end(key)
            return [self._values.get(key) for key in keys]

    def put(self, entries: Mapping[bytes, bytes]) -> None:
        with self._lock:
            for key, value in entries.items():
                if key not in self._values:
                    self._values[key] = value
                    self._room -= len(value) + _ENTRY_BYTES
            while self._room < 0:
                self._room += len(self._values.popitem(last=False)[1]) + _ENTRY_BYTES


def _check(key: bytes, body: bytes) -> bytes:
    return hashlib.sha256(key + body).digest()[:_CHECK_BYTES]


def encode(key: bytes, found: Derivations) -> bytes:
    body = b"".join([_SIZES.pack(*(part.size for part in found)), *(p.tobytes() for p in found)])
    return _check(key, body) + body


def decode(key: bytes, value: bytes | None) -> Derivations | None:
    if value is None or value[:_CHECK_BYTES] != _check(key, body := value[_CHECK_BYTES:]):
        return None
    # Writable like a fresh search's, so that kernels compile once for both.
    parts, offset, writable = [], _SIZES.size, bytearray(body)
    for dtype, size in zip(_TYPES, _SIZES.unpack_from(body), strict=True):
        parts.append(np.frombuffer(writable, dtype, size, offset))
        offset += parts[-1].nbytes
    parts[1] = parts[1].reshape(len(parts[0]), -1)
    return Derivations(*parts)
