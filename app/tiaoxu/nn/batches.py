"""Products of many float vectors with one matrix.

One vector at a time, a product waits on memory: it uses each weight once. Here a few vectors share
each weight that is loaded. A vector's result is the same whatever others are beside it, which a
BLAS does not promise.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from tiaoxu.nn.emitter import REAL, Emitter
from tiaoxu.util.arrays import Array
from tiaoxu.util.kernels import vectorised

_LANES = 16  # outputs that are summed side by side
_ROWS = 4  # vectors that share a weight
_PANEL = 32  # rows of the matrix, which stay in the CPU's first cache


def _emit_tile(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    emit = Emitter(context, builder, signature, arguments)
    out, vectors, matrix = range(3)
    first, column, start, end = arguments[3:]
    reals = ir.VectorType(REAL, _LANES)
    # Rows past the end repeat the last one, and so store what it stores.
    last = builder.sub(emit.size(out, 0), first.type(1))
    rows = [builder.add(first, first.type(row)) for row in range(_ROWS)]
    rows = [builder.select(builder.icmp_signed("<", row, last), row, last) for row in rows]
    sums = [cgutils.alloca_once_value(builder, emit.load(out, [r, column], reals)) for r in rows]
    with cgutils.for_range(builder, end, start) as loop:
        emit.prefetch(matrix, [builder.add(loop.index, first.type(_PANEL)), column])
        weights = emit.load(matrix, [loop.index, column], reals)
        for row, total in zip(rows, sums, strict=True):
            inputs = emit.repeated(emit.load(vectors, [row, loop.index], REAL), _LANES)
            emit.accumulate(total, builder.fmul(inputs, weights))
    for row, total in zip(rows, sums, strict=True):
        emit.store(out, [row, column], builder.load(total))


def _type_tile(context, out, vectors, matrix, first, column, start, end):  # type: ignore[no-untyped-def]
    """For `_ROWS` vectors and `_LANES` outputs, add what the inputs `start:end` give."""
    return types.void(out, vectors, matrix, *[types.int64] * 4), _emit_tile


_tile = intrinsic(_type_tile)


@vectorised
def add_products(out: Array, vectors: Array, matrix: Array) -> None:
    """`out += vectors @ matrix`. The matrix's width is a multiple of 16."""
    for start in range(0, len(matrix), _PANEL):
        end = min(start + _PANEL, len(matrix))
        for first in range(0, len(out), _ROWS):
            for column in range(0, out.shape[1], _LANES):
                _tile(out, vectors, matrix, first, column, start, end)
