"""A rule table: a trie of source sides, and for each rule its target side and features.

Trie nodes are numbered breadth first from the root, 0, so the children of a node are consecutive,
in the order of their labels, and so are its rules. A target symbol is a word's number, or `~k` for
the source side's k-th variable.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tiaoxu.grammar.runs import gather_runs
from tiaoxu.grammar.vocabulary import VARIABLE
from tiaoxu.util.arrays import Array, frozen, offsets
from tiaoxu.util.kernels import inlined

TRIE_ROOT = 0
NO_NODE = -1
PADDING = -1  # fills a row of `sources` after its last symbol


class Trie(NamedTuple):
    """The source sides alone. Each array has an entry for each node."""

    labels: Array
    first_child: Array
    first_rule: Array


class RuleTable(NamedTuple):
    """A `Trie`'s arrays, and then the rules' own."""

    labels: Array
    first_child: Array
    first_rule: Array
    first_symbol: Array
    symbols: Array
    links: Array  # for each target symbol, a bit for each source position aligned to it
    features: Array  # one row a rule

    @property
    def trie(self) -> Trie:
        """The part that decoders match against."""
        return Trie(self.labels, self.first_child, self.first_rule)

    def translated_alone(self, vocabulary_size: int) -> Array:
        """For each source word, whether it has a one-word rule."""
        nodes = np.arange(self.first_child[TRIE_ROOT], self.first_child[TRIE_ROOT + 1])
        translated = np.zeros(vocabulary_size, bool)
        translated[self.labels[nodes]] = self.first_rule[nodes + 1] > self.first_rule[nodes]
        return translated

    def source_of(self, rule: int) -> tuple[list[int], range]:
        """A rule's source side, and all rules that have it."""
        node = int(self.first_rule.searchsorted(np.int32(rule), "right")) - 1
        rules = range(*self.first_rule[node : node + 2])
        symbols = []
        while node != TRIE_ROOT:
            symbols.append(int(self.labels[node]))
            node = int(self.first_child.searchsorted(np.int32(node), "right")) - 1
        return symbols[::-1], rules

    def rules_of(self, source: Sequence[int]) -> range:
        """Those that have a source side."""
        node = TRIE_ROOT
        for symbol in source:
            first, end = self.first_child[node : node + 2].tolist()
            node = first + int(self.labels[first:end].searchsorted(np.int32(symbol)))
            if node == end or self.labels[node] != symbol:
                return range(0)
        return range(*self.first_rule[node : node + 2].tolist())

    def target_of(self, rule: int) -> list[int]:
        """A rule's target side."""
        return list(self.symbols[self.first_symbol[rule] : self.first_symbol[rule + 1]].tolist())

    def depth(self) -> int:
        """The most symbols that a source side has."""
        return len(self.source_of(len(self.features) - 1)[0])

    def sources(self, width: int) -> Array:
        """Each rule's source side as a padded row, as `build_trie` takes them."""
        rows = np.full((len(self.labels), width), PADDING, np.int32)
        parents = np.repeat(np.arange(len(self.labels)), np.diff(self.first_child))
        start = 1
        for depth in range(width):
            end = self.first_child[start]
            rows[start:end] = rows[parents[start - 1 : end - 1]]
            rows[start:end, depth] = self.labels[start:end]
            start = end
        return np.repeat(rows, np.diff(self.first_rule), axis=0)


@inlined
def word_child(trie: Trie, node: int, word: int) -> int:
    """The node that a word leads to from another, or `NO_NODE`."""
    low = int(trie.first_child[node])
    count = trie.first_child[node + 1] - low
    if count == 0:
        return NO_NODE
    while count > 1:
        half = count >> 1
        low += half if trie.labels[low + half] <= word else 0
        count -= half
    return low if trie.labels[low] == word else NO_NODE


@inlined
def variable_child(trie: Trie, node: int) -> int:
    """The node that a variable leads to from another, or `NO_NODE`."""
    first = int(trie.first_child[node])
    found = first < trie.first_child[node + 1] and trie.labels[first] == VARIABLE
    return first if found else NO_NODE


def build_trie(sources: Array) -> tuple[Trie, Array]:
    """Index padded source sides. Also return the order that the trie expects their rules in."""
    nodes = np.zeros(len(sources), np.int32)
    labels = [np.array([PADDING], np.int32)]
    parents = []
    node_count = 1
    for column in sources.T:
        longer = column != PADDING
        arcs, arc_of = np.unique(
            nodes[longer].astype(np.int64) << 32 | column[longer], return_inverse=True
        )
        nodes[longer] = node_count + arc_of
        node_count += len(arcs)
        labels.append(arcs.astype(np.int32))
        parents.append((arcs >> 32).astype(np.int32))
    first_child = 1 + offsets(np.bincount(np.concatenate(parents), minlength=node_count))
    first_rule = offsets(np.bincount(nodes, minlength=node_count))
    trie = Trie(*map(frozen, (np.concatenate(labels), first_child, first_rule)))
    return trie, np.argsort(nodes, kind="stable").astype(np.int32)


def select_rules(
    trie: Trie, rules: Array, first_symbol: Array, symbols: Array, links: Array, features: Array
) -> RuleTable:
    """A table of the given rules, in that order. `features` is in that order already."""
    runs = (gather_runs(frozen(values), frozen(first_symbol), rules) for values in (symbols, links))
    return RuleTable(*trie, *map(frozen, (offsets(np.diff(first_symbol)[rules]), *runs, features)))
