"""Runs of different lengths, kept end to end in one array."""

import numpy as np

from tiaoxu.util.arrays import Array
from tiaoxu.util.kernels import allocating


@allocating
def gather_runs(values: Array, starts: Array, chosen: Array) -> Array:
    """The chosen runs of `values`, one after another."""
    total = 0
    for run in chosen:
        total += starts[run + 1] - starts[run]
    gathered = np.empty(total, values.dtype)
    total = 0
    for run in chosen:
        for position in range(starts[run], starts[run + 1]):
            gathered[total] = values[position]
            total += 1
    return gathered
