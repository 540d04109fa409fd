"""The inner loop of a vector's product with a float32 matrix, with its sums kept in registers.

Numba cannot spell that: its own loop stores and reloads every sum after each few rows.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

TILE = 32  # columns


def _emit_tile(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    kinds = signature.args[:3]
    arrays = [
        context.make_array(kind)(context, builder, value)
        for kind, value in zip(kinds, arguments, strict=False)
    ]
    out, vector, matrix = range(3)
    column = arguments[3]
    tile = ir.VectorType(ir.FloatType(), TILE)
    index = ir.IntType(32)

    def address(array: int, *places: Any) -> Any:
        return cgutils.get_item_pointer(context, builder, kinds[array], arrays[array], places)

    def tile_at(array: int, *places: Any) -> Any:
        return builder.bitcast(address(array, *places), tile.as_pointer())

    # Two sums, of the even rows and the odd ones, so that neither waits for its last addition.
    sums = [cgutils.alloca_once_value(builder, tile(None)) for _ in range(2)]
    with cgutils.for_range(builder, builder.lshr(arrays[vector].nitems, column.type(1))) as loop:
        for parity, total in enumerate(sums):
            row = builder.add(builder.shl(loop.index, column.type(1)), column.type(parity))
            value = builder.insert_element(tile(None), builder.load(address(vector, row)), index(0))
            repeated = builder.shuffle_vector(value, value, ir.VectorType(index, TILE)(None))
            weights = builder.load(tile_at(matrix, row, column), align=1)
            product = builder.fmul(repeated, weights, flags=["contract"])
            builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
    both = builder.fadd(*map(builder.load, sums))
    place = tile_at(out, column)
    builder.store(builder.fadd(builder.load(place, align=1), both), place, align=1)


def _type_tile(context, out, vector, matrix, column):  # type: ignore[no-untyped-def]
    arrays = out, vector, matrix
    if all(each.layout == "C" and each.dtype == types.float32 for each in arrays):
        return types.void(*arrays, types.int64), _emit_tile
    return None


# `out[column : column + TILE] += vector @ matrix[:, column : column + TILE]`, for an even length.
add_tile = intrinsic(_type_tile)
