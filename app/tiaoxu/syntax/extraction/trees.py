"""Minimal and composed fragments of the constituent tree (Liu, Liu and Lin 2006), and sequences of
neighbouring ones (Liu et al. 2007)."""

from typing import NamedTuple

import numpy as np

from tiaoxu.syntax.fragments import (
    MOST_LEAVES,
    PHRASE,
    TREE_VARIABLES,
    add_leaf,
    add_merge,
    next_fragment,
)
from tiaoxu.syntax.labels import SEQUENCE
from tiaoxu.syntax.parsed import Parsed
from tiaoxu.util.arrays import Array, Record
from tiaoxu.util.kernels import allocating, inlined, kernel

_SEQUENCE_LEAVES = 5
# The top of a subtree or of several, down to some leaves.
_TOP = np.dtype(
    [
        ("symbols", "i4", MOST_LEAVES),
        ("ends", "i4", MOST_LEAVES),
        ("labels", "i1", MOST_LEAVES),  # of its merges, in post-order
        ("places", "i1", MOST_LEAVES),
        ("size", "i1"),
        ("variables", "i1"),
    ]
)


class _Tops(NamedTuple):
    """A list of `_TOP` records. When it is full, the last is scratch."""

    found: Array
    size: Array


@inlined
def _new_top(tops: _Tops) -> Record:
    tops.size[0] = min(tops.size[0] + 1, len(tops.found))
    return tops.found[tops.size[0] - 1]


@inlined
def _add_one_leaf(tops: _Tops, symbol: int, end: int) -> None:
    top = _new_top(tops)
    top.symbols[0] = symbol
    top.ends[0] = end
    top.size = 1
    top.variables = symbol >= PHRASE


@inlined
def _may_join(left: Record, right: Record, label: int) -> bool:
    """A sequence is no constituent, so a word must part any two of its variables."""
    size = left.size + right.size
    if left.variables + right.variables > TREE_VARIABLES:
        return False
    if label != SEQUENCE or size > _SEQUENCE_LEAVES:
        return bool(label != SEQUENCE and size <= MOST_LEAVES)
    after_variable = False
    for place in range(size):
        symbol = left.symbols[place] if place < left.size else right.symbols[place - left.size]
        if after_variable and symbol >= PHRASE:
            return False
        after_variable = symbol >= PHRASE
    return True


@kernel
def _join(tops: _Tops, lefts: Array, rights: Array, label: int) -> None:
    """Add each top of one range of the list, merged with each of another."""
    for left in tops.found[lefts[0] : lefts[1]]:
        for right in tops.found[rights[0] : rights[1]]:
            if not _may_join(left, right, label):
                continue
            top = _new_top(tops)
            tops.found[tops.size[0] - 1] = left
            offset = top.size
            for place in range(right.size):
                top.symbols[offset + place] = right.symbols[place]
                top.ends[offset + place] = right.ends[place]
                top.labels[offset - 1 + place] = right.labels[place]
                top.places[offset - 1 + place] = right.places[place] + 1  # after the left child
            top.variables += right.variables
            top.size = offset + right.size
            top.labels[top.size - 2] = label
            top.places[top.size - 2] = 0


@kernel
def _add_fragments(fragments: Array, count: int, start: int, found: Array) -> int:
    """The phrase table has the rules with no variable."""
    for top in found:
        if top.variables and top.size > 1:
            fragment = next_fragment(fragments, count, start)
            for place in range(top.size):
                add_leaf(fragment, top.symbols[place], top.ends[place])
            for number in range(top.size - 1):
                add_merge(fragment, number, top.labels[number], top.places[number])
            count += 1
    return count


@allocating
def _cut(clause: Parsed, fragments: Array, usable: Array, tops: _Tops) -> int:
    """Stops early if `tops` fills up."""
    nodes, edges = clause.projection.forest
    own = np.empty((len(nodes), 2), np.int64)  # each node's range of tops
    siblings = np.full(len(nodes), -1)
    count = 0
    for number, node in enumerate(nodes):
        own[number, 0] = tops.size[0]
        if number >= len(clause.words):
            edge = edges[number - len(clause.words)]
            siblings[edge.left] = edge.right
            _join(tops, own[edge.left], own[edge.right], node.label)
        elif clause.words[number] > 0:
            _add_one_leaf(tops, clause.words[number], node.end)
        if usable[node.start, node.end]:
            found = tops.found[own[number, 0] : tops.size[0]]
            count = _add_fragments(fragments, count, node.start, found)
            _add_one_leaf(tops, PHRASE + node.label, node.end)
        own[number, 1] = tops.size[0]
        if tops.size[0] == len(tops.found):
            return 0

    pairs = np.full(2, tops.size[0])  # the tops of two neighbours
    for first, left in enumerate(nodes):
        for second, middle in enumerate(nodes):
            if left.end != middle.start or siblings[first] == second:
                continue
            tops.size[0] = pairs[0]
            _join(tops, own[first], own[second], SEQUENCE)
            pairs[1] = tops.size[0]
            if usable[left.start, middle.end]:
                count = _add_fragments(
                    fragments, count, left.start, tops.found[pairs[0] : pairs[1]]
                )
            for third, right in enumerate(nodes):
                follows = middle.end == right.start and siblings[second] != third
                if follows and usable[left.start, right.end]:
                    _join(tops, pairs, own[third], SEQUENCE)
            count = _add_fragments(
                fragments, count, left.start, tops.found[pairs[1] : tops.size[0]]
            )
            if tops.size[0] == len(tops.found):
                return 0
    return count


@allocating
def cut_trees(clause: Parsed, fragments: Array, usable: Array) -> int:
    """Only those whose span and variables are all `usable[start, end]`."""
    room = 256 * len(clause.words)
    while True:
        tops = _Tops(np.empty(room, _TOP), np.zeros(1, np.int64))
        count = _cut(clause, fragments, usable, tops)
        if tops.size[0] < room:
            return count
        room *= 4
