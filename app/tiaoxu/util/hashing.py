"""Hashing for the tables that kernels keep in arrays."""

from typing import Any

import numpy as np

from tiaoxu.util.arrays import Array
from tiaoxu.util.kernels import inlined, subroutine

type Hash = Any  # a 64-bit unsigned integer that wraps around
KEY_BITS = 31
BUCKET_SHIFT = 13  # sorted short keys are indexed by their bits from this one up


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


@inlined
def short_key(key: Hash) -> int:
    """The `KEY_BITS` of a hash that a classifier stores."""
    return int(np.int64(key >> np.uint64(64 - KEY_BITS)))


@subroutine
def number_distinct(keys: Array) -> tuple[Array, Array]:
    """Number some hashes in order, equal ones alike. Also return where each number comes first."""
    size = 2
    while size < 2 * len(keys):
        size *= 2
    slots = np.zeros(size, np.int32)  # a number plus one
    numbers = np.empty(len(keys), np.int32)
    firsts = np.empty(len(keys), np.int32)
    count = 0
    for place in range(len(keys)):
        slot = bucket(keys[place], size)
        while slots[slot] and keys[firsts[slots[slot] - 1]] != keys[place]:
            slot = (slot + 1) & (size - 1)
        if not slots[slot]:
            firsts[count] = place
            count += 1
            slots[slot] = count
        numbers[place] = slots[slot] - 1
    return numbers, firsts[:count]
