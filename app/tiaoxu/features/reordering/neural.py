"""The neural classifier: each string's autoencoder vector, with those of its first and last word,
feeds a hidden layer that all patterns share; each pattern has its own softmax layers over that."""

import threading
from typing import NamedTuple

import numpy as np

from tiaoxu.features.reordering.autoencoder import Autoencoder, Scratch, autoencoders_in, encode
from tiaoxu.features.reordering.patterns import CLASS_LABELS, SOURCE_STRINGS, STRINGS, string_of
from tiaoxu.nn.layers import add, add_product, affine, assign, rectify, row_of
from tiaoxu.util.arrays import Array
from tiaoxu.util.hashing import bucket, mix
from tiaoxu.util.kernels import allocating, inlined, kernel

_SLOTS = 1 << 9  # few enough to stay in the CPU's cache


class Layers(NamedTuple):
    """The classifier's weights above the autoencoders."""

    strings: Array  # [string, the whole or its first or last word]
    hidden_biases: Array  # for each pattern
    # [from the source alone or from both sides, pattern], padded to a whole number of registers
    softmaxes: Array
    softmax_biases: Array


class Memory(NamedTuple):
    """What each string met lately, and each word at the end of one, adds to the hidden layer."""

    scratch: Scratch
    keys: Array
    additions: Array


@inlined
def _add_word(
    encoder: Autoencoder, matrix: Array, memory: Memory, role: int, word: int, out: Array
) -> None:
    """Many strings start or end with the same word."""
    key = mix(mix(np.uint64(1), role), word)
    slot = _SLOTS + bucket(key, _SLOTS)
    if memory.keys[slot] != key:
        memory.keys[slot] = key
        memory.additions[slot] = 0
        add_product(memory.additions[slot], encoder.words[row_of(word, len(encoder.words))], matrix)
    add(out, memory.additions[slot])


@kernel
def _project(
    encoder: Autoencoder, matrices: Array, memory: Memory, string: int, words: Array, out: Array
) -> None:
    encode(encoder, memory.scratch, words, np.uint64(string < SOURCE_STRINGS))
    out[:] = 0
    add_product(out, memory.scratch.vectors[0], matrices[0])
    _add_word(encoder, matrices[1], memory, 2 * string, words[0], out)
    _add_word(encoder, matrices[2], memory, 2 * string + 1, words[-1], out)


@inlined
def _add_string(
    encoder: Autoencoder, layers: Layers, memory: Memory, string: int, words: Array, hidden: Array
) -> None:
    key = mix(np.uint64(0), string)
    for word in words:
        key = mix(key, word)
    slot = bucket(key, _SLOTS)
    if memory.keys[slot] != key:
        memory.keys[slot] = key
        _project(encoder, layers.strings[string], memory, string, words, memory.additions[slot])
    add(hidden, memory.additions[slot])


@allocating
def _logits(
    encoders: tuple[Autoencoder, Autoencoder],
    layers: Layers,
    memory: Memory,
    instances: Array,
    sides: tuple[Array, Array],
    head: int,
) -> Array:
    logits = np.empty((len(instances), layers.softmaxes.shape[3]), np.float32)
    hidden = np.empty(layers.hidden_biases.shape[1], np.float32)
    for number in range(len(instances)):
        pattern = instances[number].pattern
        assign(hidden, layers.hidden_biases[pattern])
        for string in range(STRINGS if head else SOURCE_STRINGS):
            start, end = string_of(instances[number], string)
            if start < end:
                side = int(string >= SOURCE_STRINGS)
                _add_string(encoders[side], layers, memory, string, sides[side][start:end], hidden)
        rectify(hidden)
        softmax = layers.softmaxes[head, pattern]
        bias = layers.softmax_biases[head, pattern]
        affine(logits[number], hidden, softmax, bias)
    return logits[:, :CLASS_LABELS].copy()


class Neural:
    """The classifier, from the arrays in its file."""

    def __init__(self, arrays: dict[str, Array]) -> None:
        self._encoders = autoencoders_in(arrays)
        self._layers = Layers(*(arrays[name] for name in Layers._fields))
        self._threads = threading.local()

    def logits(self, instances: Array, source: Array, target: Array, full: bool) -> Array:
        """[instance, label]; only a `full` one reads the target."""
        if not hasattr(self._threads, "memory"):
            *_, size, hidden = self._layers.strings.shape
            remembered = np.zeros(2 * _SLOTS, np.uint64), np.zeros((2 * _SLOTS, hidden), np.float32)
            self._threads.memory = Memory(Scratch.allocate(size), *remembered)
        memory = self._threads.memory
        return _logits(self._encoders, self._layers, memory, instances, (source, target), int(full))
