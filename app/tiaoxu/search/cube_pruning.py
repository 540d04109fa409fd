"""Beam search over a hypergraph, with the language model: lazy cube pruning.

A node's candidates wait in a heap under a guess of their score, and the language model sees only
those that are taken out. A candidate differs from the hypothesis that proposed it in one
*dimension*: a child, or (the last dimension) the rule. It proposes only in that dimension and later
ones, so each combination comes up once and none has to be remembered.
"""

from typing import NamedTuple

import numpy as np

from tiaoxu.lm.chart import (
    LN_10,
    Chart,
    append_fragment,
    append_word,
    boundary_key,
    empty,
    has_room,
)
from tiaoxu.search.end_words import EndWordModel, note_ends, order_correction
from tiaoxu.search.grammars import PARSE, Grammar, Scoring, lm_word
from tiaoxu.search.heap import pop, push
from tiaoxu.search.hypergraph import Hypergraph
from tiaoxu.search.hypotheses import (
    CANCELLED,
    DONE,
    FULL,
    HYPOTHESES,
    NONE,
    TOO_WIDE,
    Arena,
    child_of,
    copy_hypothesis,
    fits,
    hash_yield,
    new_hypothesis,
)
from tiaoxu.util.arrays import Array, Record, wide
from tiaoxu.util.hashing import bucket
from tiaoxu.util.kernels import inlined

_CORNER = -1  # the dimension of an edge's first candidate
_TRUST = 0.5  # how much of what the context changed in a hypothesis its neighbours should expect
# Of the beam, for a hypothesis that no word before it can change. Those begin the sentence, and
# most of them are recombined, so their nodes need more.
_OPENING_SHARE = 0.3
UNBOUNDED = 1 << 62


class BeamSettings(NamedTuple):
    """How a beam is spread over the nodes, by their gaps."""

    beam: int  # candidates taken at a node that lies on the best derivation of the first pass
    decay: float  # the gap at which a node gets 1/e of them
    margin: float  # how far behind, with its node's gap, a candidate is still taken
    most: int = UNBOUNDED  # hypotheses in all; with more, the beam is too wide for its graph
    # For the neighbours of a hypothesis that loses its item: they mostly lose theirs too.
    setback: float = 0.0


class SearchState(NamedTuple):
    """All that one search reads and writes."""

    graph: Hypergraph
    grammars: tuple[Grammar, ...]
    scoring: Scoring
    end_words: EndWordModel
    chart: Chart
    arena: Arena
    heuristics: Array
    best: Array  # each node's best hypothesis
    hashes_yields: bool  # which only a k-best list needs


@inlined
def _propose_corners(search: SearchState, node: Record, margin: float) -> int:
    """Queue each edge with its best rule and children; return the heap's size."""
    size = 0
    top = -np.inf
    for place in range(node.first_edge, node.end_edge):
        edge = search.graph.edges[place]
        guess = search.heuristics[place]
        for tail in range(edge.first_tail, edge.first_tail + edge.arity):
            child = search.best[search.graph.tails[tail]]
            guess += -np.inf if child == NONE else search.arena.hypotheses[child].score
        if guess > top - margin:
            size = push(search.arena.heap, size, guess, place, _CORNER)
            top = max(top, guess)
    return size


@inlined
def _take(search: SearchState, node: int, origin: int, dimension: int, edge: Record) -> int:
    """Make the hypothesis that a candidate stands for, not yet scored."""
    arena = search.arena
    if dimension == _CORNER:
        number = new_hypothesis(arena, node, origin, edge.first_rule, edge.arity)
        first = arena.hypotheses[number].first_child
        for place in range(edge.arity):
            arena.children[first + place] = search.best[search.graph.tails[edge.first_tail + place]]
        return number
    number = copy_hypothesis(arena, arena.hypotheses[origin], edge.arity)
    made = arena.hypotheses[number]
    if dimension == edge.arity:
        made.rank += 1
    else:
        arena.children[made.first_child + dimension] = child_of(arena, made, dimension).runner_up
    return number


@inlined
def _score(search: SearchState, grammar: Grammar, made: Record, children: float) -> None:
    rule = grammar.ranked[made.rank].rule
    weights = search.scoring.weights
    fragment = empty()
    for position in range(grammar.first_symbol[rule], grammar.first_symbol[rule + 1]):
        symbol = grammar.symbols[position]
        if symbol >= 0:
            fragment = append_word(search.chart, fragment, lm_word(search.scoring.lm_words, symbol))
        else:
            child = child_of(search.arena, made, ~symbol)
            fragment = append_fragment(
                search.chart, fragment, wide(child.right), wide(child.left), child.whole
            )
    log10, made.right, made.left, made.whole = fragment
    made.lm = log10 * LN_10
    made.key = boundary_key(search.chart, fragment)
    made.score = children + grammar.ranked[made.rank].score
    made.score += weights[search.scoring.lm_feature] * made.lm
    if search.hashes_yields:
        hash_yield(search.arena, grammar, made)


@inlined
def _read_ends(search: SearchState, grammar: Grammar, number: int) -> None:
    model = search.end_words
    made = search.arena.hypotheses[number]
    made.correction = order_correction(model, search.arena, grammar, made)
    made.score += search.scoring.context_weights[model.row] * made.correction
    note_ends(search.arena, grammar, number)


@inlined
def _recombine(arena: Arena, number: int, table_size: int, items: int) -> tuple[int, bool]:
    """File a hypothesis under its item. Return how many items the node now has, and whether the
    hypothesis is the best of its own."""
    made = arena.hypotheses[number]
    slot = bucket(made.key, table_size)
    while arena.slots[slot] != NONE and arena.hypotheses[arena.slots[slot]].key != made.key:
        slot = (slot + 1) & (table_size - 1)
    if arena.slots[slot] == NONE:
        arena.slots[slot] = number
        arena.taken[items] = slot
        return items + 1, True
    winner = arena.hypotheses[arena.slots[slot]]
    if made.score > winner.score:
        made.recombined = arena.slots[slot]
        arena.slots[slot] = number
        return items, True
    made.recombined = winner.recombined
    winner.recombined = number
    return items, False


@inlined
def _chain_winners(arena: Arena, items: int, least: float) -> int:
    """Link the node's winners best first, down to `least`; empty the table; return the best."""
    size = 0
    for item in range(items - 1, -1, -1):
        winner = arena.slots[arena.taken[item]]
        arena.slots[arena.taken[item]] = NONE
        if arena.hypotheses[winner].score >= least:
            size = push(arena.heap, size, -arena.hypotheses[winner].score, winner, 0)
    best = NONE
    while size:
        winner = arena.heap[0].item
        arena.hypotheses[winner].runner_up = best
        best = winner
        size = pop(arena.heap, size)
    return best


@inlined
def _fill_node(search: SearchState, node: int, budget: float, margin: float, setback: float) -> int:
    arena = search.arena
    graph = search.graph
    if graph.nodes[node].end_edge - graph.nodes[node].first_edge > len(arena.heap):
        return FULL
    size = _propose_corners(search, graph.nodes[node], margin)
    table_size = 2
    while table_size < 2 * min(budget / _OPENING_SHARE + 1, len(arena.taken)):
        table_size *= 2
    status = DONE
    items = 0
    top = -np.inf
    while budget > 0 and size and arena.heap[0].priority >= top - margin:
        origin = arena.heap[0].item
        dimension = arena.heap[0].detail
        edge = graph.edges[origin if dimension == _CORNER else arena.hypotheses[origin].edge]
        if not fits(arena, edge.arity) or size + edge.arity >= len(arena.heap):
            status = FULL
            break
        size = pop(arena.heap, size)
        number = _take(search, node, origin, dimension, edge)
        made = arena.hypotheses[number]
        grammar = search.grammars[edge.grammar]
        ranked = grammar.ranked[made.rank]
        if not has_room(
            search.chart, grammar.first_symbol[ranked.rule + 1] - grammar.first_symbol[ranked.rule]
        ):
            status = FULL
            break
        children = search.scoring.context_weights[PARSE] * edge.parse
        for place in range(edge.arity):
            children += child_of(arena, made, place).score
        _score(search, grammar, made, children)
        budget -= _OPENING_SHARE if made.left == 0 and not made.whole else 1.0
        if len(search.end_words.templates):
            _read_ends(search, grammar, number)
        if node == graph.size[0].nodes - 1:
            made.key = 0  # nothing is built on the goal, so it is one item
        items, wins = _recombine(arena, number, table_size, items)
        top = max(top, made.score)

        guess = children + ranked.heuristic
        guess += _TRUST * (made.score - guess) - (0.0 if wins else setback)
        for place in range(max(dimension, 0), edge.arity + 1):
            if place < edge.arity:
                child = child_of(arena, made, place)
                if child.runner_up == NONE:
                    continue
                priority = guess + arena.hypotheses[child.runner_up].score - child.score
            elif made.rank + 1 < edge.end_rule:
                priority = guess + grammar.ranked[made.rank + 1].heuristic - ranked.heuristic
            else:
                continue
            if priority >= top - margin:
                size = push(arena.heap, size, priority, number, place)
    search.best[node] = _chain_winners(arena, items, top - margin)
    return status


@inlined
def fill_nodes(search: SearchState, settings: BeamSettings, gaps: Array, cancel: Array) -> int:
    """Give each node its hypotheses, bottom-up; return `DONE`, or why it stopped."""
    for node in range(search.graph.size[0].nodes):
        if cancel[0]:
            return CANCELLED
        if search.arena.used[HYPOTHESES] > settings.most:
            return TOO_WIDE
        search.best[node] = NONE
        if gaps[node] == np.inf or gaps[node] > settings.margin:
            continue
        budget = int(settings.beam * np.exp(-gaps[node] / settings.decay) + 0.5)
        margin = settings.margin - gaps[node]
        if budget and _fill_node(search, node, float(budget), margin, settings.setback) == FULL:
            return FULL
    return DONE
