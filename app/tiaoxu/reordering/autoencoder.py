"""A recursive autoencoder: one vector for any word string, by merging neighbours greedily."""

from typing import NamedTuple

import numpy as np

from tiaoxu.kernels import Array, Hash, bucket, inlined, kernel, mix, vectorised
from tiaoxu.neural.layers import add_product, affine, assign, dot, squash
from tiaoxu.neural.words import row_of

LONGEST = 24  # words; a longer string is read without its middle
_SLOTS = 1 << 10


class Autoencoder(NamedTuple):
    words: Array  # of unit length, as every merged vector is
    merging: Array
    merging_bias: Array
    splitting: Array
    splitting_bias: Array


class Workbench(NamedTuple):
    """One thread's scratch, which remembers merges while the weights stay the same."""

    keys: Array  # of the strings that are left to merge, and then of the remembered merges
    vectors: Array  # likewise
    errors: Array  # of merging each string with the next, and then of the remembered merges
    rebuilt: Array
    steps: Array  # the place of each merge made, among the strings that were left then

    @classmethod
    def allocate(cls, size: int) -> "Workbench":
        rows = LONGEST + _SLOTS
        return cls(
            np.zeros(rows, np.uint64),
            np.zeros((rows, size), np.float32),
            np.zeros(rows, np.float32),
            np.zeros(2 * size, np.float32),
            np.zeros(LONGEST, np.int32),
        )


@vectorised
def _to_unit_length(vector: Array) -> None:
    scale = np.float32(1 / max(np.sqrt(dot(vector, vector)), 1e-12))
    for place in range(len(vector)):
        vector[place] *= scale


@vectorised
def _squared_distance(first: Array, second: Array) -> float:
    total = np.float32(0)
    for place in range(len(first)):
        total += (first[place] - second[place]) * (first[place] - second[place])
    return float(total)


@inlined
def _merge(coder: Autoencoder, bench: Workbench, place: int, judged: bool) -> int:
    """The row that holds the merge of a string and the next; its error too if it is `judged`."""
    key = mix(mix(bench.keys[place], 0), bench.keys[place + 1])
    row, size = LONGEST + bucket(key, _SLOTS), len(coder.merging_bias)
    left, right, parent = bench.vectors[place], bench.vectors[place + 1], bench.vectors[row]
    if bench.keys[row] != key:
        affine(parent, left, coder.merging[:size], coder.merging_bias)
        add_product(parent, right, coder.merging[size:])
        squash(parent)
        _to_unit_length(parent)
        bench.keys[row], bench.errors[row] = key, -1
    if judged and bench.errors[row] < 0:
        rebuilt = bench.rebuilt
        affine(rebuilt, parent, coder.splitting, coder.splitting_bias)
        squash(rebuilt)
        apart = _squared_distance(rebuilt[:size], left) + _squared_distance(rebuilt[size:], right)
        bench.errors[row] = apart / 2
    return row


@inlined
def leaf(words: Array, place: int, rows: int) -> int:
    """The row of the word at a place in the string as it is read."""
    skipped = max(len(words) - LONGEST, 0) if place >= LONGEST // 2 else 0
    return row_of(words[place + skipped], rows)


@kernel
def encode(coder: Autoencoder, bench: Workbench, words: Array, seed: Hash) -> None:
    """Leave the string's vector in the first row. `seed` tells autoencoders apart."""
    count = min(len(words), LONGEST)
    for place in range(count):
        row = leaf(words, place, len(coder.words))
        bench.keys[place], bench.errors[place] = mix(mix(seed, 0), row), -1
        assign(bench.vectors[place], coder.words[row])
    for step in range(count - 1):
        pairs, best = count - 1 - step, 0
        for place in range(pairs if pairs > 1 else 0):
            if bench.errors[place] < 0:
                bench.errors[place] = bench.errors[_merge(coder, bench, place, True)]
            best = place if bench.errors[place] < bench.errors[best] else best
        merged, bench.steps[step] = _merge(coder, bench, best, False), best
        for place in range(best, pairs):
            row = merged if place == best else place + 1
            bench.keys[place], bench.errors[place] = bench.keys[row], bench.errors[row]
            assign(bench.vectors[place], bench.vectors[row])
        bench.errors[best] = bench.errors[max(best - 1, 0)] = -1
