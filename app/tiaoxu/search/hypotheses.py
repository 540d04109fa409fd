"""The search's memory: hypotheses, each one rule applied to earlier hypotheses.

Hypotheses of a node that no context can tell apart form an *item*. Only its best, the winner, is
built on; the others are *recombined* into it, and kept for k-best lists.
"""

from typing import NamedTuple

import numpy as np

from tiaoxu.search.grammars import Grammar
from tiaoxu.search.heap import ENTRY
from tiaoxu.util.arrays import Array, Record
from tiaoxu.util.kernels import inlined

DONE, FULL, CANCELLED, TOO_WIDE = 0, 1, 2, 3  # what the search's kernels return
NONE = -1
UNEXPLORED = -2

HYPOTHESIS = np.dtype(
    [
        # What a parent reads comes first, to share a line of the CPU's cache. Indexes are unsigned
        # where they can be, which spares kernels a test of the sign.
        ("score", "f8"),
        ("right", "u4"),
        ("left", "u4"),
        ("runner_up", "i4"),  # the winner of the node's next item
        ("whole", "?"),
        ("key", "u8"),  # equal within an item
        ("yield_hash", "u8"),  # a polynomial hash of its yield: all its words
        ("shift", "u8"),  # the polynomial's base to the power of their number
        ("node", "u4"),
        ("edge", "u4"),
        ("rank", "u4"),  # the rule, as a place in its grammar's `ranked`
        ("first_child", "u4"),
        ("lm", "f4"),  # what this step added to the language model's log probability
        ("correction", "f4"),  # and to the feature that reads end words
        ("recombined", "i4"),
        ("next_best", "i4"),  # the item's next derivation with other words
    ],
    align=True,
)
HYPOTHESES, CHILDREN = 0, 1  # in `Arena.used`
_BASE = np.uint64(0x9E3779B97F4A7C15)


class Arena(NamedTuple):
    """Room for one search's hypotheses and candidates, so that it allocates nothing."""

    hypotheses: Array
    children: Array
    used: Array
    heap: Array
    slots: Array  # a hash table of one node's winners; all `NONE` between nodes
    taken: Array  # the slots in use
    ends: Array  # each hypothesis's first and last word, if a feature reads them

    @classmethod
    def allocate(cls, capacity: int) -> Arena:
        """`capacity` is a power of two."""
        return cls(
            np.empty(capacity, HYPOTHESIS),
            np.empty(2 * capacity, np.uint32),
            np.zeros(2, np.int64),
            np.empty(2 * capacity, ENTRY),
            np.full(2 * capacity, NONE, np.int32),
            np.empty(capacity, np.uint32),
            np.empty((capacity, 2), np.int32),
        )


@inlined
def fits(arena: Arena, arity: int) -> bool:
    """Whether there is room for one more hypothesis."""
    return bool(
        arena.used[HYPOTHESES] < len(arena.hypotheses)
        and arena.used[CHILDREN] + arity <= len(arena.children)
    )


@inlined
def new_hypothesis(arena: Arena, node: int, edge: int, rank: int, arity: int) -> int:
    """Reserve a hypothesis and the places of its children."""
    number = int(arena.used[HYPOTHESES])
    made = arena.hypotheses[number]
    made.node = node
    made.edge = edge
    made.rank = rank
    made.first_child = arena.used[CHILDREN]
    made.correction = 0.0
    made.runner_up = NONE
    made.recombined = NONE
    made.next_best = UNEXPLORED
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
    """The hypothesis under one of another's variables."""
    return arena.hypotheses[arena.children[hypothesis.first_child + place]]


@inlined
def hash_yield(arena: Arena, grammar: Grammar, hypothesis: Record) -> None:
    """Hash a hypothesis's words from those of its rule and its children."""
    rule = grammar.ranked[hypothesis.rank].rule
    yield_hash = np.uint64(0)
    shift = np.uint64(1)
    for position in range(grammar.first_symbol[rule], grammar.first_symbol[rule + 1]):
        symbol = grammar.symbols[position]
        if symbol >= 0:
            part = np.uint64(symbol + 1)
            step = _BASE
        else:
            child = child_of(arena, hypothesis, ~symbol)
            part = child.yield_hash
            step = child.shift
        yield_hash = yield_hash * step + part
        shift = shift * step
    hypothesis.yield_hash = yield_hash
    hypothesis.shift = shift
