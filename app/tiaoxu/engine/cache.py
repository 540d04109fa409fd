"""Remembers searches. A value is plain arrays under a checksum, so a damaged one is only a miss."""

import hashlib
import struct
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Protocol

import numpy as np
from cachetools import LRUCache
from numpy.typing import DTypeLike

from tiaoxu.search.derivations import STEP, Derivations
from tiaoxu.util.arrays import Array

MEMORY_BYTES = 32_000_000
_TYPES: dict[str, DTypeLike] = {
    "scores": np.float64,
    "features": np.float64,
    "first_word": np.int32,
    "words": np.int32,
    "places": np.int32,
    "links": np.int32,
    "first_step": np.int32,
    "steps": STEP,
    "values": np.float32,
}
_SIZES = struct.Struct(f"<{len(_TYPES)}Q")
_LENGTH = struct.Struct("<I")
_MOST_RESULTS = 6  # under one key
_CHECK_BYTES = 16
_ENTRY_BYTES = 200  # what Python spends on an entry besides its value


class Store(Protocol):
    """Where values are kept. It may lose any of them."""

    def get(self, keys: Sequence[bytes]) -> Sequence[bytes | None]:
        """Each key's value, or `None`."""

    def put(self, entries: Mapping[bytes, bytes]) -> None:
        """Keep some values, if there is room."""


class MemoryStore:
    """Holds the most recently used values, up to a size."""

    def __init__(self, capacity: int = MEMORY_BYTES) -> None:
        self._values: LRUCache[bytes, bytes] = LRUCache(capacity, lambda v: len(v) + _ENTRY_BYTES)
        self._lock = threading.Lock()

    def get(self, keys: Sequence[bytes]) -> Sequence[bytes | None]:
        with self._lock:
            return [self._values.get(key) for key in keys]

    def put(self, entries: Mapping[bytes, bytes]) -> None:
        with self._lock:
            for key, value in entries.items():
                with suppress(ValueError):  # it is larger than the whole store
                    self._values[key] = value


def _check(key: bytes, variant: object, body: bytes) -> bytes:
    return hashlib.sha256(key + repr(variant).encode() + body).digest()[:_CHECK_BYTES]


def encode(found: Derivations) -> bytes:
    """A search's result, as it is stored."""
    parts = [getattr(found, name) for name in _TYPES]
    return b"".join([_SIZES.pack(*(part.size for part in parts)), *(p.tobytes() for p in parts)])


def decode(body: bytes) -> Derivations:
    """What `encode` was given."""
    writable = bytearray(body)  # like a fresh search's, so that kernels compile once for both
    parts: dict[str, Array] = {}
    offset = _SIZES.size
    for (name, dtype), size in zip(_TYPES.items(), _SIZES.unpack_from(body), strict=True):
        parts[name] = np.frombuffer(writable, dtype, size, offset)
        offset += parts[name].nbytes
    parts["features"] = parts["features"].reshape(len(parts["scores"]), -1)
    parts["values"] = parts["values"].reshape(-1, len(parts["steps"]))
    return Derivations(**parts)


def _results(value: bytes) -> Iterator[bytes]:
    offset = 0
    while offset + _LENGTH.size <= len(value):
        start = offset + _LENGTH.size
        offset = start + _LENGTH.unpack_from(value, offset)[0]
        yield value[start:offset]


class Values:
    """The store's values for one batch. The check may search a plan again, or change what its parts
    offer, so a value holds a result for each *variant* of its plan: they come in one round trip."""

    def __init__(self) -> None:
        self.known: dict[bytes, bytes | None] = {}
        self.fresh: dict[bytes, bytes] = {}
        self._size = 0

    def recall(self, key: bytes, variant: object) -> bytes | None:
        """One variant's result, if it is there and whole."""
        for result in islice(_results(self.known.get(key) or b""), _MOST_RESULTS):
            if result[:_CHECK_BYTES] == _check(key, variant, body := result[_CHECK_BYTES:]):
                return body
        return None

    def remember(self, key: bytes, variant: object, body: bytes) -> None:
        """Put a result before the key's others. Of an enormous sentence, only some are kept."""
        self._size += len(body)
        if self._size > MEMORY_BYTES:
            return
        others = islice(_results(self.known.get(key) or b""), _MOST_RESULTS - 1)
        results = [_check(key, variant, body) + body, *others]
        value = b"".join(_LENGTH.pack(len(result)) + result for result in results)
        self.known[key] = self.fresh[key] = value
