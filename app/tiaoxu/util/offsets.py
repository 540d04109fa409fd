"""Parsers count bytes of UTF-8, and Python counts characters."""

from collections.abc import Sequence

import numpy as np


def character_offsets(encoded: bytes) -> Sequence[int]:
    """For each offset in the bytes, their end included, how many characters come before it."""
    offsets = np.zeros(len(encoded) + 1, np.int32)
    starts_character = np.frombuffer(encoded, np.uint8) & 0xC0 != 0x80
    np.cumsum(starts_character, dtype=np.int32, out=offsets[1:])
    return offsets.data  # indexing a memoryview is quick, and gives plain integers
