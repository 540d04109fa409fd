"""Hierarchical phrases (Chiang 2007): match the table's source sides against every short span."""

from collections.abc import Iterator
from typing import NamedTuple, override

import numpy as np

from tiaoxu.decoders.base import Builder, Clause, Decoder
from tiaoxu.decoders.glue import TABLE_GRAMMAR, WALL_WORD, Source, add_options, glue_all, may_move
from tiaoxu.grammar.table import NO_NODE, TRIE_ROOT, Trie, variable_child, word_child
from tiaoxu.search.hypergraph import ABSENT, Hypergraph, add_edge, add_tail, close_node
from tiaoxu.util.arrays import Array, Record
from tiaoxu.util.kernels import allocating, inlined

MAX_SPAN = 10  # tokens; what training extracts rules from, and a new model's `max_span`

# A source side matched part of the way. `previous` is the match before its last variable.
_MATCH = np.dtype(
    [("node", "i4"), ("end", "i4"), ("tail", "i4"), ("previous", "i4"), ("with_variable", "i4")]
)


class Limits(NamedTuple):
    """The manifest's `max_span` and `rule_limit`."""

    span: int  # the most tokens that a rule may cover
    rules: int  # the most rules tried for one source side


@inlined
def _keep(trie: Trie, kept: Record, node: int, end: int, tail: int, previous: int) -> None:
    kept.node = node
    kept.end = end
    kept.tail = tail
    kept.previous = previous
    kept.with_variable = variable_child(trie, node)


@inlined
def _add_rules(graph: Hypergraph, trie: Trie, matches: Array, number: int, limit: int) -> None:
    first, end = trie.first_rule[matches[number].node], trie.first_rule[matches[number].node + 1]
    if first == end:
        return
    arity = 0
    link = number
    while matches[link].tail != ABSENT:
        arity += 1
        link = matches[link].previous
    for skipped in range(arity - 1, -1, -1):
        link = number
        for _ in range(skipped):
            link = matches[link].previous
        add_tail(graph, matches[link].tail)
    add_edge(graph, TABLE_GRAMMAR, first, min(end, first + limit), arity, 0.0)


@inlined
def _match_from(
    graph: Hypergraph,
    trie: Trie,
    limits: Limits,
    source: Source,
    start: int,
    spans: Array,
    matches: Array,
) -> bool:
    """Make the nodes of all spans that begin at `start`; false if `matches` is too short."""
    _keep(trie, matches[0], TRIE_ROOT, start, ABSENT, 0)
    words = source.words
    count = 1
    for end in range(start + 1, min(start + limits.span, len(words)) + 1):
        if end > start + 1 and (words[start] == WALL_WORD or words[end - 1] == WALL_WORD):
            break
        earlier = count
        if 3 * earlier >= len(matches):
            return False
        for number in range(earlier):
            match = matches[number]
            if match.end == end - 1 and words[end - 1] > 0:
                node = word_child(trie, match.node, words[end - 1])
                if node != NO_NODE:
                    _keep(trie, matches[count], node, end, match.tail, match.previous)
                    count += 1
            if match.with_variable != NO_NODE and number:
                tail = spans[match.end, end - match.end]
                if tail != ABSENT and may_move(source, match.end, end):
                    _keep(trie, matches[count], match.with_variable, end, tail, number)
                    count += 1
        for number in range(earlier, count):
            _add_rules(graph, trie, matches, number, limits.rules)
        if end == start + 1:
            add_options(graph, source.first_option, start)
        whole = spans[start, end - start] = close_node(graph, start, end)
        if whole != ABSENT and matches[0].with_variable != NO_NODE and may_move(source, start, end):
            _keep(trie, matches[count], matches[0].with_variable, end, whole, 0)
            count += 1
    return True


@allocating
def match(graph: Hypergraph, trie: Trie, limits: Limits, source: Source) -> None:
    """Add a node for each span that some rule matches."""
    length = len(source.words)
    spans = np.full((length, min(limits.span, length) + 1), ABSENT, np.int32)
    matches = np.empty(1024, _MATCH)
    size = graph.size[0]
    for start in range(length - 1, -1, -1):
        before = size.nodes, size.edges, size.tails
        while not _match_from(graph, trie, limits, source, start, spans, matches):
            matches = np.empty(4 * len(matches), _MATCH)
            size.nodes, size.edges, size.tails = before
            size.closed_edges = size.edges


@allocating
def _build(graph: Hypergraph, trie: Trie, limits: Limits, source: Source) -> None:
    match(graph, trie, limits, source)
    glue_all(graph, source)


class Hiero(Decoder):
    """Phrases with up to two gaps, glued together from left to right."""

    @override
    def builders(self, clause: Clause) -> Iterator[Builder]:
        limits = Limits(self.settings.max_span, self.settings.rule_limit)
        yield lambda graph: _build(graph, self.trie, limits, clause.source)
