"""The translation network as kernels. `training/network/transformer.py` describes it.

The decoder works on a tree of prefixes. Each node is a piece after its parent's, so hypotheses that
start alike share their keys and values. Rows are taken by index: Numba forgets that a row is
contiguous when it iterates.
"""

from typing import NamedTuple

import numpy as np

from tiaoxu.network.pieces import END, NOT_CARRIED, WIDTH
from tiaoxu.network.rotary import inverse_length, turn_heads
from tiaoxu.network.shape import HEAD
from tiaoxu.network.weights import Attention, Layers, Table, Weights
from tiaoxu.nn.layers import add, assign, dot, exponentiate
from tiaoxu.nn.products import multiply, multiply_in_layer
from tiaoxu.util.arrays import Array
from tiaoxu.util.kernels import allocating, inlined, subroutine, vectorised

ROOT = 0


class Encoded(NamedTuple):
    """What the decoder reads of a source."""

    memories: Array  # [layer, source piece]: its keys and values
    link_keys: Array


class Prefixes(NamedTuple):
    """Each array but the last has a row for each node."""

    pieces: Array
    paths: Array  # the nodes from the root to this one
    lengths: Array  # of those paths
    # Known once the node has been decoded.
    links: Array  # the source piece that it translates
    capitals: Array  # the log odds that its word starts with one
    memories: Array  # [layer, node]


class _View(NamedTuple):
    """For each state, the rows of a memory that it may attend to, and its own position."""

    rows: Array
    counts: Array
    positions: Array  # zeros, between the two languages


@subroutine
def new_prefixes(weights: Weights, capacity: int) -> Prefixes:
    """A tree that holds only its root."""
    layers, width = weights.decoder.own.memory.steps.shape
    prefixes = Prefixes(
        np.empty(capacity, np.int16),
        np.empty((capacity, WIDTH), np.int32),
        np.empty(capacity, np.int32),
        np.zeros(capacity, np.int16),
        np.zeros(capacity, np.float32),
        np.empty((layers, capacity, width), np.float32),
    )
    prefixes.pieces[ROOT] = END
    prefixes.paths[ROOT, 0] = ROOT
    prefixes.lengths[ROOT] = 1
    return prefixes


@inlined
def add_prefix(prefixes: Prefixes, node: int, parent: int, piece: int) -> None:
    """Make a free node the child of another."""
    length = prefixes.lengths[parent]
    for place in range(length):
        prefixes.paths[node, place] = prefixes.paths[parent, place]
    prefixes.paths[node, length] = node
    prefixes.lengths[node] = length + 1
    prefixes.pieces[node] = piece


@vectorised
def _add_vector(state: Array, table: Table, row: int) -> None:
    step = np.float32(table.steps[row] * np.sqrt(len(state)))
    for place in range(len(state)):
        state[place] += step * np.float32(table.levels[row, place])


@vectorised
def _normalise(out: Array, state: Array) -> None:
    scale = inverse_length(state)
    for place in range(len(state)):
        out[place] = state[place] * scale


@subroutine
def _normalised(states: Array) -> Array:
    out = np.empty_like(states)
    for row in range(len(states)):
        _normalise(out[row], states[row])
    return out


@vectorised
def _attend(out: Array, query: Array, memory: Array, rows: Array, shares: Array) -> None:
    """Add each head's mixture of values to `out`."""
    size = len(query)
    for head in range(0, size, HEAD):
        own = query[head : head + HEAD]
        for place in range(len(rows)):
            key = memory[rows[place], head : head + HEAD]
            total = np.float32(0)
            for dimension in range(HEAD):
                total += own[dimension] * key[dimension]
            shares[0, place] = total * np.float32(HEAD**-0.5)
        _, whole = exponentiate(shares[1], shares[0, : len(rows)])
        mixed = out[head : head + HEAD]
        for place in range(len(rows)):
            value = memory[rows[place], size + head : size + head + HEAD]
            share = shares[1, place] * np.float32(1 / whole)
            for dimension in range(HEAD):
                mixed[dimension] += share * value[dimension]


@subroutine
def _turn(vectors: Array, size: int, block: Attention, view: _View) -> None:
    """Each row starts with a query or a key of this size."""
    if len(block.turns):
        for row in range(len(vectors)):
            turn_heads(vectors[row, :size], block.turns[view.positions[row]])


@subroutine
def _remember(inputs: Array, block: Attention, layer: int, view: _View) -> Array:
    memory = multiply_in_layer(inputs, block.memory, layer)
    _turn(memory, inputs.shape[1], block, view)
    return memory


@subroutine
def _add_attention(
    states: Array, inputs: Array, block: Attention, layer: int, memory: Array, view: _View
) -> None:
    queries = multiply_in_layer(inputs, block.query, layer)
    _turn(queries, inputs.shape[1], block, view)
    mixed = np.zeros_like(states)
    shares = np.empty((2, WIDTH), np.float32)
    for row in range(len(states)):
        _attend(mixed[row], queries[row], memory, view.rows[row, : view.counts[row]], shares)
    add(states.ravel(), multiply_in_layer(mixed, block.output, layer).ravel())


@vectorised
def _square_positive(values: Array) -> None:
    for place in range(len(values)):
        values[place] *= max(values[place], np.float32(0))


@subroutine
def _add_feed_forward(states: Array, layers: Layers, layer: int) -> None:
    inner = multiply_in_layer(_normalised(states), layers.widen, layer)
    _square_positive(inner.ravel())
    add(states.ravel(), multiply_in_layer(inner, layers.narrow, layer).ravel())


@subroutine
def _whole_view(states: int, length: int) -> _View:
    """With every position at zero."""
    rows = np.empty((states, length), np.int32)
    for row in range(states):
        for place in range(length):
            rows[row, place] = place
    return _View(rows, np.full(states, length, np.int32), np.zeros(states, np.int32))


@allocating
def encode(weights: Weights, pieces: Array, carriers: Array) -> Encoded:
    """A source, with its opening and closing pieces."""
    size = weights.vectors.levels.shape[1]
    states = np.zeros((len(pieces), size), np.float32)
    view = _whole_view(len(pieces), len(pieces))
    for place in range(len(states)):
        view.positions[place] = place
        state = states[place]
        _add_vector(state, weights.source_vectors, pieces[place])
        _add_vector(state, weights.source_positions, place)
        if carriers[place] != NOT_CARRIED:
            _add_vector(state, weights.vectors, carriers[place])
    layers = weights.encoder
    for layer in range(len(layers.widen.steps)):
        inputs = _normalised(states)
        memory = _remember(inputs, layers.own, layer, view)
        _add_attention(states, inputs, layers.own, layer, memory, view)
        _add_feed_forward(states, layers, layer)
    states = _normalised(states)
    memories = np.empty((len(weights.cross.memory.steps), len(pieces), 2 * size), np.float32)
    whole = _whole_view(len(pieces), len(pieces))
    for layer in range(len(memories)):
        memory = _remember(states, weights.cross, layer, whole)
        assign(memories[layer].ravel(), memory.ravel())
    return Encoded(memories, multiply(states, weights.link_key))


@subroutine
def _label(
    weights: Weights, source: Encoded, states: Array, prefixes: Prefixes, first: int
) -> None:
    queries = multiply(states, weights.link_query)
    cases = multiply(states, weights.capital)
    for row in range(len(states)):
        prefixes.capitals[first + row] = cases[row, 1] - cases[row, 0]
        best = -np.inf
        for place in range(len(source.link_keys)):
            logit = dot(queries[row], source.link_keys[place])
            if logit > best:
                best = logit
                prefixes.links[first + row] = place


@vectorised
def _log_softmax(logits: Array, room: Array) -> None:
    top, total = exponentiate(room, logits)
    shift = np.float32(top + np.log(total))
    for place in range(len(logits)):
        logits[place] -= shift


@subroutine
def decode(weights: Weights, source: Encoded, prefixes: Prefixes, first: int, end: int) -> Array:
    """For each of the nodes `first:end`, the log probability of every piece that could follow.
    Their ancestors must be among them, or decoded already."""
    states = np.zeros((end - first, weights.vectors.levels.shape[1]), np.float32)
    positions = np.empty(len(states), np.int32)
    for row in range(len(states)):
        positions[row] = prefixes.lengths[first + row] - 1
        _add_vector(states[row], weights.vectors, prefixes.pieces[first + row])
        _add_vector(states[row], weights.positions, positions[row])
    view = _View(prefixes.paths[first:end], prefixes.lengths[first:end], positions)
    whole = _whole_view(len(states), len(source.link_keys))
    layers = weights.decoder
    for layer in range(len(prefixes.memories)):
        inputs = _normalised(states)
        memory = prefixes.memories[layer]
        fresh = _remember(inputs, layers.own, layer, view)
        assign(memory[first:end].ravel(), fresh.ravel())
        _add_attention(states, inputs, layers.own, layer, memory, view)
        inputs = _normalised(states)
        _add_attention(states, inputs, weights.cross, layer, source.memories[layer], whole)
        _add_feed_forward(states, layers, layer)
    states = _normalised(states)
    _label(weights, source, states, prefixes, first)
    for row in range(len(states)):
        for place, gain in enumerate(weights.gains):
            states[row, place] *= gain
    logs = multiply(states, weights.scorer)
    room = np.empty(logs.shape[1], np.float32)
    for row in range(len(logs)):
        add(logs[row], weights.biases)
        _log_softmax(logs[row], room)
    return logs
