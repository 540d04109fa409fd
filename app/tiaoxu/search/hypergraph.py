"""What a decoder hands to the search.

A decoder adds a node's edges with `add_tail` and `add_edge`, and then calls `close_node`. Tails are
nodes closed earlier, and the last node is the goal. An edge stands for a run of rules in one
grammar, that all take the same tails, in source order. If the arrays run out, the calls only count,
and `overflowed` tells the caller to build again in larger ones.
"""

from typing import NamedTuple

import numpy as np

from tiaoxu.util.arrays import Array, Record
from tiaoxu.util.kernels import inlined

NODE = np.dtype([("start", "i4"), ("end", "i4"), ("first_edge", "i4"), ("end_edge", "i4")])
# `parse` is what taking the edge adds to the score of the source's parse.
EDGE = np.dtype(
    [
        ("grammar", "i4"),
        ("first_rule", "i4"),
        ("end_rule", "i4"),
        ("first_tail", "i4"),
        ("arity", "i4"),
        ("parse", "f4"),
    ]
)
_SIZE = np.dtype([("nodes", "i8"), ("edges", "i8"), ("tails", "i8"), ("closed_edges", "i8")])
ABSENT = -1
LINKED_POSITIONS = 16  # of a rule's source side: the bits in a target word's `links`


class Hypergraph(NamedTuple):
    """Arrays of `NODE`s, `EDGE`s and the edges' tails; `size[0]` says how much is in use."""

    nodes: Array
    edges: Array
    tails: Array
    size: Array

    @classmethod
    def allocate(cls, edges: int) -> Hypergraph:
        """An empty graph with room for this many edges."""
        tails = np.empty(2 * edges, np.int32)
        return cls(np.empty(edges, NODE), np.empty(edges, EDGE), tails, np.zeros(1, _SIZE))

    @classmethod
    def holding(cls, nodes: Array, edges: Array, tails: Array) -> Hypergraph:
        """A finished graph of just these."""
        size = np.zeros(1, _SIZE)
        size["nodes"] = len(nodes)
        size["edges"] = size["closed_edges"] = len(edges)
        size["tails"] = len(tails)
        return cls(nodes, edges, tails, size)

    def clear(self) -> None:
        """Empty it, and keep its arrays."""
        self.size.fill(0)

    def overflowed(self) -> bool:
        """Whether more was added than its arrays hold."""
        size = self.size[0]
        return bool(size["edges"] > len(self.edges) or size["tails"] > len(self.tails))


@inlined
def add_tail(graph: Hypergraph, node: int) -> None:
    """Name the node under the next edge's next variable."""
    size = graph.size[0]
    if size.tails < len(graph.tails):
        graph.tails[size.tails] = node
    size.tails += 1


@inlined
def add_edge(
    graph: Hypergraph, grammar: int, first_rule: int, end_rule: int, arity: int, parse: float
) -> None:
    """Add an edge over the last `arity` tails."""
    size = graph.size[0]
    if size.edges < len(graph.edges):
        edge = graph.edges[size.edges]
        edge.grammar = grammar
        edge.first_rule = first_rule
        edge.end_rule = end_rule
        edge.first_tail = size.tails - arity
        edge.arity = arity
        edge.parse = parse
    size.edges += 1


@inlined
def close_node(graph: Hypergraph, start: int, end: int) -> int:
    """Make a node of the edges added since the last one; `ABSENT` if there are none."""
    size = graph.size[0]
    if size.edges == size.closed_edges:
        return ABSENT
    if size.nodes < len(graph.nodes):
        node = graph.nodes[size.nodes]
        node.start, node.end = start, end
        node.first_edge, node.end_edge = size.closed_edges, size.edges
    size.closed_edges = size.edges
    size.nodes += 1
    return int(size.nodes - 1)


@inlined
def find_frontier(graph: Hypergraph, node: Record, edge: Record, places: Array) -> int:
    """Note the source word at each place of a rule's source side, `ABSENT` for a variable, as far
    as `places` reaches; return how many were noted."""
    word = node.start
    tail = edge.first_tail
    count = 0
    while count < len(places) and (word < node.end or tail < edge.first_tail + edge.arity):
        if tail < edge.first_tail + edge.arity and graph.nodes[graph.tails[tail]].start == word:
            places[count] = ABSENT
            word = graph.nodes[graph.tails[tail]].end
            tail += 1
        else:
            places[count] = word
            word += 1
        count += 1
    return count


@inlined
def first_linked(links: int, frontier: Array) -> int:
    """The first source word among a target word's `links`, or `ABSENT`."""
    for place in range(len(frontier)):
        if links >> place & 1:
            return int(frontier[place])
    return ABSENT
