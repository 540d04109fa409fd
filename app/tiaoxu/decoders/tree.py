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
    renumber,
)
from tiaoxu.decoders.syntactic import ParsingDecoder
from tiaoxu.grammar.table import NO_NODE, TRIE_ROOT, Trie, word_child
from tiaoxu.search.hypergraph import ABSENT
from tiaoxu.syntax.forest import NODE, Forest, brackets_of, pack, project
from tiaoxu.syntax.fragments import MERGES_A_SYMBOL, MOST_LEAVES, NO_MERGE, PHRASE, SHAPE, merge_in
from tiaoxu.syntax.labels import SEQUENCE, TAGS
from tiaoxu.syntax.penn import Bracket, write_penn
from tiaoxu.util.arrays import Array, with_enough_room
from tiaoxu.util.kernels import allocating, inlined, subroutine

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


@inlined
def _merge(forest: Forest, index: _Index, symbol: int, row: Array) -> tuple[float, bool]:
    """Merge the nodes in `row` as one symbol of a shape says. Return the cost, which is infinite if
    the forest has no such fragment, and whether the last merge made a sequence."""
    cost = 0.0
    sequence = False
    for slot in range(MERGES_A_SYMBOL):
        label, place = merge_in(symbol, slot)
        if label == NO_MERGE:
            break
        left, right = row[place], row[place + 1]
        sequence = label == SEQUENCE
        if sequence:  # its least likely tree stands for it
            row[place] = left if forest.nodes[left].gap > forest.nodes[right].gap else right
        else:
            edge = _edge_over(forest, index, left, right, label)
            if edge == ABSENT:
                return np.inf, False
            row[place] = forest.edges[edge].parent
            cost += forest.edges[edge].cost
        for later in range(place + 1, len(row) - 1):
            row[later] = row[later + 1]
    return cost, sequence


@inlined
def _add_fragment(
    matches: Matches,
    forest: Forest,
    rules: Array,
    leaves: Array,
    root: int,
    fit: tuple[float, bool],
) -> None:
    """A sequence has no item yet."""
    cost, sequence = fit
    span = forest.nodes[leaves[0].node].start, forest.nodes[leaves[-1].node].end
    cost += forest.nodes[root].gap * sequence
    match = add_match(matches, ABSENT if sequence else root, span, (rules[0], rules[1]), cost)
    for leaf in leaves:
        if leaf.variable:
            add_variable(match, leaf.node)


@inlined
def _try_shapes(
    matches: Matches, trie: Trie, forest: Forest, index: _Index, leaves: Array, rows: Array
) -> None:
    """A shape takes one symbol, or with over four leaves two."""
    state = leaves[-1].state
    row, copy = rows[0][: len(leaves)], rows[1][: len(leaves)]
    for child in range(trie.first_child[state + 1] - 1, trie.first_child[state] - 1, -1):
        if trie.labels[child] < SHAPE:
            break
        for place in range(len(leaves)):
            row[place] = leaves[place].node
        fit = _merge(forest, index, trie.labels[child], row)
        if fit[0] == np.inf:
            continue
        if len(leaves) <= MERGES_A_SYMBOL + 1:
            _add_fragment(matches, forest, trie.first_rule[child:], leaves, row[0], fit)
        for last in range(trie.first_child[child], trie.first_child[child + 1]):
            for place in range(len(leaves)):
                copy[place] = row[place]
            cost, sequence = _merge(forest, index, trie.labels[last], copy)
            if cost < np.inf:
                whole = fit[0] + cost, sequence
                _add_fragment(matches, forest, trie.first_rule[last:], leaves, copy[0], whole)


@inlined
def _match_from(
    matches: Matches,
    trie: Trie,
    forest: Forest,
    index: _Index,
    words: Array,
    start: int,
    leaves: Array,
    rows: Array,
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
                _try_shapes(matches, trie, forest, index, leaves[: depth + 1], rows)
                if depth + 1 < MOST_LEAVES and node.end < len(words):
                    depth += 1
                    leaves[depth].node = node.end
                    leaves[depth].variable = False
                    continue
        elif (depth := depth - 1) < 0:
            break
        leaf = leaves[depth]
        leaf.node = index.next_node[leaf.node] if leaf.variable else index.first_node[leaf.node]
        leaf.variable = True


@subroutine
def _items(nodes: Array, found: Array, size: int) -> Array:
    """The forest's nodes, and an item for each span of a sequence, the shortest first. The matches
    are renumbered to fit."""
    items = np.zeros(len(nodes) + len(found), NODE)
    sequences = np.full((size, size + 1), ABSENT, np.int32)
    count = len(nodes)
    for number in range(count):
        items[number] = nodes[number]
    for match in found:
        if match.item == ABSENT and sequences[match.start, match.end] == ABSENT:
            item = items[count]
            item.start, item.end, item.label = match.start, match.end, SEQUENCE
            sequences[match.start, match.end] = count
            count += 1
        match.item = sequences[match.start, match.end] if match.item == ABSENT else match.item
    firsts = np.zeros(size + 2, np.int64)  # where the items of each length go
    for item in items[:count]:
        firsts[item.end - item.start + 1] += 1
    firsts = np.cumsum(firsts)
    numbers = np.empty(count, np.int32)
    ordered = np.empty(count, NODE)
    for number, item in enumerate(items[:count]):
        numbers[number] = firsts[item.end - item.start]
        firsts[item.end - item.start] += 1
        ordered[numbers[number]] = item
    renumber(found, numbers)
    return ordered


@allocating
def _match(trie: Trie, forest: Forest, words: Array, room: int) -> tuple[Array, Array] | None:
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
    leaves = np.empty(MOST_LEAVES, _LEAF)
    rows = np.empty((2, MOST_LEAVES), np.int64)
    matches = new_matches(room * len(nodes))
    for edge in edges:
        add_default(matches, nodes, edge.parent, (edge.left, edge.right), edge.cost)
    for start in range(len(words)):
        _match_from(matches, trie, forest, index, words, start, leaves, rows)
    if overflowed(matches):
        return None
    found = matches.found[: matches.size[0]]
    return _items(nodes, found, len(words)), found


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
            yield self.builder(clause, *with_enough_room(attempt, _MATCHES_A_NODE), score)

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
