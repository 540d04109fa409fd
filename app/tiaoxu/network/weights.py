"""The translation network's file, in the form that its kernels take."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tiaoxu.network.rotary import TURNS
from tiaoxu.nn.products import LANES, Matrix, new_matrix
from tiaoxu.nn.weights import STEPS
from tiaoxu.util.arrays import Array, frozen

NETWORK = "network.npz"
# Besides these, the file has each parameter under its name in torch.
SOURCE_PIECES = "source_pieces"  # a SentencePiece model
TARGET_PIECES = "target_pieces"
ROTARY = "rotary"  # see `Shape`
IMPOSSIBLE = -1e9  # in place of a log probability


class Attention(NamedTuple):
    """Each matrix is a stack, with one for each layer."""

    query: Matrix
    memory: Matrix  # keys, and then values
    output: Matrix
    turns: Array  # see `rotary.py`; empty if queries and keys stay as they are


class Layers(NamedTuple):
    """What the encoder's and the decoder's have in common."""

    own: Attention
    widen: Matrix
    narrow: Matrix


class Table(NamedTuple):
    """A vector for each piece or position."""

    levels: Array
    steps: Array


class Weights(NamedTuple):
    """See `training/network/transformer.py`."""

    source_vectors: Table
    source_positions: Table
    vectors: Table
    positions: Table
    encoder: Layers
    decoder: Layers
    cross: Attention
    gains: Array
    scorer: Matrix
    biases: Array
    link_query: Matrix
    link_key: Matrix
    capital: Matrix


def upgraded(arrays: Mapping[str, Array]) -> dict[str, Array]:
    """A file's arrays, and those that it lacks if it is from before model format 7."""
    size = arrays["scorer.vectors"].shape[1]
    return {ROTARY: np.array([False]), "scorer.gains": np.ones(size, np.float32), **arrays}


def count_layers(arrays: Mapping[str, Array], side: str) -> int:
    """Of the "encoder" or the "decoder"."""
    return len({name.split(".")[1] for name in arrays if name.startswith(f"{side}.")})


def _padded(biases: Array) -> Array:
    """To the width of the scorer."""
    return frozen(np.append(biases, [IMPOSSIBLE] * (-len(biases) % LANES)), np.float32)


def with_vocabulary(weights: Weights, vectors: Table, biases: Array) -> Weights:
    """A network that writes other pieces."""
    return weights._replace(vectors=vectors, scorer=new_matrix(*vectors), biases=_padded(biases))


def read_weights(arrays: Mapping[str, Array]) -> Weights:
    """From the arrays of a network's file, as they are stored."""

    def table(name: str) -> Table:
        return Table(frozen(arrays[name]), frozen(arrays[name + STEPS][:, 0], np.float32))

    def stack(side: str, *parts: str) -> Matrix:
        layers = [
            [table(f"{side}.{layer}.{part}.weight") for part in parts]
            for layer in range(count_layers(arrays, side))
        ]
        levels = [np.concatenate([part.levels for part in layer]) for layer in layers]
        steps = [np.concatenate([part.steps for part in layer]) for layer in layers]
        return new_matrix(np.stack(levels), np.stack(steps))

    def attention(side: str, name: str) -> Attention:
        return Attention(
            query=stack(side, f"{name}.query"),
            memory=stack(side, f"{name}.key", f"{name}.value"),
            output=stack(side, f"{name}.output"),
            turns=TURNS if arrays[ROTARY][0] else TURNS[:0],
        )

    def layers(side: str) -> Layers:
        return Layers(attention(side, "own"), stack(side, "widen"), stack(side, "narrow"))

    return Weights(
        source_vectors=table("source_vectors"),
        source_positions=table("source_positions"),
        vectors=table("scorer.vectors"),
        positions=table("positions"),
        encoder=layers("encoder"),
        decoder=layers("decoder"),
        cross=attention("decoder", "cross"),
        gains=frozen(arrays["scorer.gains"]),
        scorer=new_matrix(*table("scorer.vectors")),
        biases=_padded(arrays["scorer.biases"]),
        link_query=new_matrix(*table("link_query.weight")),
        link_key=new_matrix(*table("link_key.weight")),
        capital=new_matrix(*table("capital.weight")),
    )
