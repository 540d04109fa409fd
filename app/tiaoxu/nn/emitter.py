"""Writes LLVM's vector instructions, for the few kernels that Numba cannot spell."""

from collections.abc import Iterable
from typing import Any

from llvmlite import ir
from numba.core import cgutils

WHOLE = ir.IntType(32)
REAL = ir.FloatType()


class Emitter:
    """For one call of an intrinsic. Arrays are named by their place among its arguments."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self._context = context
        self._builder = builder
        self._kinds = signature.args
        self._arguments = arguments

    def _array(self, array: int) -> Any:
        structure = self._context.make_array(self._kinds[array])
        return structure(self._context, self._builder, self._arguments[array])

    def _address(self, array: int, places: list[Any], element: Any) -> Any:
        kind = self._kinds[array]
        places = places + [places[0].type(0)] * (kind.ndim - len(places))
        own = self._array(array)
        pointer = cgutils.get_item_pointer(self._context, self._builder, kind, own, places)
        return self._builder.bitcast(pointer, element.as_pointer())

    def size(self, array: int, axis: int) -> Any:
        """An array's length along an axis."""
        return self._builder.extract_value(self._array(array).shape, axis)

    def load(self, array: int, places: list[Any], element: Any) -> Any:
        """A value of the type `element`. Places that are left out are zero."""
        return self._builder.load(self._address(array, places, element), align=1)

    def store(self, array: int, places: list[Any], value: Any) -> None:
        """The reverse of `load`."""
        self._builder.store(value, self._address(array, places, value.type), align=1)

    def prefetch(self, array: int, places: list[Any]) -> None:
        """Start to bring an element into the CPU's cache. It may lie past the array's end."""
        address = self._address(array, places, ir.IntType(8))
        kind = ir.FunctionType(ir.VoidType(), [address.type, WHOLE, WHOLE, WHOLE])
        function = cgutils.get_or_insert_function(self._builder.module, kind, "llvm.prefetch.p0")
        reading, nearness, data = WHOLE(0), WHOLE(2), WHOLE(1)
        self._builder.call(function, [address, reading, nearness, data])

    def pick(self, vector: Any, places: Iterable[int]) -> Any:
        """Some lanes of a vector."""
        chosen = list(places)
        mask = ir.VectorType(WHOLE, len(chosen))(chosen)
        return self._builder.shuffle_vector(vector, vector, mask)

    def repeated(self, value: Any, lanes: int) -> Any:
        """A vector with one value in each lane."""
        empty = ir.VectorType(value.type, lanes)(None)
        return self.pick(self._builder.insert_element(empty, value, WHOLE(0)), [0] * lanes)

    def pair_sums(self, vector: Any) -> Any:
        """Each two neighbouring lanes, added."""
        halves = (self.pick(vector, range(half, vector.type.count, 2)) for half in (0, 1))
        return self._builder.add(*halves)

    def accumulate(self, variable: Any, value: Any) -> None:
        """Add to a vector that a loop keeps."""
        builder = self._builder
        add = builder.fadd if value.type.element == REAL else builder.add
        builder.store(add(builder.load(variable), value), variable)
