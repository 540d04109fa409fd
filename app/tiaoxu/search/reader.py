"""Features that read a hypothesis, such as a reordering model that looks at boundary words.

A reader is a `numba.cfunc` with the signature `READER_SIGNATURE`. It is called for each new
hypothesis with its own `context`, the edge, the rule, and the first and last target word of each
child in turn (-1 for an empty child), and returns the feature's value. While one is set, those two
words are part of the recombination key.
"""

from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from tiaoxu.kernels import Array, Record, inlined
from tiaoxu.search.books import NO_FEATURE
from tiaoxu.search.hypotheses import Arena, child_of

READER_SIGNATURE = types.float64(types.int64, types.int64, types.int64, types.CPointer(types.int32))


class Reader(NamedTuple):
    function: int = 0  # an address, since Numba cannot cache a kernel that holds a function
    context: int = 0
    feature: int = NO_FEATURE


def _emit_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    prototype = ir.FunctionType(ir.DoubleType(), [ir.IntType(64)] * 4)
    return builder.call(builder.inttoptr(arguments[0], prototype.as_pointer()), arguments[1:])


def _type_call(typing, function, context, edge, rule, words):  # type: ignore[no-untyped-def]
    return types.float64(*[types.int64] * 5), _emit_call


_call: Any = intrinsic(_type_call)


@inlined
def read(
    reader: Reader, arena: Arena, hypothesis: Record, rule: int, arity: int, words: Array
) -> float:
    for place in range(arity):
        child = child_of(arena, hypothesis, place)
        words[2 * place], words[2 * place + 1] = child.first_word, child.last_word
    return float(_call(reader.function, reader.context, hypothesis.edge, rule, words.ctypes.data))
