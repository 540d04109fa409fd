"""Tree-to-string rules (Liu, Liu and Lin 2006), matched against a packed forest or one tree."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple, override

import numpy as np

from tiaoxu.decoders.base import Builder, Clause
from tiaoxu.decoders.matches import (
    Matches,
    add_default,
    add_match,
    add_variable,
    new_matches,
    overflowed,
)
from tiaoxu.decoders.syntactic import ParsingDecoder
from tiaoxu.grammar.table import NO_NODE, TRIE_ROOT, Trie, word_child
from tiaoxu.search.hypergraph import ABSENT
from tiaoxu.syntax.forest import Forest, brackets_of, pack, project
from tiaoxu.syntax.fragments import MERGE_BITS, PAYLOAD, PHRASE, SHAPE, TREE_LEAVES, merge_at
from tiaoxu.syntax.labels import SEQUENCE, TAGS
from tiaoxu.syntax.penn import Bracket, write_penn
from tiaoxu.util.arrays import Array, with_enough_room
from tiaoxu.util.kernels import allocating, inlined, kernel

_MATCHES_A_NODE = 16  # to make room for at first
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
    and the cost, which is infinite if the forest has no such fragment."""
    cost = 0.0
    size = len(row)
    while shape:
        label, place = merge_at(shape)
        left = row[place]
        right = row[place + 1]
        nodes = forest.nodes
        if label == SEQUENCE:
            return ABSENT, cost + max(nodes[left].gap, nodes[right].gap)
        edge = _edge_over(forest, index, left, right, label)
        if edge == ABSENT:
            return ABSENT, np.inf
        row[place] = forest.edges[edge].parent
        size -= 1
        shape = shape >> MERGE_BITS
        cost += forest.edges[edge].cost
        for later in range(place + 1, size):
            row[later] = row[later + 1]
    return int(row[0]), cost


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
        root, cost = _fit(forest, index, trie.labels[child] & PAYLOAD, row[: len(leaves)])
        if cost < np.inf:
            rules = trie.first_rule[child], trie.first_rule[child + 1]
            match = add_match(matches, root, span, rules, cost)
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
    depth = 0
    leaves[0].node = start
    leaves[0].variable = False
    while depth >= 0:
        leaf = leaves[depth]
        if leaf.node != ABSENT:
            node = forest.nodes[leaf.node]
            symbol = PHRASE + node.label if leaf.variable else words[node.start]
            leaf.state = word_child(trie, leaves[depth - 1].state if depth else TRIE_ROOT, symbol)
            if leaf.state != NO_NODE:
                _try_shapes(matches, trie, forest, index, leaves[: depth + 1], row)
                if depth + 1 < TREE_LEAVES and node.end < len(words):
                    depth += 1
                    leaves[depth].node = node.end
                    leaves[depth].variable = False
                    continue
        elif (depth := depth - 1) < 0:
            break
        leaf = leaves[depth]
        leaf.node = index.next_node[leaf.node] if leaf.variable else index.first_node[leaf.node]
        leaf.variable = True


@allocating
def _match(trie: Trie, forest: Forest, words: Array, room: int) -> Array | None:
    nodes, edges = forest
    index = _Index(
        np.full(len(words), ABSENT),
        np.empty(len(nodes), np.int64),
        np.full(len(nodes), ABSENT),
        np.empty(len(edges), np.int64),
    )
    for number, node in enumerate(nodes):
        index.next_node[number] = index.first_node[node.start]
        index.first_node[node.start] = number
    for number, edge in enumerate(edges):
        index.next_edge[number] = index.first_edge[edge.left]
        index.first_edge[edge.left] = number
    leaves = np.empty(TREE_LEAVES, _LEAF)
    row = np.empty(TREE_LEAVES, np.int64)
    matches = new_matches(room * len(nodes))
    for edge in edges:
        add_default(matches, nodes, edge.parent, (edge.left, edge.right), edge.cost)
    for start in range(len(words)):
        _match_from(matches, trie, forest, index, words, start, leaves, row)
    return None if overflowed(matches) else matches.found[: matches.size[0]]


class TreeToString(ParsingDecoder):
    """Searches each of the best `parses` on its own."""

    takes_parses = True

    def forests(self, clause: Clause) -> tuple[Array, list[tuple[Forest, float]]]:
        """The tags, and each forest to search with its parse's score."""
        tags, trees, scores = self.trees(clause)
        forests = [project(tags, heads).forest for heads in trees]
        return tags, list(zip(forests, scores.tolist(), strict=True))

    @override
    def builders(self, clause: Clause) -> Iterator[Builder]:
        for forest, score in self.forests(clause)[1]:
            attempt = partial(_match, self.rules.trie, forest, clause.source.words)
            found = with_enough_room(attempt, _MATCHES_A_NODE)
            yield self.builder(clause, forest.nodes, found, score)

    @override
    def parse(self, clause: Clause, written: Sequence[str], used: set[Bracket]) -> str:
        tags, forests = self.forests(clause)
        trees = [brackets_of(forest, used) for forest, _ in forests]
        chosen = max(trees, key=lambda brackets: len(used.intersection(brackets)))
        return write_penn(written, [TAGS[tag] for tag in tags], chosen)


class ForestToString(TreeToString):
    """Searches many parses at once (Mi, Huang and Liu 2008)."""

    takes_parses = False

    @override
    def forests(self, clause: Clause) -> tuple[Array, list[tuple[Forest, float]]]:
        if clause.tree:
            return super().forests(clause)
        tags, scores, _ = self.parser.analyse(clause.words)
        return tags, [(pack(tags, scores, self.settings.threshold), 0.0)]
