"""Hierarchical phrases (Chiang 2007): match the table's source sides against every short span."""

from typing import NamedTuple

import numpy as np

from tiaoxu.decoders.glue import TABLE_BOOK, WALL, Source, add_options, glue_all, may_move
from tiaoxu.grammar.table import NO_NODE, ROOT, Trie, variable_child, word_child
from tiaoxu.kernels import Array, Record, allocating, inlined, kernel
from tiaoxu.search.hypergraph import ABSENT, Hypergraph, add_edge, add_tail, close_node

# A source side matched part of the way. `previous` is the match before its last variable.
_MATCH = np.dtype(
    [("node", "i4"), ("end", "i4"), ("tail", "i4"), ("previous", "i4"), ("with_variable", "i4")]
)


class Limits(NamedTuple):
    span: int  # the most tokens that a rule may cover
    rules: int  # the most rules tried for one source side


@inlined
def _keep(trie: Trie, kept: Record, node: int, end: int, tail: int, previous: int) -> None:
    kept.node, kept.end, kept.tail, kept.previous = node, end, tail, previous
    kept.with_variable = variable_child(trie, node)


@inlined
def _add_rules(graph: Hypergraph, trie: Trie, matches: Array, number: int, limit: int) -> None:
    first, end = trie.first_rule[matches[number].node], trie.first_rule[matches[number].node + 1]
    if first == end:
        return
    arity, link = 0, number
    while matches[link].tail != ABSENT:
        arity, link = arity + 1, matches[link].previous
    for skipped in range(arity - 1, -1, -1):
        link = number
        for _ in range(skipped):
            link = matches[link].previous
        add_tail(graph, matches[link].tail)
    add_edge(graph, TABLE_BOOK, first, min(end, first + limit), arity, 0.0)


@kernel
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
    _keep(trie, matches[0], ROOT, start, ABSENT, 0)
    words, count = source.words, 1
    for end in range(start + 1, min(start + limits.span, len(words)) + 1):
        if end > start + 1 and (words[start] == WALL or words[end - 1] == WALL):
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
        whole = spans[start, end - start] = close_node(graph, start, end, False)
        if whole != ABSENT and matches[0].with_variable != NO_NODE and may_move(source, start, end):
            _keep(trie, matches[count], matches[0].with_variable, end, whole, 0)
            count += 1
    return True


@allocating
def match(graph: Hypergraph, trie: Trie, limits: Limits, source: Source) -> None:
    length = len(source.words)
    spans = np.full((length, min(limits.span, length) + 1), ABSENT, np.int32)
    matches, size = np.empty(1024, _MATCH), graph.size[0]
    for start in range(length - 1, -1, -1):
        before = size.nodes, size.edges, size.tails
        while not _match_from(graph, trie, limits, source, start, spans, matches):
            matches = np.empty(4 * len(matches), _MATCH)
            size.nodes, size.edges, size.tails = before
            size.closed_edges = size.edges


@allocating
def build(graph: Hypergraph, trie: Trie, limits: Limits, source: Source) -> None:
    match(graph, trie, limits, source)
    glue_all(graph, source)
