"""The search's memory: hypotheses, each one rule applied to earlier hypotheses.

Hypotheses of a node that no context can tell apart form an *item*. Only its best, the winner, is
built on; the others are its rivals, kept for k-best lists.
"""

from typing import NamedTuple

import numpy as np

from tiaoxu.kernels import Array, Record, inlined
from tiaoxu.search.books import Book
from tiaoxu.search.heap import ENTRY

DONE, FULL, CANCELLED = 0, 1, 2  # what the search's kernels return
NONE, UNEXPLORED = -1, -2

HYPOTHESIS = np.dtype(
    [
        ("score", "f8"),
        ("key", "u8"),  # equal within an item
        ("spelling", "u8"),  # a polynomial hash of all its words
        ("shift", "u8"),  # the polynomial's base to the power of their number
        ("node", "i4"),
        ("edge", "i4"),
        ("rank", "i4"),  # the rule, as a place in its book's `ranked`
        ("first_child", "i4"),
        ("lm", "f4"),  # what this step added to the language model's log probability
        ("right", "i4"),
        ("left", "i4"),
        ("runner_up", "i4"),  # the winner of the node's next item
        ("rival", "i4"),
        ("next_best", "i4"),  # the item's next derivation with other words
        ("whole", "?"),
    ],
    align=True,
)
HYPOTHESES, CHILDREN = 0, 1  # in `Arena.used`
_BASE = np.uint64(0x9E3779B97F4A7C15)


class Arena(NamedTuple):
    hypotheses: Array
    children: Array
    used: Array
    heap: Array
    slots: Array  # a hash table of one node's winners; all `NONE` between nodes
    taken: Array  # the slots in use

    @classmethod
    def allocate(cls, capacity: int) -> "Arena":
        """`capacity` is a power of two."""
        return cls(
            np.empty(capacity, HYPOTHESIS),
            np.empty(2 * capacity, np.int32),
            np.zeros(2, np.int64),
            np.empty(2 * capacity, ENTRY),
            np.full(2 * capacity, NONE, np.int32),
            np.empty(capacity, np.int32),
        )


@inlined
def fits(arena: Arena, arity: int) -> bool:
    return bool(
        arena.used[HYPOTHESES] < len(arena.hypotheses)
        and arena.used[CHILDREN] + arity <= len(arena.children)
    )


@inlined
def new_hypothesis(arena: Arena, node: int, edge: int, rank: int, arity: int) -> int:
    """Reserve a hypothesis and the places of its children."""
    number = int(arena.used[HYPOTHESES])
    made = arena.hypotheses[number]
    made.node, made.edge, made.rank, made.first_child = node, edge, rank, arena.used[CHILDREN]
    made.runner_up, made.rival, made.next_best = NONE, NONE, UNEXPLORED
    arena.used[HYPOTHESES] += 1
    arena.used[CHILDREN] += arity
    return number


@inlined
def copy_hypothesis(arena: Arena, model: Record, arity: int) -> int:
    """Reserve a hypothesis with the rule and children of another."""
    number = new_hypothesis(arena, model.node, model.edge, model.rank, arity)
    first = arena.hypotheses[number].first_child
    for place in range(arity):
        arena.children[first + place] = arena.children[model.first_child + place]
    return number


@inlined
def child_of(arena: Arena, hypothesis: Record, place: int) -> Record:
    return arena.hypotheses[arena.children[hypothesis.first_child + place]]


@inlined
def spell(arena: Arena, book: Book, hypothesis: Record) -> None:
    """Sum up a hypothesis's words from those of its rule and its children."""
    rule = book.ranked[hypothesis.rank].rule
    spelling, shift = np.uint64(0), np.uint64(1)
    for position in range(book.first_symbol[rule], book.first_symbol[rule + 1]):
        symbol = book.symbols[position]
        if symbol >= 0:
            part, step = np.uint64(symbol + 1), _BASE
        else:
            child = child_of(arena, hypothesis, ~symbol)
            part, step = child.spelling, child.shift
        spelling, shift = spelling * step + part, shift * step
    hypothesis.spelling, hypothesis.shift = spelling, shift
