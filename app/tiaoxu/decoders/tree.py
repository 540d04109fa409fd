"""Tree-to-string rules (Liu, Liu and Lin 2006), matched against a packed forest or one tree."""

from typing import NamedTuple

import numpy as np

from tiaoxu.decoders.matches import (
    Matches,
    add_default,
    add_match,
    add_variable,
    new_matches,
    overflowed,
)
from tiaoxu.grammar.table import NO_NODE, ROOT, Trie, word_child
from tiaoxu.kernels import Array, allocating, inlined, kernel
from tiaoxu.search.hypergraph import ABSENT
from tiaoxu.syntax.forest import Forest
from tiaoxu.syntax.fragments import MERGE_BITS, PAYLOAD, PHRASE, SHAPE, TREE_LEAVES, merge_at
from tiaoxu.syntax.labels import SEQUENCE

# A leaf of the fragment that is being matched: the trie's node after it, and the forest's node.
_LEAF = np.dtype([("state", "i4"), ("node", "i4"), ("variable", "?")], align=True)


class _Index(NamedTuple):
    """Linked lists, each ending in `ABSENT`."""

    first_node: Array  # of those that start at a word
    next_node: Array
    first_edge: Array  # of those whose left child a node is
    next_edge: Array


@inlined
def _edge_over(forest: Forest, index: _Index, left: int, right: int, label: int) -> int:
    edge = index.first_edge[left]
    while edge != ABSENT:
        found = forest.edges[edge]
        if found.right == right and forest.nodes[found.parent].label == label:
            break
        edge = index.next_edge[edge]
    return int(edge)


@kernel
def _fit(forest: Forest, index: _Index, shape: int, row: Array) -> tuple[int, float]:
    """Merge the nodes in `row` as a shape says. Return the root, which a sequence does not have,
    and the regret, which is infinite if the forest has no such fragment."""
    regret, size = 0.0, len(row)
    while shape:
        label, place = merge_at(shape)
        left, right, nodes = row[place], row[place + 1], forest.nodes
        if label == SEQUENCE:
            return ABSENT, regret + max(nodes[left].loss, nodes[right].loss)
        edge = _edge_over(forest, index, left, right, label)
        if edge == ABSENT:
            return ABSENT, np.inf
        row[place], size, shape = forest.edges[edge].parent, size - 1, shape >> MERGE_BITS
        regret += forest.edges[edge].regret
        for later in range(place + 1, size):
            row[later] = row[later + 1]
    return int(row[0]), regret


@inlined
def _try_shapes(
    matches: Matches, trie: Trie, forest: Forest, index: _Index, leaves: Array, row: Array
) -> None:
    state = leaves[-1].state
    span = forest.nodes[leaves[0].node].start, forest.nodes[leaves[-1].node].end
    for child in range(trie.first_child[state + 1] - 1, trie.first_child[state] - 1, -1):
        if trie.labels[child] < SHAPE:
            break
        for place in range(len(leaves)):
            row[place] = leaves[place].node
        root, regret = _fit(forest, index, trie.labels[child] & PAYLOAD, row[: len(leaves)])
        if regret < np.inf:
            rules = trie.first_rule[child], trie.first_rule[child + 1]
            match = add_match(matches, root, span, rules, regret)
            for leaf in leaves:
                if leaf.variable:
                    add_variable(match, leaf.node)


@kernel
def _match_from(
    matches: Matches,
    trie: Trie,
    forest: Forest,
    index: _Index,
    words: Array,
    start: int,
    leaves: Array,
    row: Array,
) -> None:
    """Depth first: at each place the word itself, and then each node as a variable."""
    depth, leaves[0].node, leaves[0].variable = 0, start, False
    while depth >= 0:
        leaf = leaves[depth]
        if leaf.node != ABSENT:
            node = forest.nodes[leaf.node]
            symbol = PHRASE + node.label if leaf.variable else words[node.start]
            leaf.state = word_child(trie, leaves[depth - 1].state if depth else ROOT, symbol)
            if leaf.state != NO_NODE:
                _try_shapes(matches, trie, forest, index, leaves[: depth + 1], row)
                if depth + 1 < TREE_LEAVES and node.end < len(words):
                    depth += 1
                    leaves[depth].node, leaves[depth].variable = node.end, False
                    continue
        elif (depth := depth - 1) < 0:
            break
        leaf = leaves[depth]
        leaf.node = index.next_node[leaf.node] if leaf.variable else index.first_node[leaf.node]
        leaf.variable = True


@allocating
def match(trie: Trie, forest: Forest, words: Array) -> Array:
    nodes, edges = forest
    index = _Index(
        np.full(len(words), ABSENT),
        np.empty(len(nodes), np.int64),
        np.full(len(nodes), ABSENT),
        np.empty(len(edges), np.int64),
    )
    for number, node in enumerate(nodes):
        index.next_node[number], index.first_node[node.start] = index.first_node[node.start], number
    for number, edge in enumerate(edges):
        index.next_edge[number], index.first_edge[edge.left] = index.first_edge[edge.left], number
    leaves, row = np.empty(TREE_LEAVES, _LEAF), np.empty(TREE_LEAVES, np.int64)
    matches = new_matches(16 * len(nodes))
    while True:
        for edge in edges:
            add_default(matches, nodes, edge.parent, (edge.left, edge.right), edge.regret)
        for start in range(len(words)):
            _match_from(matches, trie, forest, index, words, start, leaves, row)
        if not overflowed(matches):
            return matches.found[: matches.size[0]]
        matches = new_matches(matches.size[0])
