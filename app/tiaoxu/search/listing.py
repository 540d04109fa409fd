"""Ranks rules for one search, edge by edge, so that a rule's score can depend on where it applies.

`list_rules` gives each edge of an unranked book its own run of entries. Models then add to the
entries' values, and `ranked_books` puts each run in order.
"""

from typing import NamedTuple

import numpy as np

from tiaoxu.kernels import Array, allocating, frozen, kernel
from tiaoxu.search.books import RANKED, SITED_COUNT, Book, Scoring, enter_rule, sort_rules
from tiaoxu.search.hypergraph import Hypergraph


class Listing(NamedTuple):
    ranked: Array
    values: Array


@kernel
def _enter_rules(
    graph: Hypergraph, books: tuple[Book, ...], scoring: Scoring, ranked: Array
) -> int:
    """Return how many entries it takes; they are made if there is room."""
    count = 0
    for edge in graph.edges[: graph.size[0].edges]:
        book = books[edge.book]
        if len(book.ranked):
            continue
        first, count = count, count + edge.end_rule - edge.first_rule
        if len(ranked):
            for rule in range(edge.first_rule, edge.end_rule):
                enter_rule(book, scoring, rule, ranked[first + rule - edge.first_rule])
            edge.first_rule, edge.end_rule = first, count
    return count


@allocating
def list_rules(graph: Hypergraph, books: tuple[Book, ...], scoring: Scoring) -> tuple[Array, Array]:
    ranked = np.empty(_enter_rules(graph, books, scoring, np.empty(0, RANKED)), RANKED)
    _enter_rules(graph, books, scoring, ranked)
    return ranked, np.zeros((len(ranked), SITED_COUNT), np.float32)


@kernel
def _sort(graph: Hypergraph, books: tuple[Book, ...], weights: Array, listing: Listing) -> None:
    for place in range(len(listing.ranked)):
        entry, total = listing.ranked[place], 0.0
        for kind in range(SITED_COUNT):
            total += weights[kind] * listing.values[place, kind]
        entry.score, entry.promise = entry.score + total, entry.promise + total
    for edge in graph.edges[: graph.size[0].edges]:
        if not len(books[edge.book].ranked):
            sort_rules(listing.ranked, listing.values, edge.first_rule, edge.end_rule)


def ranked_books(
    graph: Hypergraph, books: tuple[Book, ...], scoring: Scoring, listing: Listing
) -> tuple[Book, ...]:
    _sort(graph, books, scoring.sited_weights, listing)
    listed = frozen(listing.ranked), frozen(listing.values)
    return tuple([book if len(book.ranked) else Book(*book[:-2], *listed) for book in books])
