"""The -LM inside-outside pass: a first search without n-gram context.

It gives each node and edge its max-marginal *gap*: how far the best derivation through it falls
short of the best of all. Cube pruning spends its beam where the gap is small.
"""

import numpy as np

from tiaoxu.search.grammars import PARSE, Grammar, Scoring, score_rule, with_estimate
from tiaoxu.search.hypergraph import Hypergraph
from tiaoxu.search.prefetch import prefetch
from tiaoxu.util.arrays import Array, Record
from tiaoxu.util.kernels import allocating, inlined, subroutine

_GLANCE = 2  # rules that stand for an unranked edge; tables hold the commonest first
_AHEAD = 8  # edges, whose rules are asked for before they are needed


@inlined
def _best_with(graph: Hypergraph, edge: Record, inside: Array, heuristic: float) -> float:
    score = np.float64(heuristic)
    for tail in range(edge.first_tail, edge.first_tail + edge.arity):
        score += inside[graph.tails[tail]]
    return float(score)


@inlined
def best_heuristic(grammar: Grammar, scoring: Scoring, first: int, end: int) -> float:
    """That of the best of a run of rules, or if they are not ranked yet, of its first few."""
    if len(grammar.ranked):
        return float(grammar.ranked[first].heuristic)
    best = -np.inf
    for rule in range(first, min(end, first + _GLANCE)):
        score = score_rule(grammar, scoring, rule, None)
        best = max(best, with_estimate(grammar, scoring, rule, score))
    return best


@inlined
def _prefetch_rules(grammars: tuple[Grammar, ...], edge: Record) -> None:
    grammar = grammars[edge.grammar]
    if len(grammar.ranked):
        prefetch(grammar.ranked, edge.first_rule)
    else:
        prefetch(grammar.features, edge.first_rule)
        prefetch(grammar.features, edge.first_rule + _GLANCE)
        prefetch(grammar.estimates, edge.first_rule)
        prefetch(grammar.symbols, grammar.first_symbol[edge.first_rule])


@inlined
def _estimate_edges(
    graph: Hypergraph, grammars: tuple[Grammar, ...], scoring: Scoring, heuristics: Array
) -> None:
    for place in range(len(heuristics)):
        if place + _AHEAD < len(heuristics):
            _prefetch_rules(grammars, graph.edges[place + _AHEAD])
        edge = graph.edges[place]
        best = best_heuristic(grammars[edge.grammar], scoring, edge.first_rule, edge.end_rule)
        heuristics[place] = best + scoring.context_weights[PARSE] * edge.parse


@inlined
def _measure(
    graph: Hypergraph, heuristics: Array, inside: Array, gaps: Array, edge_gaps: Array
) -> None:
    for number in range(len(gaps)):
        node = graph.nodes[number]
        best = -np.inf
        for place in range(node.first_edge, node.end_edge):
            edge_gaps[place] = _best_with(graph, graph.edges[place], inside, heuristics[place])
            best = max(best, edge_gaps[place])
        inside[number] = best
        gaps[number] = np.inf
    gaps[-1] = 0.0
    for number in range(len(gaps) - 1, -1, -1):
        node = graph.nodes[number]
        for place in range(node.first_edge, node.end_edge):
            edge = graph.edges[place]
            edge_gaps[place] = gaps[number] + (inside[number] - edge_gaps[place])
            for tail in range(edge.first_tail, edge.first_tail + edge.arity):
                gaps[graph.tails[tail]] = min(gaps[graph.tails[tail]], edge_gaps[place])


@subroutine
def _gaps(graph: Hypergraph, heuristics: Array) -> tuple[Array, Array]:
    gaps = np.empty(graph.size[0].nodes)
    edge_gaps = np.empty(len(heuristics))
    _measure(graph, heuristics, np.empty(len(gaps)), gaps, edge_gaps)
    return gaps, edge_gaps


@allocating
def inside_outside(
    graph: Hypergraph, grammars: tuple[Grammar, ...], scoring: Scoring
) -> tuple[Array, Array, Array]:
    """Each edge's score with its best rule and without its tails; then each node's gap, and each
    edge's."""
    heuristics = np.empty(graph.size[0].edges)
    _estimate_edges(graph, grammars, scoring, heuristics)
    gaps, edge_gaps = _gaps(graph, heuristics)
    return heuristics, gaps, edge_gaps


@allocating
def prune(
    graph: Hypergraph, grammars: tuple[Grammar, ...], scoring: Scoring, usual: Array, margin: float
) -> None:
    """Drop the edges whose gap passes `margin`, before any context feature scores them. `usual` is
    what those features tend to add, by a rule's number of variables."""
    heuristics = np.empty(graph.size[0].edges)
    _estimate_edges(graph, grammars, scoring, heuristics)
    for place in range(len(heuristics)):
        edge = graph.edges[place]
        if edge.arity < len(usual) and grammars[edge.grammar].per_edge:
            heuristics[place] += usual[edge.arity]
    edge_gaps = _gaps(graph, heuristics)[1]
    count = 0
    for node in graph.nodes[: graph.size[0].nodes]:
        first = count
        for place in range(node.first_edge, node.end_edge):
            if edge_gaps[place] <= margin:
                graph.edges[count] = graph.edges[place]
                count += 1
        node.first_edge, node.end_edge = first, count
    graph.size[0].edges = count
