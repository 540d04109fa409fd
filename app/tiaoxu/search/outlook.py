"""A first pass without n-gram context, which tells the beam search where effort can pay."""

import numpy as np

from tiaoxu.kernels import Array, Record, allocating, inlined, kernel
from tiaoxu.search.books import PARSE, RANKED, Book, Scoring, enter_rule
from tiaoxu.search.hypergraph import Hypergraph

_GLANCE = 2  # rules that stand for an unranked edge; tables hold the commonest first


@inlined
def _best_with(graph: Hypergraph, edge: Record, inside: Array, promise: float) -> float:
    score = np.float64(promise)
    for tail in range(edge.first_tail, edge.first_tail + edge.arity):
        score += inside[graph.tails[tail]]
    return float(score)


@kernel
def _promise(
    graph: Hypergraph, books: tuple[Book, ...], scoring: Scoring, scratch: Array, promises: Array
) -> None:
    for place in range(len(promises)):
        edge, best = graph.edges[place], -np.inf
        book = books[edge.book]
        if len(book.ranked):
            best = book.ranked[edge.first_rule].promise
        else:
            for rule in range(edge.first_rule, min(edge.end_rule, edge.first_rule + _GLANCE)):
                enter_rule(book, scoring, rule, scratch[0])
                best = max(best, scratch[0].promise)
        promises[place] = best + scoring.sited_weights[PARSE] * edge.parse


@kernel
def _measure(
    graph: Hypergraph, promises: Array, inside: Array, slack: Array, shortfalls: Array
) -> None:
    for number in range(len(slack)):
        node, best = graph.nodes[number], -np.inf
        for place in range(node.first_edge, node.end_edge):
            shortfalls[place] = _best_with(graph, graph.edges[place], inside, promises[place])
            best = max(best, shortfalls[place])
        inside[number], slack[number] = best, np.inf
    slack[-1] = 0.0
    for number in range(len(slack) - 1, -1, -1):
        node = graph.nodes[number]
        for place in range(node.first_edge, node.end_edge):
            edge = graph.edges[place]
            shortfalls[place] = slack[number] + (inside[number] - shortfalls[place])
            for tail in range(edge.first_tail, edge.first_tail + edge.arity):
                slack[graph.tails[tail]] = min(slack[graph.tails[tail]], shortfalls[place])


@allocating
def look_ahead(
    graph: Hypergraph, books: tuple[Book, ...], scoring: Scoring
) -> tuple[Array, Array, Array]:
    """Each edge's score with its best rule and without its tails; then for each node, and for each
    edge, how far the best derivation through it falls short of the best of all."""
    nodes, edges = graph.size[0].nodes, graph.size[0].edges
    promises, slack, shortfalls = np.empty(edges), np.empty(nodes), np.empty(edges)
    _promise(graph, books, scoring, np.empty(1, RANKED), promises)
    _measure(graph, promises, np.empty(nodes), slack, shortfalls)
    return promises, slack, shortfalls


@allocating
def prune(graph: Hypergraph, books: tuple[Book, ...], scoring: Scoring, margin: float) -> None:
    """Drop the edges that fall short by more than `margin`, before any model is asked of them."""
    shortfalls, count = look_ahead(graph, books, scoring)[2], 0
    for node in graph.nodes[: graph.size[0].nodes]:
        first = count
        for place in range(node.first_edge, node.end_edge):
            if shortfalls[place] <= margin:
                graph.edges[count], count = graph.edges[place], count + 1
        node.first_edge, node.end_edge = first, count
    graph.size[0].edges = count
