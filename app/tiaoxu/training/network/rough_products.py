"""Matrix products in 8 bits, for training on a processor that has no 16-bit floats.

Each run of 256 numbers that a product sums over is scaled to a fixed length, and rounded. By the
Cauchy-Schwarz inequality their sum of products then fits in 16 bits, so it needs no widening on the
way. That is over three times as fast as floats, and adds about 4% of noise, which training bears.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from tiaoxu.nn.emitter import REAL, WHOLE, Emitter
from tiaoxu.util.arrays import Array
from tiaoxu.util.kernels import allocating, inlined, vectorised

BLOCK = 16  # vectors that are stored side by side; every size must be a multiple of it
RUN = 256
_QUADS = RUN // 4  # four levels are kept in one 32-bit number
_LENGTH = np.float32(168)  # rounding may add 16, and 181 squared is the most that fits
_REACH = np.float32(62)  # of a level
_MAGNITUDE = 0x7FFFFFFF  # bits of a float; as integers they order alike, and vectorise better
_OFFSET = 64  # the processor takes its left operand unsigned
_ZEROS = 0x01010101 * _OFFSET  # a quad of them, to fill a last run
_ROWS = 4  # left vectors that share one pass over a block of right ones
_MOST_COLUMNS = 1 << 15  # as pieces have 16 bits
_GOLDEN_RATIO = (1 + 5**0.5) / 2
_LANES = 8  # right vectors in a register
_BYTES = ir.VectorType(ir.IntType(8), 4 * _LANES)
_SHORTS = ir.VectorType(ir.IntType(16), 2 * _LANES)
_REALS = ir.VectorType(REAL, _LANES)
_STARTS = 1 << 18
# Nudges: what is added to each number before it is rounded down.
NEAREST = np.full(_MOST_COLUMNS + RUN, 0.5, np.float32)
_SPREAD = (np.arange(_STARTS + len(NEAREST)) * _GOLDEN_RATIO % 1).astype(np.float32)


class Rounded(NamedTuple):
    """Some vectors as levels, which are stored plus the offset."""

    quads: Array  # [block, run, quad, vector in the block]
    steps: Array  # [block, run, vector in the block]: what one level is worth


class Signed(NamedTuple):
    """Rounded vectors without the offset."""

    quads: Array
    steps: Array
    starts: Array  # for each step, two 16-bit sums that cancel the other operand's offset


def unbiased() -> Array:
    """Evenly spread nudges for a gradient, whose many small entries would otherwise be lost.

    They must be drawn anew each time. Fixed ones leave the same faint error in every step, and
    Muon, which takes any steady direction at full speed, lets that swamp the weights.
    """
    return _SPREAD[int(torch.randint(_STARTS, ())) :]


@inlined
def _scale(squares: Any, largest: Any) -> Any:
    tiny = np.float32(1e-30)
    return min(_LENGTH / np.sqrt(squares + tiny), _REACH / (largest + tiny))


@inlined
def _level(value: float, scale: float, nudge: float) -> Any:
    return np.int32(value * scale + (nudge + np.float32(_OFFSET)))


@vectorised
def _round_run(levels: Array, values: Array, nudges: Array) -> float:
    magnitudes = values.view(np.int32)
    largest = np.int32(0)
    squares = np.float32(0)
    for place in range(len(values)):
        largest = max(largest, np.int32(magnitudes[place] & _MAGNITUDE))
        squares += values[place] * values[place]
    scale = _scale(squares, np.int32(largest).view(np.float32))
    for place in range(len(values)):
        levels[place] = _level(values[place], scale, nudges[place])
    return float(1 / scale)


@allocating
def round_rows(matrix: Array, nudges: Array) -> Rounded:
    """Each row is a vector."""
    rows, size = matrix.shape
    runs = -(-size // RUN)
    quads = np.empty((rows // BLOCK, runs, _QUADS, BLOCK), np.int32)
    steps = np.empty((rows // BLOCK, runs, BLOCK), np.float32)
    line = np.empty(_QUADS, np.int32)
    levels = line.view(np.uint8)
    for row in range(rows):
        for run in range(runs):
            block, lane = divmod(row, BLOCK)
            values = matrix[row, run * RUN : (run + 1) * RUN]
            line[len(values) // 4 :] = _ZEROS
            steps[block, run, lane] = _round_run(levels, values, nudges[row % RUN :])
            own = quads[block, run].reshape(-1)[lane:]
            for quad in range(_QUADS):
                own[quad * BLOCK] = line[quad]
    return Rounded(quads, steps)


@vectorised
def _measure(matrix: Array, squares: Array, largest: Array) -> None:
    for row in range(len(matrix)):
        values = matrix[row]
        magnitudes = values.view(np.int32)
        for column in range(len(values)):
            squares[column] += values[column] * values[column]
            largest[column] = max(largest[column], np.int32(magnitudes[column] & _MAGNITUDE))


@vectorised
def _round_quad(quads: Array, rows: Array, scales: Array, nudges: Array) -> None:
    a, b, c, d = rows[0], rows[1], rows[2], rows[3]
    for column in range(len(scales)):
        scale, nudge = scales[column], nudges[column]
        low = _level(a[column], scale, nudge) | _level(b[column], scale, nudge) << 8
        high = _level(c[column], scale, nudge) | _level(d[column], scale, nudge) << 8
        quads[column] = low | high << 16


@allocating
def round_columns(matrix: Array, nudges: Array) -> Rounded:
    """Each column is a vector."""
    size, columns = matrix.shape
    blocks, runs = columns // BLOCK, -(-size // RUN)
    quads = np.empty((blocks, runs, _QUADS, BLOCK), np.int32)
    steps = np.empty((blocks, runs, BLOCK), np.float32)
    line = np.empty(columns, np.int32)
    for run in range(runs):
        rows = matrix[run * RUN : (run + 1) * RUN]
        squares, scales = np.zeros(columns, np.float32), np.zeros(columns, np.float32)
        _measure(rows, squares, scales.view(np.int32))
        for column in range(columns):
            scales[column] = _scale(squares[column], scales[column])
            steps[column // BLOCK, run, column % BLOCK] = 1 / scales[column]
        quads[:, run, len(rows) // 4 :] = _ZEROS
        for quad in range(len(rows) // 4):
            _round_quad(line, rows[4 * quad :], scales, nudges[(run * _QUADS + quad) % RUN :])
            for block in range(blocks):
                for lane in range(BLOCK):
                    quads[block, run, quad, lane] = line[np.uint64(block * BLOCK + lane)]
    return Rounded(quads, steps)


def _byte_products(builder: Any, unsigned: Any, signed: Any) -> Any:
    """Neighbouring products, added. LLVM does not find this instruction by itself."""
    kind = ir.FunctionType(_SHORTS, [_BYTES, _BYTES])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.avx2.pmadd.ub.sw")
    return builder.call(function, [builder.bitcast(unsigned, _BYTES), signed])


def _emit_tile(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    """Sums may wrap around on the way, since they end in range."""
    emit = Emitter(context, builder, signature, arguments)
    out, left, left_steps, right, right_steps, starts = range(6)
    first, column = arguments[6:]
    whole = first.type
    rows = [builder.add(first, whole(row)) for row in range(_ROWS)]
    cells = [(row, whole(lane)) for row in rows for lane in range(0, BLOCK, _LANES)]
    totals = [cgutils.alloca_once_value(builder, _REALS(None)) for _ in cells]
    with cgutils.for_range(builder, emit.size(right, 0)) as runs:
        run = runs.index
        first_sums = [emit.load(starts, [run, lane], _SHORTS) for _, lane in cells]
        sums = [cgutils.alloca_once_value(builder, each) for each in first_sums]
        with cgutils.for_range(builder, whole(_QUADS)) as loop:
            for (row, lane), own in zip(cells, sums, strict=True):
                unsigned = emit.repeated(emit.load(left, [run, loop.index, row], WHOLE), _LANES)
                signed = emit.load(right, [run, loop.index, lane], _BYTES)
                emit.accumulate(own, _byte_products(builder, unsigned, signed))
        for (row, lane), own, total in zip(cells, sums, totals, strict=True):
            widened = builder.sext(builder.load(own), ir.VectorType(WHOLE, 2 * _LANES))
            steps = emit.repeated(emit.load(left_steps, [run, row], REAL), _LANES)
            steps = builder.fmul(steps, emit.load(right_steps, [run, lane], _REALS))
            reals = builder.sitofp(emit.pair_sums(widened), _REALS)
            emit.accumulate(total, builder.fmul(reals, steps))
    for (row, lane), total in zip(cells, totals, strict=True):
        emit.store(out, [row, builder.add(column, lane)], builder.load(total))


def _type_tile(context, out, left, left_steps, right, right_steps, starts, first, column):  # type: ignore[no-untyped-def]
    """`_ROWS` of a left block's vectors from the `first`, with all of a right block's."""
    arrays = out, left, left_steps, right, right_steps, starts
    return types.void(*arrays, types.int64, types.int64), _emit_tile


_tile = intrinsic(_type_tile)


@vectorised
def _take_offset_off(levels: Array, starts: Array) -> None:
    """From a run of a right block; and note what the left one's offset will add to its sums."""
    for quad in range(len(levels)):
        for pair in range(2 * BLOCK):
            low = np.int16((levels[quad, pair] & 0xFF) - _OFFSET)
            high = np.int16((levels[quad, pair] >> 8) - _OFFSET)
            levels[quad, pair] = low & 0xFF | high << 8
            starts[pair] -= _OFFSET * (low + high)


@allocating
def right_operand(rounded: Rounded) -> Signed:
    """This uses `rounded` up."""
    quads = rounded.quads
    starts = np.zeros(rounded.steps.shape, np.int32)
    for block in range(len(quads)):
        for run in range(quads.shape[1]):
            _take_offset_off(quads[block, run].view(np.int16), starts[block, run].view(np.int16))
    return Signed(quads, rounded.steps, starts)


@vectorised
def multiply(left: Rounded, right: Signed, out: Array) -> None:
    """Set `out` to the product of each left vector with each right one."""
    for own in range(len(left.quads)):
        rows = out[own * BLOCK :], left.quads[own], left.steps[own]
        for block in range(len(right.quads)):
            columns = right.quads[block], right.steps[block], right.starts[block]
            for first in range(0, BLOCK, _ROWS):
                _tile(*rows + columns + (first, block * BLOCK))
