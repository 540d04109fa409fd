"""Queries and keys of a fixed length, turned by their position (Henry et al. 2020; Su et al. 2021).

The length keeps attention from settling on one key, after which it would learn no more. The turn
makes it depend on the distance between two pieces, wherever they are in a sentence.
"""

import numpy as np

from tiaoxu.network.pieces import WIDTH
from tiaoxu.network.shape import EPSILON, HEAD
from tiaoxu.nn.layers import dot
from tiaoxu.util.arrays import Array, frozen
from tiaoxu.util.kernels import inlined, vectorised

HALF = HEAD // 2  # a dimension turns together with the one this far on
_LENGTH = 1.25  # as a root mean square
_ANGLES = np.arange(WIDTH)[:, None] * 10_000 ** -(np.arange(HALF) / HALF)
# For each position, the cosines and then the sines.
TURNS = frozen(_LENGTH * np.hstack([np.cos(_ANGLES), np.sin(_ANGLES)]), np.float32)


@inlined
def inverse_length(vector: Array) -> np.float32:
    """What brings a vector to a root mean square of one."""
    return np.float32(1 / np.sqrt(dot(vector, vector) / len(vector) + EPSILON))


@vectorised
def turn_heads(vector: Array, turn: Array) -> None:
    """Normalise and turn each head of a query or key, in place."""
    for start in range(0, len(vector), HEAD):
        head = vector[start : start + HEAD]
        scale = inverse_length(head)
        for place in range(HALF):
            across, up = head[place] * scale, head[HALF + place] * scale
            cosine, sine = turn[place], turn[HALF + place]
            head[place] = across * cosine - up * sine
            head[HALF + place] = across * sine + up * cosine
