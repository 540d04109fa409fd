"""The neural classifier: each string's autoencoder vector, with those of its first and last word,
feeds a hidden layer that all patterns share; each pattern has its own softmax layers over that."""

import threading
from typing import NamedTuple

import numpy as np

from tiaoxu.kernels import Array, allocating, bucket, kernel, mix
from tiaoxu.neural.layers import add, add_product, affine, assign, rectify
from tiaoxu.neural.words import row_of
from tiaoxu.reordering.autoencoder import Autoencoder, Workbench, encode
from tiaoxu.reordering.patterns import ANSWERS, SOURCE_STRINGS, STRINGS, string_of

_SLOTS = 1 << 10


class Layers(NamedTuple):
    strings: Array  # [string, the whole or its first or last word]
    hidden_biases: Array  # for each pattern
    # [from the source alone or from both sides, pattern], padded to a whole number of registers
    softmaxes: Array
    softmax_biases: Array


class Memory(NamedTuple):
    """What each string met lately adds to the hidden layer."""

    bench: Workbench
    keys: Array
    additions: Array


@kernel
def _add_string(
    coder: Autoencoder, layers: Layers, memory: Memory, string: int, words: Array, hidden: Array
) -> None:
    key = mix(np.uint64(0), string)
    for word in words:
        key = mix(key, word)
    slot = bucket(key, _SLOTS)
    addition, matrices = memory.additions[slot], layers.strings[string]
    if memory.keys[slot] != key:
        encode(coder, memory.bench, words, np.uint64(string < SOURCE_STRINGS))
        memory.keys[slot], addition[:] = key, 0
        add_product(addition, memory.bench.vectors[0], matrices[0])
        add_product(addition, coder.words[row_of(words[0], len(coder.words))], matrices[1])
        add_product(addition, coder.words[row_of(words[-1], len(coder.words))], matrices[2])
    add(hidden, addition)


@allocating
def _logits(
    coders: tuple[Autoencoder, Autoencoder],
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
                _add_string(coders[side], layers, memory, string, sides[side][start:end], hidden)
        rectify(hidden)
        softmax, bias = layers.softmaxes[head, pattern], layers.softmax_biases[head, pattern]
        affine(logits[number], hidden, softmax, bias)
    return logits[:, :ANSWERS].copy()


class Neural:
    def __init__(self, arrays: dict[str, Array]) -> None:
        source, target = (
            Autoencoder(*(arrays[f"{side}_{name}"] for name in Autoencoder._fields))
            for side in ("source", "target")
        )
        self._coders = source, target
        self._layers = Layers(*(arrays[name] for name in Layers._fields))
        self._threads = threading.local()

    def logits(self, instances: Array, source: Array, target: Array, full: bool) -> Array:
        if not hasattr(self._threads, "memory"):
            *_, size, hidden = self._layers.strings.shape
            remembered = np.zeros(_SLOTS, np.uint64), np.zeros((_SLOTS, hidden), np.float32)
            self._threads.memory = Memory(Workbench.allocate(size), *remembered)
        memory = self._threads.memory
        return _logits(self._coders, self._layers, memory, instances, (source, target), int(full))
