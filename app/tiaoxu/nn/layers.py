"""The arithmetic that all networks share, on float32 vectors."""

import numpy as np

from tiaoxu.util.arrays import Array
from tiaoxu.util.kernels import inlined, vectorised

_SATURATED = np.float32(6.3)


@inlined
def row_of(word: int, rows: int) -> int:
    """A word's row in a network's table, whose last row stands for all rarer and unknown words."""
    return word if 0 <= word < rows else rows - 1


@vectorised
def add_product(out: Array, vector: Array, matrix: Array) -> None:
    """`out += vector @ matrix`. The vector's length is a multiple of 8."""
    for row in range(0, len(vector), 8):
        a = vector[row]
        b = vector[row + 1]
        c = vector[row + 2]
        d = vector[row + 3]
        e = vector[row + 4]
        f = vector[row + 5]
        g = vector[row + 6]
        h = vector[row + 7]
        rows = matrix[row : row + 8]
        for n in range(len(out)):
            upper = a * rows[0, n] + b * rows[1, n] + c * rows[2, n] + d * rows[3, n]
            out[n] += upper + e * rows[4, n] + f * rows[5, n] + g * rows[6, n] + h * rows[7, n]


@vectorised
def assign(out: Array, vector: Array) -> None:
    """`out[:] = vector`."""
    for place in range(len(out)):
        out[place] = vector[place]


@vectorised
def add(out: Array, vector: Array) -> None:
    """`out += vector`."""
    for place in range(len(out)):
        out[place] += vector[place]


@inlined
def affine(out: Array, vector: Array, matrix: Array, bias: Array) -> None:
    """`out[:] = vector @ matrix + bias`."""
    assign(out, bias)
    add_product(out, vector, matrix)


@vectorised
def dot(first: Array, second: Array) -> float:
    total = np.float32(0)
    for place in range(len(first)):
        total += first[place] * second[place]
    return float(total)


@vectorised
def rectify(values: Array) -> None:
    """ReLU, in place."""
    for place in range(len(values)):
        values[place] = max(values[place], np.float32(0))


@vectorised
def squash(values: Array) -> None:
    """tanh, to 1e-5, by nine terms of Lambert's continued fraction; libm's does not vectorise."""
    single = np.float32
    for place in range(len(values)):
        x = min(max(values[place], -_SATURATED), _SATURATED)
        s = x * x
        above = single(34459425) + s * (
            single(4729725) + s * (single(135135) + s * (single(990) + s))
        )
        below = single(34459425) + s * (
            single(16216200) + s * (single(945945) + s * (single(13860) + s * single(45)))
        )
        values[place] = x * above / below


@inlined
def normalise(logits: Array) -> float:
    """Turn logits into log probabilities; return the log of their former total."""
    top = -np.inf
    total = 0.0
    for logit in logits:
        top = max(top, logit)
    for logit in logits:
        total += np.exp(np.float32(logit - top))
    shift = top + np.log(total)
    for place in range(len(logits)):
        logits[place] -= shift
    return float(shift)


@inlined
def log_chance(against: float) -> float:
    """The log probability of something, from the log odds against it."""
    return float(-max(against, 0.0) - np.log1p(np.exp(-abs(against))))


@vectorised
def exponentiate(out: Array, logits: Array) -> tuple[float, float]:
    """`out[:] = exp(logits - top)`, to 1e-5; libm's does not vectorise. Returns the top logit and
    the sum of `out`."""
    single = np.float32
    top = logits[0]
    for place in range(len(logits)):
        top = max(top, logits[place])
    total = single(0)
    for place in range(len(logits)):
        x = max(logits[place] - top, single(-32)) * single(1 / 32)
        tail = single(1 / 24) + x * (single(1 / 120) + x * (single(1 / 720) + x * single(1 / 5040)))
        power = single(1) + x * (single(1) + x * (single(1 / 2) + x * (single(1 / 6) + x * tail)))
        for _ in range(5):  # from the 32nd root
            power *= power
        out[place] = power
        total += power
    return float(top), float(total)
