"""Treelets of two or three words, whose gaps are variables of the source side. Models of formats
2 to 5 have these."""

import numpy as np

from tiaoxu.syntax.fragments import (
    HEAD,
    PHRASE,
    SHORT_PARENT_BITS,
    UNCOVERED,
    WORD,
    add_leaf,
    add_shape,
    next_fragment,
)
from tiaoxu.syntax.parsed import Parsed, extent, find_family, label_of
from tiaoxu.util.arrays import Array
from tiaoxu.util.kernels import allocating, inlined, kernel

_NEAREST = 3  # a treelet takes its dependents from this many on each side of the head
_TREELET_VARIABLES = 4  # gaps included


@kernel
def _add_treelets(clause: Parsed, fragments: Array, count: int, nodes: Array, head: int) -> int:
    """`nodes` are connected and in order. Each is a word or a variable, and the head's outer
    dependents are left out or are gaps."""
    shape = 0
    inner = 0
    for number, word in enumerate(nodes):
        for parent in range(len(nodes)):
            if clause.heads[word] == nodes[parent]:
                shape = shape | parent + 1 << SHORT_PARENT_BITS * number
                inner = inner | 1 << parent
    first, last = extent(clause, head)
    for general in range((1 << len(nodes)) - (len(nodes) > 2)):
        for whole in (False, True):
            fragment = next_fragment(fragments, count, first)
            known = True
            variables = 0
            grown = False
            for number, word in enumerate(nodes):
                start = word
                end = word + 1
                symbol = WORD + clause.words[word]
                if general >> number & 1 and inner >> number & 1:
                    symbol = HEAD + clause.tags[word]
                elif general >> number & 1:
                    start, end = extent(clause, word)
                    symbol = PHRASE + label_of(clause, word)
                if not number and not whole:
                    fragment.start = fragment.end = start
                elif fragment.end < start:
                    add_leaf(fragment, UNCOVERED, start)
                    variables += 1
                    grown = grown or not number
                add_leaf(fragment, symbol, end)
                known = known and symbol > 0
                variables += general >> number & 1
            if whole and fragment.end < last:
                add_leaf(fragment, UNCOVERED, last)
                variables += 1
                grown = True
            add_shape(fragment, shape)
            count += known and 0 < variables <= _TREELET_VARIABLES and grown == whole
    return count


@inlined
def _put_in_order(nodes: Array, a: int, b: int, c: int) -> None:
    nodes[0], nodes[2] = min(a, b, c), max(a, b, c)
    nodes[1] = a + b + c - nodes[0] - nodes[2]


@allocating
def cut_short_treelets(clause: Parsed, fragments: Array) -> int:
    """Connected subgraphs of two or three words."""
    count = 0
    nodes = np.empty(3, np.int64)
    family = np.empty(len(clause.words), np.int64)
    for head in range(clause.limit):
        size, middle = find_family(clause, head, family)
        near = family[max(middle - _NEAREST, 0) : min(middle + _NEAREST + 1, size)]
        for word in near:
            if word == head:
                continue
            nodes[0], nodes[1] = min(word, head), max(word, head)
            count = _add_treelets(clause, fragments, count, nodes[:2], head)
            for third in near:
                if third > word and third != head:
                    _put_in_order(nodes, head, word, third)
                    count = _add_treelets(clause, fragments, count, nodes, head)
            start, end = extent(clause, word)
            for third in range(start, end):
                outermost = extent(clause, third)[0] == start or extent(clause, third)[1] == end
                if clause.heads[third] == word and outermost:
                    _put_in_order(nodes, head, word, third)
                    count = _add_treelets(clause, fragments, count, nodes, head)
    return count
