"""From the rules that match a parse to a hypergraph: what the syntax-based decoders share.

An *item* is a part of the parse that a variable can stand for. A *match* makes one from others,
by a run of rules or, by default, by joining two in order. Phrases may translate any item whatever
its inner structure, and glue covers the source with phrases and with what rules have made.
"""

from typing import NamedTuple

import numpy as np

from tiaoxu.decoders.glue import (
    JOIN,
    OWN_GRAMMAR,
    PASS,
    Source,
    add_glue,
    add_phrases,
    glue,
    may_move,
)
from tiaoxu.grammar.table import Trie
from tiaoxu.search.hypergraph import ABSENT, Hypergraph, add_edge, add_tail, close_node
from tiaoxu.syntax.fragments import MOST_LEAVES
from tiaoxu.util.arrays import Array, Record, wide
from tiaoxu.util.kernels import allocating, inlined, kernel

# A match with no rules is a default. A sequence of trees makes no item, only a piece to glue.
MATCH = np.dtype(
    [
        ("item", "i4"),
        ("start", "i4"),
        ("end", "i4"),
        ("first_rule", "i4"),
        ("end_rule", "i4"),
        ("arity", "i4"),
        ("tails", "i4", MOST_LEAVES),
        ("cost", "f4"),  # what it adds to its item's gap
        ("next", "i4"),
    ]
)
_LONGEST_PHRASE = 5
_LONGEST_RUN = 20  # of words that phrases alone translate; a longer item goes by its parts


class Matches(NamedTuple):
    """A list of `MATCH` records that counts on when it is full."""

    found: Array
    size: Array  # may pass the array's end, whose last entry is then scratch


@allocating
def new_matches(capacity: int) -> Matches:
    """An empty list."""
    return Matches(np.empty(capacity + 1, MATCH), np.zeros(1, np.int64))


@inlined
def overflowed(matches: Matches) -> bool:
    """Whether some matches did not fit."""
    return bool(matches.size[0] >= len(matches.found))


@inlined
def add_match(
    matches: Matches, item: int, span: tuple[int, int], rules: tuple[int, int], cost: float
) -> Record:
    """Its tails are still to be added."""
    match = matches.found[min(matches.size[0], len(matches.found) - 1)]
    matches.size[0] += 1
    match.item = item
    match.start = span[0]
    match.end = span[1]
    match.cost = cost
    match.first_rule = rules[0]
    match.end_rule = rules[1]
    match.arity = 0
    return match


@inlined
def add_variable(match: Record, item: int) -> None:
    """Give a match its next tail."""
    match.tails[match.arity] = item
    match.arity += 1


@inlined
def add_default(
    matches: Matches, items: Array, item: int, tails: tuple[int, int], cost: float
) -> None:
    """Add the match that joins two items in order."""
    match = add_match(matches, item, (items[item].start, items[item].end), (0, 0), cost)
    add_variable(match, tails[0])
    add_variable(match, tails[1])


@inlined
def _is_default(match: Record) -> bool:
    return bool(match.first_rule == match.end_rule)


class _Plan(NamedTuple):
    latest: Array  # each item's list of usable matches, and last that of the sequences
    deep: Array  # whether phrases alone will not do for an item
    needed: Array  # whether a variable stands for it
    reach: Array  # how long the runs of phrases from each word must be


@kernel
def _plan(plan: _Plan, source: Source, items: Array, found: Array) -> None:
    for number in range(len(found)):
        match = found[number]
        usable = True
        for tail in match.tails[: 0 if _is_default(match) else match.arity]:
            usable &= may_move(source, items[tail].start, items[tail].end)
        if usable:
            match.next = plan.latest[match.item]
            plan.latest[match.item] = number
            for tail in match.tails[: 0 if _is_default(match) else match.arity]:
                plan.needed[tail] = True
    for item in range(len(items)):
        number = plan.latest[item]
        while number != ABSENT:
            match = found[number]
            plan.deep[item] |= match.end - match.start > _LONGEST_RUN or not _is_default(match)
            for tail in match.tails[: match.arity]:
                plan.deep[item] |= plan.deep[tail]
            number = match.next
    for item in range(len(items) - 1, -1, -1):
        if not plan.needed[item]:
            continue
        start = items[item].start
        length = items[item].end - items[item].start
        number = plan.latest[item]
        plan.reach[start] = max(plan.reach[start], length if length <= _LONGEST_RUN else 0)
        while number != ABSENT and plan.deep[item]:
            for tail in found[number].tails[: found[number].arity]:
                plan.needed[tail] = True
            number = found[number].next


@kernel
def _add_runs(graph: Hypergraph, phrases: Array, start: int, reach: int, runs: Array) -> None:
    """`runs[length]` becomes the node of phrases in order from `start`."""
    runs[1] = phrases[start, 1]
    for length in range(2, reach + 1):
        if length <= _LONGEST_PHRASE and phrases[start, length] != ABSENT:
            add_glue(graph, PASS, phrases[start, length], ABSENT, 0.0)
        for last in range(1, min(length - 1, _LONGEST_PHRASE) + 1):
            if phrases[start + length - last, last] != ABSENT:
                add_glue(
                    graph, JOIN, runs[length - last], phrases[start + length - last, last], 0.0
                )
        runs[length] = close_node(graph, start, start + length)


@inlined
def _add_rules(graph: Hypergraph, match: Record, nodes: Array) -> None:
    for tail in match.tails[: match.arity]:
        add_tail(graph, nodes[tail])
    add_edge(graph, OWN_GRAMMAR, match.first_rule, match.end_rule, match.arity, -match.cost)


@kernel
def _add_item(
    graph: Hypergraph, plan: _Plan, found: Array, item: int, run: int, nodes: Array
) -> int:
    """Set the item's node if one is needed; return the node of its rules."""
    number = plan.latest[item]
    nodes[item] = run
    if not plan.deep[item]:
        return ABSENT
    start, end = found[number].start, found[number].end
    while number != ABSENT:
        if not _is_default(found[number]):
            _add_rules(graph, found[number], nodes)
        number = found[number].next
    ruled = close_node(graph, start, end)
    number = plan.latest[item]
    if plan.needed[item]:
        for whole in (wide(ruled), wide(run)):
            if whole != ABSENT:
                add_glue(graph, PASS, whole, ABSENT, 0.0)
        while number != ABSENT:
            match = found[number]
            left, right = match.tails[0], match.tails[1]
            if _is_default(match) and (run == ABSENT or plan.deep[left] or plan.deep[right]):
                add_glue(graph, JOIN, nodes[left], nodes[right], -match.cost)
            number = match.next
        nodes[item] = close_node(graph, start, end)
    return ruled


@allocating
def build(
    graph: Hypergraph, trie: Trie, source: Source, items: Array, found: Array, parse: float
) -> None:
    """`items` have a start, an end and a gap, and follow their parts. `trie` has the phrases."""
    size = len(source.words)
    flags = np.zeros((2, len(items)), np.bool_)
    plan = _Plan(np.full(len(items) + 1, ABSENT), flags[0], flags[1], np.zeros(size, np.int64))
    _plan(plan, source, items, found)
    phrases = np.full((size, _LONGEST_PHRASE + 1), ABSENT)
    for start in range(size):
        for length in range(1, min(_LONGEST_PHRASE, size - start) + 1):
            add_phrases(graph, trie, source, start, start + length)
            phrases[start, length] = close_node(graph, start, start + length)
    pieces = [(node, 0.0) for node in range(graph.size[0].nodes)]
    runs = np.full((size, _LONGEST_RUN + 1), ABSENT)
    nodes = np.full(len(items), ABSENT)
    for start in range(size):
        _add_runs(graph, phrases, start, plan.reach[start], runs[start])
    for item in range(len(items)):
        start, length = items[item].start, items[item].end - items[item].start
        run = runs[start, length] if plan.needed[item] and length <= _LONGEST_RUN else ABSENT
        ruled = _add_item(graph, plan, found, item, run, nodes)
        if ruled != ABSENT:
            pieces.append((ruled, -np.float64(items[item].gap)))
    number = plan.latest[ABSENT]
    while number != ABSENT:
        _add_rules(graph, found[number], nodes)
        pieces.append((close_node(graph, found[number].start, found[number].end), 0.0))
        number = found[number].next
    glue(
        graph,
        source,
        np.array([each[0] for each in pieces]),
        np.array([each[1] for each in pieces]),
        parse,
    )
