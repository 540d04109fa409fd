"""Flat arrays, which are all that kernels work on."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Record = Any  # one element of a structured array, with its fields as attributes

# In a kernel, makes the items of a tuple one type.
wide: Callable[[Any], int] = np.int64  # type: ignore[assignment]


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


def with_enough_room[T](attempt: Callable[[int], T | None], capacity: int) -> T:
    """Kernels do not grow their arrays. An attempt that runs out of room returns `None`, and is
    made again with a larger capacity."""
    while (outcome := attempt(capacity)) is None:
        capacity *= 4
    return outcome
