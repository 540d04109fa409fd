"""A binary max-heap in an array. The caller keeps its size."""

import numpy as np

from tiaoxu.util.arrays import Array
from tiaoxu.util.kernels import inlined

ENTRY = np.dtype([("priority", "f8"), ("item", "i4"), ("detail", "i4")])


@inlined
def _put(heap: Array, place: int, priority: float, item: int, detail: int) -> None:
    entry = heap[place]
    entry.priority = priority
    entry.item = item
    entry.detail = detail


@inlined
def push(heap: Array, size: int, priority: float, item: int, detail: int) -> int:
    """Add an entry, and return the new size."""
    place = size
    while place > 0:
        parent = heap[(place - 1) >> 1]
        if parent.priority >= priority:
            break
        _put(heap, place, parent.priority, parent.item, parent.detail)
        place = (place - 1) >> 1
    _put(heap, place, priority, item, detail)
    return size + 1


@inlined
def pop(heap: Array, size: int) -> int:
    """Drop `heap[0]`, and return the new size."""
    size -= 1
    priority = heap[size].priority
    item = heap[size].item
    detail = heap[size].detail
    hole = 0
    child = 1
    # Sinking the hole to a leaf, and the last entry up from there, mispredicts fewer branches.
    while child < size:
        child += heap[child + 1].priority > heap[child].priority
        _put(heap, hole, heap[child].priority, heap[child].item, heap[child].detail)
        hole = child
        child = 2 * child + 1
    push(heap, hole, priority, item, detail)
    return size
