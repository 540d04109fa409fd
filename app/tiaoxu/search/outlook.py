"""A first pass without n-gram context, which tells the beam search where effort can pay."""

import numpy as np

from tiaoxu.kernels import Array, kernel
from tiaoxu.search.books import Book
from tiaoxu.search.hypergraph import Hypergraph


@kernel
def measure_slack(
    graph: Hypergraph, books: tuple[Book, ...], parse_weight: float, inside: Array, promises: Array, slack: Array
) -> None:
    """For each node, how far the best derivation through it falls short of the best of all.

    `promises` gets each edge's score with its best rule and without its tails.
    """
    count = graph.size[0].nodes
    for number in range(count):
        node, best = graph.nodes[number], -np.inf
        for place in range(node.first_edge, node.end_edge):
            edge = graph.edges[place]
            promises[place] = parse_weight * edge.parse + books[edge.book].ranked[edge.first_rule].promise
            score = promises[place]
            for tail in range(edge.first_tail, edge.first_tail + edge.arity):
                score += inside[graph.tails[tail]]
            best = max(best, score)
        inside[number], slack[number] = best, np.inf
    slack[count - 1] = 0.0
    for number in range(count - 1, -1, -1):
        node = graph.nodes[number]
        for place in range(node.first_edge, node.end_edge):
            edge = graph.edges[place]
            score = promises[place]
            for tail in range(edge.first_tail, edge.first_tail + edge.arity):
                score += inside[graph.tails[tail]]
            shortfall = slack[number] + (inside[number] - score)
            for tail in range(edge.first_tail, edge.first_tail + edge.arity):
                slack[graph.tails[tail]] = min(slack[graph.tails[tail]], shortfall)
