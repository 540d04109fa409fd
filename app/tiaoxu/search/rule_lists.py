"""Ranks rules for one search, edge by edge, so that a rule's score can depend on where it applies.

`list_rules` gives each edge of a `per_edge` grammar its own run of entries. Context features then
fill in the entries' values, and `rank_per_edge` puts each run in order.
"""

from typing import NamedTuple

import numpy as np

from tiaoxu.search.grammars import RANKED, Grammar, Scoring, enter_rule, sort_rules
from tiaoxu.search.hypergraph import Hypergraph
from tiaoxu.util.arrays import Array, frozen
from tiaoxu.util.kernels import allocating, inlined, kernel


class RuleLists(NamedTuple):
    """Each edge's rules, end to end. An edge's `first_rule` and `end_rule` index them."""

    ranked: Array
    values: Array  # [context feature, entry]


@inlined
def _enter_rules(
    graph: Hypergraph, grammars: tuple[Grammar, ...], scoring: Scoring, ranked: Array
) -> int:
    """Return how many entries it takes; they are made if there is room."""
    count = 0
    for edge in graph.edges[: graph.size[0].edges]:
        grammar = grammars[edge.grammar]
        if not grammar.per_edge:
            continue
        first = count
        count += edge.end_rule - edge.first_rule
        if len(ranked):
            for rule in range(edge.first_rule, edge.end_rule):
                enter_rule(grammar, scoring, rule, ranked[first + rule - edge.first_rule])
            edge.first_rule, edge.end_rule = first, count
    return count


@allocating
def _list_rules(graph: Hypergraph, grammars: tuple[Grammar, ...], scoring: Scoring) -> Array:
    ranked = np.empty(_enter_rules(graph, grammars, scoring, np.empty(0, RANKED)), RANKED)
    _enter_rules(graph, grammars, scoring, ranked)
    return ranked


def list_rules(graph: Hypergraph, grammars: tuple[Grammar, ...], scoring: Scoring) -> RuleLists:
    """The lists, with all values zero. The graph's edges are changed to point into them."""
    ranked = _list_rules(graph, grammars, scoring)
    return RuleLists(ranked, np.zeros((len(scoring.context_features), len(ranked)), np.float32))


@kernel
def _sort(graph: Hypergraph, per_edge: tuple[bool, ...], weights: Array, lists: RuleLists) -> None:
    for place in range(len(lists.ranked)):
        total = 0.0
        for row in range(len(weights)):
            total += weights[row] * lists.values[row, place]
        entry = lists.ranked[place]
        entry.score += total
        entry.heuristic += total
        entry.column = place
    for edge in graph.edges[: graph.size[0].edges]:
        if per_edge[edge.grammar]:
            sort_rules(lists.ranked, edge.first_rule, edge.end_rule)


def rank_per_edge(
    graph: Hypergraph, grammars: tuple[Grammar, ...], scoring: Scoring, lists: RuleLists
) -> tuple[Grammar, ...]:
    """The grammars as the search takes them, with the values weighed in and each list sorted."""
    _sort(graph, tuple([each.per_edge for each in grammars]), scoring.context_weights, lists)
    ranked = frozen(lists.ranked)
    values = frozen(lists.values)
    return tuple(
        [
            each._replace(ranked=ranked, values=values) if each.per_edge else each
            for each in grammars
        ]
    )
