"""Cuts a parsed clause into every fragment that a rule of each kind could have as its source.

Each function fills `fragments` as far as it reaches, and returns how many there are.
"""

from typing import NamedTuple

import numpy as np

from tiaoxu.syntax.forest import Projection, project
from tiaoxu.syntax.fragments import (
    HEAD,
    HEAD_WORD,
    LABEL_BITS,
    LEAF,
    MERGE_BITS,
    MOST_LEAVES,
    PARENT_BITS,
    PHRASE,
    SUBTREE_OF,
    TREE_LEAVES,
    TREE_VARIABLES,
    UNCOVERED,
    WORD,
    add_leaf,
    add_shape,
    next_fragment,
)
from tiaoxu.syntax.labels import CP, LCP, PP, SEQUENCE, STOP
from tiaoxu.util.arrays import Array, Record
from tiaoxu.util.kernels import allocating, inlined, kernel

TREES, DEPENDENCIES, TREELETS = range(3)
_NEAREST = 3  # a treelet takes its dependents from this many on each side of the head
_TREELET_VARIABLES = 4  # gaps included


class Parsed(NamedTuple):
    """A clause with its dependency tree and that tree's constituents."""

    words: Array  # one that no rule can hold is not positive
    tags: Array
    heads: Array
    projection: Projection
    limit: int  # the closing marks start here, and are no dependents


@allocating
def parsed(words: Array, tags: Array, heads: Array) -> Parsed:
    """Project a tree, and find where its closing marks start."""
    limit = len(words)
    for place in range(len(words) - 1, max(len(words) - 3, 0), -1):
        limit = place if tags[place] == STOP else limit
    return Parsed(words, tags, heads, project(tags, heads), limit)


@inlined
def extent(clause: Parsed, word: int) -> tuple[int, int]:
    """The span of a word's subtree, without the closing marks."""
    node = clause.projection.forest.nodes[clause.projection.subtrees[word]]
    return node.start, min(node.end, clause.limit)


@inlined
def _label(clause: Parsed, word: int) -> int:
    return int(clause.projection.forest.nodes[clause.projection.subtrees[word]].label)


@inlined
def _naming_word(clause: Parsed, head: int) -> int:
    """A subtree is known by its head, or by its marker, which other treebanks make the head."""
    label = _label(clause, head)
    start, end = extent(clause, head)
    return start if label == PP else end - 1 if LCP <= label <= CP else head


@inlined
def _dependents(clause: Parsed, head: int, found: Array) -> tuple[int, int]:
    """Note the head and its dependents in order; return their number and the head's place."""
    start, end = extent(clause, head)
    count = middle = 0
    for word in range(start, end):
        middle = count if word == head else middle
        if word == head or clause.heads[word] == head:
            found[count] = word
            count += 1
    return count, middle


@kernel
def _add_dependencies(
    clause: Parsed, fragments: Array, count: int, family: Array, head: int
) -> int:
    """The head, the subtrees and the leaves are each kept as words or generalised, which makes
    up to eight."""
    present = 1
    first = head if family[0] == head else extent(clause, family[0])[0]
    for word in family:
        start, end = extent(clause, word)
        present |= 0 if word == head else 2 if end - start > 1 else 4
    for general in range(8 if 1 < len(family) <= MOST_LEAVES else 0):
        fragment = next_fragment(fragments, count, first)
        known = True
        for word in family:
            start, end = (word, word + 1) if word == head else extent(clause, word)
            kind = 1 if word == head else 2 if end - start > 1 else 4
            if general & kind and kind == 2:
                add_leaf(fragment, PHRASE + _label(clause, word), end)
            elif general & kind:
                add_leaf(fragment, (HEAD if kind == 1 else LEAF) + clause.tags[word], end)
            else:
                symbol = HEAD_WORD if kind == 1 else SUBTREE_OF if kind == 2 else WORD
                named = clause.words[_naming_word(clause, word) if kind == 2 else word]
                add_leaf(fragment, symbol + named, end)
                known &= named > 0
        count += known and not general & ~present
    return count


@kernel
def _cut_dependencies(clause: Parsed, fragments: Array, family: Array) -> int:
    """Each head with all its dependents, and with each run of the nearest."""
    count = 0
    for head in range(clause.limit):
        size, middle = _dependents(clause, head, family)
        for first in range(max(middle + 1 - MOST_LEAVES, 0), middle + 1):
            for end in range(middle + 1, min(first + MOST_LEAVES, size) + 1):
                count = _add_dependencies(clause, fragments, count, family[first:end], head)
    return count


@kernel
def _add_treelets(clause: Parsed, fragments: Array, count: int, nodes: Array, head: int) -> int:
    """`nodes` are connected and in order. Each is a word or a variable, and the head's outer
    dependents are left out or are gaps."""
    shape = 0
    inner = 0
    for number, word in enumerate(nodes):
        for parent in range(len(nodes)):
            if clause.heads[word] == nodes[parent]:
                shape = shape | parent + 1 << PARENT_BITS * number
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
                    symbol = PHRASE + _label(clause, word)
                if not number and not whole:
                    fragment.cuts[0] = start
                elif fragment.cuts[fragment.leaves] < start:
                    add_leaf(fragment, UNCOVERED, start)
                    variables += 1
                    grown = grown or not number
                add_leaf(fragment, symbol, end)
                known = known and symbol > 0
                variables += general >> number & 1
            if whole and fragment.cuts[fragment.leaves] < last:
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


@kernel
def _cut_treelets(clause: Parsed, fragments: Array, scratch: Array) -> int:
    """Connected subgraphs of two or three words."""
    count = 0
    nodes = scratch[:3]
    family = scratch[3:]
    for head in range(clause.limit):
        size, middle = _dependents(clause, head, family)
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


# The top of a subtree, down to some leaves.
_CUT = np.dtype([("leaves", "i4", TREE_LEAVES), ("size", "i4"), ("shape", "i4")])
_MOST_CUTS = 9  # the Catalan numbers for one to four leaves


@inlined
def _join_cuts(left: Record, right: Record, label: int, joined: Record) -> None:
    for place in range(left.size + right.size):
        in_left = place < left.size
        joined.leaves[place] = left.leaves[place] if in_left else right.leaves[place - left.size]
    shape = left.shape
    merges = left.size - 1
    for number in range(right.size - 1):  # the left child is one node by then
        merge = right.shape >> MERGE_BITS * number & (1 << MERGE_BITS) - 1
        shape = shape | merge + (1 << LABEL_BITS) << MERGE_BITS * merges
        merges += 1
    joined.size = left.size + right.size
    joined.shape = shape | label + 1 << MERGE_BITS * merges


@kernel
def _add_trees(clause: Parsed, fragments: Array, count: int, cut: Record, sequence: bool) -> int:
    """Each leaf is a variable, or a word if it is one. The phrase table has the rules with no
    variable, and in a sequence, which is no constituent, a word must part any two."""
    nodes = clause.projection.forest.nodes
    for general in range(1, 1 << cut.size):
        if sequence and general & general << 1:
            continue
        fragment = next_fragment(fragments, count, nodes[cut.leaves[0]].start)
        variables = 0
        for place in range(cut.size):
            node = nodes[cut.leaves[place]]
            variable = general >> place & 1
            if not variable and (node.end > node.start + 1 or clause.words[node.start] <= 0):
                break
            add_leaf(
                fragment, PHRASE + node.label if variable else clause.words[node.start], node.end
            )
            variables += variable
        else:
            add_shape(fragment, cut.shape)
            count += variables <= TREE_VARIABLES
    return count


@allocating
def _cut_trees(clause: Parsed, fragments: Array) -> int:
    """Minimal and composed fragments of the constituent tree, and sequences of two."""
    nodes, edges = clause.projection.forest
    cuts = np.zeros((len(nodes) + 1, _MOST_CUTS), _CUT)
    sizes = np.ones(len(nodes), np.int64)
    count = 0
    siblings = np.full(len(nodes), -1)
    for number in range(len(nodes)):
        cuts[number, 0].leaves[0] = number
        cuts[number, 0].size = 1
    for edge in edges:
        siblings[edge.left] = edge.right
        for left in cuts[edge.left, : sizes[edge.left]]:
            for right in cuts[edge.right, : sizes[edge.right]]:
                if left.size + right.size <= TREE_LEAVES:
                    joined = cuts[edge.parent, sizes[edge.parent]]
                    _join_cuts(left, right, nodes[edge.parent].label, joined)
                    count = _add_trees(clause, fragments, count, joined, False)
                    sizes[edge.parent] += 1
    joined = cuts[-1, 0]
    for first in range(len(nodes)):
        for second in range(len(nodes)):
            if nodes[first].end != nodes[second].start or siblings[first] == second:
                continue
            for left in cuts[first, : sizes[first]]:
                for right in cuts[second, : sizes[second]]:
                    if left.size + right.size <= TREE_LEAVES:
                        _join_cuts(left, right, SEQUENCE, joined)
                        count = _add_trees(clause, fragments, count, joined, True)
    return count


@allocating
def extract_fragments(kind: int, clause: Parsed, fragments: Array) -> Array:
    """The fragments of one kind, in `fragments` if that is long enough."""
    scratch = np.empty(len(clause.words) + 3, np.int64)
    while True:
        if kind == TREES:
            count = _cut_trees(clause, fragments)
        elif kind == TREELETS:
            count = _cut_treelets(clause, fragments, scratch)
        else:
            count = _cut_dependencies(clause, fragments, scratch)
        if count < len(fragments):
            return fragments[:count]
        fragments = np.empty(count + 1, fragments.dtype)
