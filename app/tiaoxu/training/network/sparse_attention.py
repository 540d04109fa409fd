"""Attention and its gradient, for a processor. A row of a batch holds many sentences, so a query
sees few of its keys; torch would do the sums for all of them."""

from typing import NamedTuple

import numpy as np

from tiaoxu.network.shape import HEAD
from tiaoxu.nn.layers import exponentiate
from tiaoxu.util.arrays import Array
from tiaoxu.util.kernels import allocating, inlined, vectorised

_SCALE = HEAD**-0.5


class Triple(NamedTuple):
    """Each is [row, column, dimension], with the heads side by side."""

    queries: Array
    keys: Array
    values: Array


@inlined
def _range(visible: Array) -> tuple[int, int]:
    """Of the keys that a query sees, which are neighbours."""
    first = 0
    while not visible[first]:
        first += 1
    end = first
    while end < len(visible) and visible[end]:
        end += 1
    return first, end


@vectorised
def _project(out: Array, vector: Array, states: Array, head: int) -> None:
    """The product of a vector with each of some states, in one head."""
    for column in range(len(out)):
        total = np.float32(0)
        for place in range(HEAD):
            own = np.uint64(head + place)
            total += vector[own] * states[column, own]
        out[column] = total


@vectorised
def _gather(out: Array, shares: Array, states: Array, head: int) -> None:
    """Add a share of each of some states to a vector, in one head."""
    own = out[head : head + HEAD]
    for column in range(len(shares)):
        state, share = states[column, head : head + HEAD], shares[column]
        for place in range(HEAD):
            own[place] += share * state[place]


@vectorised
def _spread(states: Array, shares: Array, vector: Array, head: int) -> None:
    """Add a share of a vector to each of some states, in one head."""
    own = vector[head : head + HEAD]
    for column in range(len(shares)):
        state, share = states[column, head : head + HEAD], shares[column]
        for place in range(HEAD):
            state[place] += share * own[place]


@vectorised
def _scale(values: Array, factor: float) -> None:
    for place in range(len(values)):
        values[place] *= np.float32(factor)


@allocating
def attend(inputs: Triple, visible: Array, out: Array) -> Array:
    """Add each query's mix of values to `out`. `visible` is [row, query, key]. Returns the shares
    of each mix, end to end."""
    rows, columns, size = out.shape
    shares = np.empty(np.count_nonzero(visible) * size // HEAD, np.float32)
    logits = np.empty(visible.shape[2], np.float32)
    used = 0
    for row, column in np.ndindex(rows, columns):
        first, end = _range(visible[row, column])
        for head in range(0, size, HEAD):
            own, scores = shares[used : used + end - first], logits[: end - first]
            used += len(own)
            _project(scores, inputs.queries[row, column], inputs.keys[row, first:], head)
            _scale(scores, _SCALE)
            _scale(own, 1 / exponentiate(own, scores)[1])
            _gather(out[row, column], own, inputs.values[row, first:], head)
    return shares


@vectorised
def _through_softmax(slopes: Array, shares: Array) -> None:
    mean = np.float32(0)
    for place in range(len(shares)):
        mean += shares[place] * slopes[place]
    for place in range(len(shares)):
        slopes[place] = np.float32(_SCALE) * shares[place] * (slopes[place] - mean)


@allocating
def add_gradient(inputs: Triple, visible: Array, shares: Array, slope: Array, out: Triple) -> None:
    """Add to `out` the gradient of each input, given the `slope` of what `attend` made."""
    rows, columns, size = slope.shape
    slopes = np.empty(visible.shape[2], np.float32)
    used = 0
    for row, column in np.ndindex(rows, columns):
        first, end = _range(visible[row, column])
        for head in range(0, size, HEAD):
            own, changes = shares[used : used + end - first], slopes[: end - first]
            used += len(own)
            _spread(out.values[row, first:], own, slope[row, column], head)
            _project(changes, slope[row, column], inputs.values[row, first:], head)
            _through_softmax(changes, own)
            _gather(out.queries[row, column], changes, inputs.keys[row, first:], head)
            _spread(out.keys[row, first:], changes, inputs.queries[row, column], head)
