"""The neural classifier: each string's autoencoder vector, with those of its first and last word,
feeds a hidden layer that all patterns share; each pattern has its own softmax layers over that."""

import threading
from typing import NamedTuple

import numpy as np

from tiaoxu.features.reordering.autoencoder import (
    Autoencoder,
    Scratch,
    autoencoders_in,
    hash_string,
    row_of_string,
)
from tiaoxu.features.reordering.patterns import CLASS_LABELS, SOURCE_STRINGS, STRINGS, string_of
from tiaoxu.nn.batches import add_products
from tiaoxu.nn.layers import add, assign, rectify, row_of
from tiaoxu.util.arrays import Array
from tiaoxu.util.hashing import number_distinct
from tiaoxu.util.kernels import allocating, inlined, subroutine

_AT_ONCE = 1024  # instances, which bounds the memory


class Layers(NamedTuple):
    """The classifier's weights above the autoencoders."""

    strings: Array  # [string, the whole or its first or last word]
    hidden_biases: Array  # for each pattern
    # [from the source alone or from both sides, pattern], padded to a whole number of registers
    softmaxes: Array
    softmax_biases: Array


@inlined
def _add_by_kind(out: Array, vectors: Array, matrices: Array, kinds: Array) -> None:
    """Multiply each vector by the matrix of its kind. Those of a kind lie together."""
    start = 0
    for end in range(1, len(kinds) + 1):
        if end == len(kinds) or kinds[end] != kinds[start]:
            add_products(out[start:end], vectors[start:end], matrices[kinds[start]])
            start = end


@inlined
def _read_string(
    encoder: Autoencoder, scratch: Scratch, words: Array, side: int, out: Array
) -> None:
    row = row_of_string(encoder, scratch, words, np.uint64(side))
    count, size = encoder.words.shape
    assign(out[:size], scratch.vectors[row])
    assign(out[size : 2 * size], encoder.words[row_of(words[0], count)])
    assign(out[2 * size :], encoder.words[row_of(words[-1], count)])


@subroutine
def _additions(
    encoders: tuple[Autoencoder, Autoencoder],
    scratch: Scratch,
    layers: Array,
    instances: Array,
    sides: tuple[Array, Array],
) -> tuple[Array, Array]:
    """What each distinct string adds to the hidden layer; and for each string of each instance,
    which of those it is."""
    count = len(instances)
    keys = np.empty(len(layers) * count, np.uint64)
    for string in range(len(layers)):
        words = sides[int(string >= SOURCE_STRINGS)]
        for number in range(count):
            start, end = string_of(instances[number], string)
            keys[string * count + number] = hash_string(np.uint64(string), words[start:end])
    rows, firsts = number_distinct(keys)

    inputs = np.zeros((len(firsts), layers.shape[1]), np.float32)
    strings = np.empty(len(firsts), np.int32)
    for row in range(len(firsts)):
        strings[row], number = divmod(firsts[row], count)
        start, end = string_of(instances[number], strings[row])
        side = int(strings[row] >= SOURCE_STRINGS)
        if start < end:
            _read_string(encoders[side], scratch, sides[side][start:end], side, inputs[row])
    additions = np.zeros((len(firsts), layers.shape[2]), np.float32)
    _add_by_kind(additions, inputs, layers, strings)
    return additions, rows


@allocating
def _logits(
    encoders: tuple[Autoencoder, Autoencoder],
    scratch: Scratch,
    layers: Layers,
    instances: Array,
    patterns: Array,
    sides: tuple[Array, Array],
) -> Array:
    """The layers are those of one head. `patterns` are the instances', and in order."""
    additions, rows = _additions(encoders, scratch, layers.strings, instances, sides)
    hidden = np.empty((len(instances), additions.shape[1]), np.float32)
    logits = np.empty((len(instances), layers.softmaxes.shape[2]), np.float32)
    for number in range(len(instances)):
        assign(hidden[number], layers.hidden_biases[patterns[number]])
        for place in range(number, len(rows), len(instances)):
            add(hidden[number], additions[rows[place]])
        rectify(hidden[number])
        assign(logits[number], layers.softmax_biases[patterns[number]])
    _add_by_kind(logits, hidden, layers.softmaxes, patterns)
    return logits


class Neural:
    """The classifier, from the arrays in its file."""

    def __init__(self, arrays: dict[str, Array]) -> None:
        self._encoders = autoencoders_in(arrays)
        strings, hidden_biases, softmaxes, biases = (arrays[name] for name in Layers._fields)
        strings = strings.reshape(STRINGS, -1, strings.shape[-1])
        self._heads = [
            Layers(strings[:read], hidden_biases, softmaxes[head], biases[head])
            for head, read in enumerate((SOURCE_STRINGS, STRINGS))
        ]
        self._threads = threading.local()

    def logits(self, instances: Array, source: Array, target: Array, full: bool) -> Array:
        """[instance, label]; only a `full` one reads the target."""
        if not hasattr(self._threads, "scratch"):
            self._threads.scratch = Scratch.allocate(len(self._encoders[0].merging_bias))
        model = self._encoders, self._threads.scratch, self._heads[full]
        logits = np.empty((len(instances), CLASS_LABELS), np.float32)
        for first in range(0, len(instances) or 1, _AT_ONCE):  # a stand-in model compiles it too
            order = first + instances["pattern"][first : first + _AT_ONCE].argsort(kind="stable")
            own = instances.take(order)
            found = _logits(*model, own, own["pattern"].copy(), (source, target))
            logits[order] = found[:, :CLASS_LABELS]
        return logits
