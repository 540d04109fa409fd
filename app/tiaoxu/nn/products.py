"""Products of a few vectors with an 8-bit matrix.

The sums are in integers, so a vector's result is the same whatever other vectors are beside it. A
BLAS would read four times the memory, and does not promise that.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from tiaoxu.nn.emitter import REAL, WHOLE, Emitter
from tiaoxu.util.arrays import Array, frozen
from tiaoxu.util.kernels import allocating, subroutine, vectorised

LANES = 16  # outputs that are summed side by side
_ROWS = 4  # vectors that share one pass over the matrix
_REACH = 8191  # of a rounded input; 2,048 such products with 8-bit weights fit in 32 bits


class Matrix(NamedTuple):
    """The weights of a linear layer, or of a stack of them along a first axis."""

    levels: Array  # [block of outputs, pair of inputs, output in the block, input in the pair]
    steps: Array  # what one level is worth, for each output


def new_matrix(levels: Array, steps: Array) -> Matrix:
    """From `levels[..., output, input]`. Outputs of zero are added to fill the last block."""
    *stack, outputs, inputs = levels.shape
    width = outputs + -outputs % LANES
    all_levels = np.zeros((*stack, width, inputs), np.int8)
    all_steps = np.zeros((*stack, width), np.float32)
    all_levels[..., :outputs, :], all_steps[..., :outputs] = levels, steps
    pairs = all_levels.view(np.int16).reshape(*stack, -1, LANES, inputs // 2)  # which move as one
    blocks = pairs.swapaxes(-1, -2).copy()[..., None].view(np.int8)
    return Matrix(frozen(blocks), frozen(all_steps))


def _emit_tile(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    """Numba cannot spell a multiplication that adds neighbouring products, which processors do in
    one instruction. In this form LLVM finds it, on any processor."""
    emit = Emitter(context, builder, signature, arguments)
    sums_type, pairs_type = ir.VectorType(WHOLE, LANES), ir.VectorType(WHOLE, 2 * LANES)
    reals_type = ir.VectorType(REAL, LANES)
    out, inputs, input_steps, weights, weight_steps = range(5)
    first, block = arguments[5:7]
    rows = [builder.add(first, first.type(row)) for row in range(signature.args[7].literal_value)]
    sums = [cgutils.alloca_once_value(builder, sums_type(None)) for _ in rows]
    with cgutils.for_range(builder, emit.size(weights, 1)) as loop:
        emit.prefetch(weights, [builder.add(block, block.type(1)), loop.index])
        levels = emit.load(weights, [block, loop.index], ir.VectorType(ir.IntType(8), 2 * LANES))
        for row, total in zip(rows, sums, strict=True):
            pair = emit.load(inputs, [row, builder.add(loop.index, loop.index)], WHOLE)
            shorts = ir.VectorType(ir.IntType(16), 2 * LANES)
            pairs = builder.bitcast(emit.repeated(pair, LANES), shorts)
            products = builder.mul(
                builder.sext(pairs, pairs_type), builder.sext(levels, pairs_type)
            )
            emit.accumulate(total, emit.pair_sums(products))
    column = builder.mul(block, block.type(LANES))
    for row, total in zip(rows, sums, strict=True):
        steps = emit.repeated(emit.load(input_steps, [row], REAL), LANES)
        steps = builder.fmul(steps, emit.load(weight_steps, [column], reals_type))
        result = builder.fmul(builder.sitofp(builder.load(total), reals_type), steps)
        emit.store(out, [row, column], result)


def _type_tile(context, out, inputs, input_steps, weights, weight_steps, first, block, rows):  # type: ignore[no-untyped-def]
    """One block of outputs, for `rows` vectors from the `first`."""
    arrays = out, inputs, input_steps, weights, weight_steps
    return types.void(*arrays, types.int64, types.int64, rows), _emit_tile


_tile = intrinsic(prefer_literal=True)(_type_tile)


@vectorised
def _round(levels: Array, vector: Array) -> float:
    """Returns what one level is worth."""
    magnitudes = vector.view(np.int32)  # which order like the floats, and vectorise better
    largest = np.int32(1 << 23)
    for place in range(len(vector)):
        largest = max(largest, np.int32(magnitudes[place] & 0x7FFFFFFF))
    scale = np.float32(_REACH) / max(np.int32(largest).view(np.float32), np.float32(1e-20))
    for place in range(len(vector)):
        levels[place] = np.int32(np.rint(vector[place] * scale))
    return float(1 / scale)


@allocating
def multiply(vectors: Array, matrix: Matrix) -> Array:
    """`vectors @ matrix.T`"""
    inputs = np.empty(vectors.shape, np.int16)
    input_steps = np.empty(len(vectors), np.float32)
    for row in range(len(vectors)):
        input_steps[row] = _round(inputs[row], vectors[row])
    levels, steps = matrix
    out = np.empty((len(vectors), len(steps)), np.float32)
    left = len(vectors) % _ROWS
    last = len(vectors) - left
    for block in range(len(levels)):
        for first in range(0, last, _ROWS):
            _tile(out, inputs, input_steps, levels, steps, first, block, _ROWS)
        # A tile's number of rows must be a constant.
        if left == 3:
            _tile(out, inputs, input_steps, levels, steps, last, block, 3)
        elif left == 2:
            _tile(out, inputs, input_steps, levels, steps, last, block, 2)
        elif left == 1:
            _tile(out, inputs, input_steps, levels, steps, last, block, 1)
    return out


@subroutine
def multiply_in_layer(vectors: Array, stack: Matrix, layer: int) -> Array:
    """`multiply` by one matrix of a stack."""
    return multiply(vectors, Matrix(stack.levels[layer], stack.steps[layer]))
