"""Keeps a process from holding on to memory that it has finished with. Only glibc needs this."""

import asyncio
import ctypes
import re
from contextlib import suppress
from pathlib import Path

_MMAP_THRESHOLD = -3  # an option of `mallopt`
_TRIM_SECONDS = 2
_MAPPED_BYTES = 2 * 1024 * 1024


def free_large_blocks_at_once() -> None:
    """By default, glibc learns to keep blocks of up to 32 MB for reuse."""
    with suppress(AttributeError):
        ctypes.CDLL(None).mallopt(_MMAP_THRESHOLD, _MAPPED_BYTES)


def trim() -> None:
    """Give the heap's free pages back to the system."""
    with suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)


async def keep_trimming() -> None:
    """For the server, whose heap has held every reply."""
    while True:
        await asyncio.sleep(_TRIM_SECONDS)
        await asyncio.to_thread(trim)


def own_megabytes() -> int:
    """What this process shares with no other; nothing, where the system does not say."""
    with suppress(OSError):
        if found := re.search(
            r"Private_Dirty: *(\d+)", Path("/proc/self/smaps_rollup").read_text()
        ):
            return int(found[1]) // 1000
    return 0
