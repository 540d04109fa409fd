"""Lets a kernel ask for memory before it needs it, so that several waits overlap."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from tiaoxu.nn.emitter import Emitter


def _emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    Emitter(context, builder, signature, arguments).prefetch(0, [arguments[1]])


def _type(context, array, place):  # type: ignore[no-untyped-def]
    """Start to load `array[place]`, which need not exist."""
    return types.void(array, types.int64), _emit


prefetch = intrinsic(_type)
