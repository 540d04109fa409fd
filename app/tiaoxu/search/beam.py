"""Beam search over a hypergraph, with the language model: lazy cube pruning.

A node's candidates wait in a heap under a guess of their score, and the language model sees only
those that are taken out. A candidate differs from the hypothesis that proposed it in one
*dimension*: a child, or (the last dimension) the rule. It proposes only in that dimension and later
ones, so each combination comes up once and none has to be remembered.
"""

from typing import NamedTuple

import numpy as np

from tiaoxu.kernels import Array, Record, bucket, inlined, kernel
from tiaoxu.lm.chart import (
    LN_10,
    Chart,
    append_fragment,
    append_word,
    boundary_key,
    empty,
    has_room,
)
from tiaoxu.search.books import PARSE, Book, Scoring, lm_word
from tiaoxu.search.heap import pop, push
from tiaoxu.search.hypergraph import Hypergraph
from tiaoxu.search.hypotheses import (
    CANCELLED,
    DONE,
    FULL,
    NONE,
    Arena,
    child_of,
    copy_hypothesis,
    fits,
    new_hypothesis,
    spell,
)

_CORNER = -1  # the dimension of an edge's first candidate
_TRUST = 0.5  # how much of what the context changed in a hypothesis its neighbours should expect


class Effort(NamedTuple):
    beam: int  # candidates taken at a node that lies on the most promising derivation
    decay: float  # the slack at which a node gets 1/e of them
    margin: float  # how far behind, with its node's slack, a candidate is still taken


class Task(NamedTuple):
    graph: Hypergraph
    books: tuple[Book, ...]
    scoring: Scoring
    chart: Chart
    arena: Arena
    promises: Array
    best: Array  # each node's best hypothesis


@inlined
def _propose_corners(task: Task, node: Record, margin: float) -> tuple[int, float]:
    """Queue each edge with its best rule and children; return the heap's size and top score."""
    size, top = 0, -np.inf
    for place in range(node.first_edge, node.end_edge):
        edge, guess = task.graph.edges[place], task.promises[place]
        for tail in range(edge.first_tail, edge.first_tail + edge.arity):
            child = task.best[task.graph.tails[tail]]
            guess += -np.inf if child == NONE else task.arena.hypotheses[child].score
        if guess > top - margin:
            size, top = push(task.arena.heap, size, guess, place, _CORNER), max(top, guess)
    return size, top


@inlined
def _take(task: Task, node: int, origin: int, dimension: int, edge: Record) -> int:
    """Make the hypothesis that a candidate stands for, not yet scored."""
    arena = task.arena
    if dimension == _CORNER:
        number = new_hypothesis(arena, node, origin, edge.first_rule, edge.arity)
        first = arena.hypotheses[number].first_child
        for place in range(edge.arity):
            arena.children[first + place] = task.best[task.graph.tails[edge.first_tail + place]]
        return number
    number = copy_hypothesis(arena, arena.hypotheses[origin], edge.arity)
    made = arena.hypotheses[number]
    if dimension == edge.arity:
        made.rank += 1
    else:
        arena.children[made.first_child + dimension] = child_of(arena, made, dimension).runner_up
    return number


@inlined
def _score(task: Task, book: Book, made: Record, children: float) -> None:
    rule, weights = book.ranked[made.rank].rule, task.scoring.weights
    fragment = empty()
    for position in range(book.first_symbol[rule], book.first_symbol[rule + 1]):
        symbol = book.symbols[position]
        if symbol >= 0:
            fragment = append_word(task.chart, fragment, lm_word(task.scoring.lm_words, symbol))
        else:
            child = child_of(task.arena, made, ~symbol)
            fragment = append_fragment(task.chart, fragment, child.right, child.left, child.whole)
    log10, made.right, made.left, made.whole = fragment
    made.lm, made.key = log10 * LN_10, boundary_key(task.chart, fragment)
    made.score = children + book.ranked[made.rank].score
    made.score += weights[task.scoring.lm_feature] * made.lm
    spell(task.arena, book, made)


@inlined
def _recombine(arena: Arena, number: int, table_size: int, items: int) -> int:
    """File a hypothesis under its item, and return how many items the node now has."""
    made = arena.hypotheses[number]
    slot = bucket(made.key, table_size)
    while arena.slots[slot] != NONE and arena.hypotheses[arena.slots[slot]].key != made.key:
        slot = (slot + 1) & (table_size - 1)
    if arena.slots[slot] == NONE:
        arena.slots[slot], arena.taken[items] = number, slot
        return items + 1
    winner = arena.hypotheses[arena.slots[slot]]
    if made.score > winner.score:
        made.rival, arena.slots[slot] = arena.slots[slot], number
    else:
        made.rival, winner.rival = winner.rival, number
    return items


@inlined
def _chain_winners(arena: Arena, items: int) -> int:
    """Link the node's winners best first, empty the table, and return the best."""
    size = 0
    for item in range(items - 1, -1, -1):
        winner = arena.slots[arena.taken[item]]
        arena.slots[arena.taken[item]] = NONE
        size = push(arena.heap, size, -arena.hypotheses[winner].score, winner, 0)
    best = NONE
    while size:
        winner = arena.heap[0].item
        arena.hypotheses[winner].runner_up, best = best, winner
        size = pop(arena.heap, size)
    return best


@inlined
def _fill_node(task: Task, node: int, budget: int, margin: float) -> int:
    arena, graph = task.arena, task.graph
    if graph.nodes[node].end_edge - graph.nodes[node].first_edge > len(arena.heap):
        return FULL
    size, top = _propose_corners(task, graph.nodes[node], margin)
    table_size = 2
    while table_size < 2 * min(budget, len(arena.taken)):
        table_size *= 2
    status, items, top = DONE, 0, -np.inf
    while budget and size and arena.heap[0].priority >= top - margin:
        origin, dimension = arena.heap[0].item, arena.heap[0].detail
        edge = graph.edges[origin if dimension == _CORNER else arena.hypotheses[origin].edge]
        if not fits(arena, edge.arity) or size + edge.arity >= len(arena.heap):
            status = FULL
            break
        size, budget = pop(arena.heap, size), budget - 1
        number = _take(task, node, origin, dimension, edge)
        made, book = arena.hypotheses[number], task.books[edge.book]
        ranked = book.ranked[made.rank]
        if not has_room(
            task.chart, book.first_symbol[ranked.rule + 1] - book.first_symbol[ranked.rule]
        ):
            status = FULL
            break
        children = task.scoring.sited_weights[PARSE] * edge.parse
        for place in range(edge.arity):
            children += child_of(arena, made, place).score
        _score(task, book, made, children)
        if node == graph.size[0].nodes - 1:
            made.key = 0  # nothing is built on the goal, so it is one item
        items, top = _recombine(arena, number, table_size, items), max(top, made.score)

        guess = children + ranked.promise
        guess += _TRUST * (made.score - guess)
        for place in range(max(dimension, 0), edge.arity + 1):
            if place < edge.arity:
                child = child_of(arena, made, place)
                if child.runner_up == NONE:
                    continue
                priority = guess + arena.hypotheses[child.runner_up].score - child.score
            elif made.rank + 1 < edge.end_rule:
                priority = guess + book.ranked[made.rank + 1].promise - ranked.promise
            else:
                continue
            if priority >= top - margin:
                size = push(arena.heap, size, priority, number, place)
    task.best[node] = _chain_winners(arena, items)
    return status


@kernel
def fill_nodes(task: Task, effort: Effort, slack: Array, cancel: Array) -> int:
    for node in range(task.graph.size[0].nodes):
        if cancel[0]:
            return CANCELLED
        task.best[node] = NONE
        if slack[node] == np.inf or slack[node] > effort.margin:
            continue
        budget = int(effort.beam * np.exp(-slack[node] / effort.decay) + 0.5)
        margin = effort.margin - slack[node]
        if budget and _fill_node(task, node, budget, margin) == FULL:
            return FULL
    return DONE
