"""Keeps any decoder from some rules: they lose more than the others could ever gain."""

from typing import NamedTuple

from tiaoxu.search.grammars import Grammar
from tiaoxu.search.hypergraph import ABSENT, Hypergraph, find_frontier, first_linked
from tiaoxu.util.arrays import Array, Record
from tiaoxu.util.kernels import inlined, kernel

PENALTY = 1000.0


class Restrictions(NamedTuple):
    """What no rule may do."""

    banned: Array  # target words that it may not write
    # Some source words must stay in order. For each place, how many of them come before it.
    ordered_before: Array
    markers: Array  # the target words that may stand for one of those
    frontier: Array  # scratch


@inlined
def _breaks(
    restrictions: Restrictions, graph: Hypergraph, edge: Record, grammar: Grammar, rule: int
) -> bool:
    before = restrictions.ordered_before
    latest = -1
    for position in range(grammar.first_symbol[rule], grammar.first_symbol[rule + 1]):
        symbol = grammar.symbols[position]
        start = end = 0
        if symbol < 0:
            tail = graph.nodes[graph.tails[edge.first_tail + ~symbol]]
            start, end = tail.start, tail.end
        elif symbol in restrictions.banned:
            return True
        elif symbol in restrictions.markers:
            start = first_linked(grammar.links[position], restrictions.frontier)
            end = start + (start != ABSENT)
        if start < end and before[start] < before[end]:
            if before[start] < latest:
                return True
            latest = before[start]
    return False


@kernel
def penalise(
    restrictions: Restrictions,
    graph: Hypergraph,
    grammars: tuple[Grammar, ...],
    entries: Array,
    exempt: int,
) -> None:
    """Take `PENALTY` from each rule that breaks a restriction, but in the grammar `exempt`."""
    for node in graph.nodes[: graph.size[0].nodes]:
        for edge in graph.edges[node.first_edge : node.end_edge]:
            grammar = grammars[edge.grammar]
            if not grammar.per_edge or edge.grammar == exempt:
                continue
            find_frontier(graph, node, edge, restrictions.frontier)
            for entry in entries[edge.first_rule : edge.end_rule]:
                if _breaks(restrictions, graph, edge, grammar, entry.rule):
                    entry.score -= PENALTY
                    entry.heuristic -= PENALTY
