"""A recursive autoencoder: one vector for any word string, by merging neighbours greedily."""

from typing import NamedTuple

import numpy as np

from tiaoxu.nn.layers import add_product, affine, assign, dot, row_of, squash
from tiaoxu.util.arrays import Array
from tiaoxu.util.hashing import Hash, bucket, mix
from tiaoxu.util.kernels import inlined, kernel, vectorised

LONGEST = 24  # words; a longer string is read without its middle
_SLOTS = 1 << 10


class Autoencoder(NamedTuple):
    """One language's word vectors, and the layers that merge two vectors and split one."""

    words: Array  # of unit length, as every merged vector is
    merging: Array
    merging_bias: Array
    splitting: Array
    splitting_bias: Array


class Scratch(NamedTuple):
    """One thread's scratch, which remembers merges and strings while the weights stay the same."""

    keys: Array  # of the strings that are left to merge, and then of the remembered merges
    vectors: Array  # likewise
    errors: Array  # of merging each string with the next, and then of the remembered merges
    rebuilt: Array
    steps: Array  # the place of each merge made, among the strings that were left then

    @classmethod
    def allocate(cls, size: int) -> Scratch:
        """For vectors of `size` numbers."""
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
def _merge(encoder: Autoencoder, scratch: Scratch, place: int, judged: bool) -> int:
    """The row that holds the merge of a string and the next; its error too if it is `judged`."""
    key = mix(mix(scratch.keys[place], 0), scratch.keys[place + 1])
    row = LONGEST + bucket(key, _SLOTS)
    size = len(encoder.merging_bias)
    left = scratch.vectors[place]
    right = scratch.vectors[place + 1]
    parent = scratch.vectors[row]
    if scratch.keys[row] != key:
        affine(parent, left, encoder.merging[:size], encoder.merging_bias)
        add_product(parent, right, encoder.merging[size:])
        squash(parent)
        _to_unit_length(parent)
        scratch.keys[row] = key
        scratch.errors[row] = -1
    if judged and scratch.errors[row] < 0:
        rebuilt = scratch.rebuilt
        affine(rebuilt, parent, encoder.splitting, encoder.splitting_bias)
        squash(rebuilt)
        apart = _squared_distance(rebuilt[:size], left) + _squared_distance(rebuilt[size:], right)
        scratch.errors[row] = apart / 2
    return row


@inlined
def leaf(words: Array, place: int, rows: int) -> int:
    """The row of the word at a place in the string as it is read."""
    skipped = max(len(words) - LONGEST, 0) if place >= LONGEST // 2 else 0
    return row_of(words[place + skipped], rows)


@kernel
def encode(encoder: Autoencoder, scratch: Scratch, words: Array, seed: Hash) -> None:
    """Leave the string's vector in the first row. `seed` tells autoencoders apart."""
    count = min(len(words), LONGEST)
    for place in range(count):
        row = leaf(words, place, len(encoder.words))
        scratch.keys[place] = mix(mix(seed, 0), row)
        scratch.errors[place] = -1
        assign(scratch.vectors[place], encoder.words[row])
    for step in range(count - 1):
        pairs = count - 1 - step
        best = 0
        for place in range(pairs if pairs > 1 else 0):
            if scratch.errors[place] < 0:
                scratch.errors[place] = scratch.errors[_merge(encoder, scratch, place, True)]
            best = place if scratch.errors[place] < scratch.errors[best] else best
        merged = _merge(encoder, scratch, best, False)
        scratch.steps[step] = best
        for place in range(best, pairs):
            row = merged if place == best else place + 1
            scratch.keys[place] = scratch.keys[row]
            scratch.errors[place] = scratch.errors[row]
            assign(scratch.vectors[place], scratch.vectors[row])
        scratch.errors[best] = scratch.errors[max(best - 1, 0)] = -1


@inlined
def hash_string(seed: Hash, words: Array) -> Hash:
    """Of some words."""
    key = mix(seed, 0)
    for place in range(len(words)):
        key = mix(key, words[place])
    return key


@inlined
def row_of_string(encoder: Autoencoder, scratch: Scratch, words: Array, seed: Hash) -> int:
    """The row that holds a string's vector, which is not found again if it was met lately."""
    key = hash_string(seed, words)
    row = LONGEST + bucket(key, _SLOTS)
    if scratch.keys[row] != key:
        encode(encoder, scratch, words, seed)
        scratch.keys[row] = key
        assign(scratch.vectors[row], scratch.vectors[0])
    return row


def autoencoders_in(arrays: dict[str, Array]) -> tuple[Autoencoder, Autoencoder]:
    """The source's and the target's, from the arrays of a classifier's file."""
    source, target = (
        Autoencoder(*(arrays[f"{side}_{name}"] for name in Autoencoder._fields))
        for side in ("source", "target")
    )
    return source, target
