"""The next best derivation of an item that spells other words (Huang and Chiang 2005, lazily).

Derivations are hypotheses too, chained through `next_best`. Each item keeps its candidates in a
skew heap. An explicit stack stands in for recursion, so a derivation may be of any depth.
"""

import numpy as np

from tiaoxu.search.grammars import Grammar
from tiaoxu.search.hypergraph import Hypergraph
from tiaoxu.search.hypotheses import (
    DONE,
    FULL,
    NONE,
    UNEXPLORED,
    Arena,
    child_of,
    copy_hypothesis,
    fits,
    hash_yield,
)
from tiaoxu.util.arrays import Array, wide
from tiaoxu.util.kernels import inlined

# Beside each hypothesis that the enumeration touches. The last three fields are the item's, and
# are handed on to its latest derivation.
NOTE = np.dtype(
    [
        ("smaller", "i4"),
        ("larger", "i4"),
        ("dimension", "i4"),  # the first child that this derivation's successors may change
        ("winner", "i4"),
        ("frontier", "i4"),
        ("unexpanded", "i4"),  # taken from the frontier, its successors not yet put in
    ]
)
_OPENED = -3  # in place of the `recombined` of a derivation whose note holds its item's state


@inlined
def _meld(arena: Arena, notes: Array, first: int, second: int) -> int:
    root = NONE
    last = NONE
    while first != NONE or second != NONE:
        if first == NONE or (
            second != NONE and arena.hypotheses[second].score > arena.hypotheses[first].score
        ):
            first, second = second, first
        if last == NONE:
            root = first
        else:
            notes[last].larger = first
        if second == NONE:
            break
        last = first
        first = notes[first].smaller
        notes[last].smaller = notes[last].larger
    return root


@inlined
def _offer(arena: Arena, notes: Array, frontier: int, candidate: int, dimension: int) -> int:
    note = notes[candidate]
    note.smaller = NONE
    note.larger = NONE
    note.dimension = dimension
    return _meld(arena, notes, frontier, candidate)


@inlined
def _open_item(arena: Arena, notes: Array, winner: int) -> None:
    frontier = NONE
    recombined = int(arena.hypotheses[winner].recombined)
    while recombined != NONE:
        frontier = _offer(arena, notes, frontier, recombined, 0)
        recombined = arena.hypotheses[recombined].recombined
    note = notes[winner]
    note.unexpanded = winner
    note.frontier = frontier
    note.winner = winner
    note.dimension = 0
    arena.hypotheses[winner].recombined = _OPENED


@inlined
def _repeats(arena: Arena, winner: int, candidate: int) -> bool:
    found = winner
    wanted = arena.hypotheses[candidate]
    while found >= 0:
        known = arena.hypotheses[found]
        if known.yield_hash == wanted.yield_hash and known.shift == wanted.shift:
            return True
        found = known.next_best
    return False


@inlined
def _unexplored_child(arena: Arena, notes: Array, number: int, arity: int) -> int:
    derivation = arena.hypotheses[number]
    for place in range(notes[number].dimension, arity):
        if child_of(arena, derivation, place).next_best == UNEXPLORED:
            return wide(arena.children[derivation.first_child + place])
    return NONE


@inlined
def _successor(arena: Arena, grammar: Grammar, number: int, arity: int, place: int) -> int:
    """A derivation like `number`, with the next best derivation of one child."""
    model = arena.hypotheses[number]
    child = child_of(arena, model, place)
    successor = copy_hypothesis(arena, model, arity)
    made = arena.hypotheses[successor]
    arena.children[made.first_child + place] = child.next_best
    made.score = model.score + (arena.hypotheses[child.next_best].score - child.score)
    made.lm = model.lm
    made.correction = model.correction
    hash_yield(arena, grammar, made)
    return successor


@inlined
def explore_next(
    graph: Hypergraph,
    grammars: tuple[Grammar, ...],
    arena: Arena,
    notes: Array,
    stack: Array,
    start: int,
) -> int:
    """Set `next_best` of the derivation `start`."""
    stack[0] = start
    depth = 1
    while depth:
        latest = stack[depth - 1]
        if arena.hypotheses[latest].recombined != _OPENED:
            _open_item(arena, notes, latest)
        item = notes[latest]
        if item.unexpanded != NONE:
            expanded = arena.hypotheses[item.unexpanded]
            edge = graph.edges[expanded.edge]
            needed = _unexplored_child(arena, notes, item.unexpanded, edge.arity)
            if needed != NONE:
                stack[depth] = needed
                depth += 1
                continue
            for place in range(notes[item.unexpanded].dimension, edge.arity):
                if child_of(arena, expanded, place).next_best != NONE:
                    if not fits(arena, edge.arity):
                        return FULL
                    made = _successor(
                        arena, grammars[edge.grammar], item.unexpanded, edge.arity, place
                    )
                    item.frontier = _offer(arena, notes, item.frontier, made, place)
        taken = item.frontier
        if taken != NONE:
            item.frontier = _meld(arena, notes, notes[taken].smaller, notes[taken].larger)
            item.unexpanded = taken
            if _repeats(arena, item.winner, taken):
                continue
            heir = notes[taken]
            heir.winner = item.winner
            heir.frontier = item.frontier
            heir.unexpanded = taken
            arena.hypotheses[taken].recombined = _OPENED
        arena.hypotheses[latest].next_best = taken
        depth -= 1
    return DONE
