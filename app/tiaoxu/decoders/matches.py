"""From the rules that match a parse to a hypergraph: what the syntax-based decoders share.

An *item* is a part of the parse that a variable can stand for. A *match* makes one from others,
by a run of rules or, by default, by joining two in order. Phrases may translate any item whatever
its inner structure, and glue covers the source with phrases and with what rules have made.

An item with the label `SEQUENCE` is no constituent. What rules make of it may stand beside phrases
inside any other item, which is how it comes to fill a variable.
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
from tiaoxu.syntax.labels import SEQUENCE
from tiaoxu.util.arrays import Array, Record
from tiaoxu.util.kernels import allocating, inlined, subroutine

# A match with no rules is a default.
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
LONGEST_PHRASE = 5
LONGEST_RUN = 20  # of words that phrases and sequences translate; a longer item goes by its parts


class Matches(NamedTuple):
    """A list of `MATCH` records that counts on when it is full."""

    found: Array
    size: Array  # may pass the array's end, whose last entry is then scratch


@subroutine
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
def renumber(found: Array, numbers: Array) -> None:
    """Give some matches' items their new `numbers`."""
    for match in found:
        match.item = numbers[match.item]
        for place in range(match.arity):
            match.tails[place] = numbers[match.tails[place]]


@inlined
def _is_default(match: Record) -> bool:
    return bool(match.first_rule == match.end_rule)


class _Plan(NamedTuple):
    latest: Array  # each item's list of usable matches
    deep: Array  # whether phrases alone will not do for an item
    needed: Array  # whether a variable stands for it
    reach: Array  # how long the runs from each word must be


@inlined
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
            plan.deep[item] |= match.end - match.start > LONGEST_RUN or not _is_default(match)
            for tail in match.tails[: match.arity]:
                plan.deep[item] |= plan.deep[tail]
            number = match.next
    for item in range(len(items) - 1, -1, -1):
        if not plan.needed[item]:
            continue
        start = items[item].start
        length = items[item].end - items[item].start
        number = plan.latest[item]
        plan.reach[start] = max(plan.reach[start], length if length <= LONGEST_RUN else 0)
        while number != ABSENT and plan.deep[item]:
            for tail in found[number].tails[: found[number].arity]:
                plan.needed[tail] = True
            number = found[number].next


class _Pieces(NamedTuple):
    """Nodes, by start and length."""

    phrases: Array
    sequences: Array
    costs: Array  # of the sequences, to the parse
    runs: Array  # of both kinds in order


@inlined
def _add_run(graph: Hypergraph, pieces: _Pieces, start: int, length: int) -> None:
    end = start + length
    if length == 1:
        pieces.runs[start, 1] = pieces.phrases[start, 1]
        return
    for last in range(length, 0, -1):
        before = pieces.runs[start, length - last]
        for node, cost in (
            (pieces.phrases[end - last, last], 0.0),
            (pieces.sequences[end - last, last], pieces.costs[end - last, last]),
        ):
            if node != ABSENT and last == length:
                add_glue(graph, PASS, node, ABSENT, -cost)
            elif node != ABSENT:
                add_glue(graph, JOIN, before, node, -cost)
    pieces.runs[start, length] = close_node(graph, start, end)


@inlined
def _add_rules(graph: Hypergraph, match: Record, nodes: Array) -> None:
    for tail in match.tails[: match.arity]:
        add_tail(graph, nodes[tail])
    add_edge(graph, OWN_GRAMMAR, match.first_rule, match.end_rule, match.arity, -match.cost)


@inlined
def _add_ruled(graph: Hypergraph, plan: _Plan, found: Array, item: int, nodes: Array) -> int:
    """The node of an item's rules, or `ABSENT`."""
    number = latest = plan.latest[item]
    while number != ABSENT:
        if not _is_default(found[number]):
            _add_rules(graph, found[number], nodes)
        number = found[number].next
    return ABSENT if latest == ABSENT else close_node(graph, found[latest].start, found[latest].end)


@inlined
def _add_whole(
    graph: Hypergraph, plan: _Plan, found: Array, item: int, ways: tuple[int, int], nodes: Array
) -> int:
    """The node of all ways to translate an item: by its rules, by a run, or by its parts."""
    run = ways[1]
    for whole in ways:
        if whole != ABSENT:
            add_glue(graph, PASS, whole, ABSENT, 0.0)
    number = latest = plan.latest[item]
    while number != ABSENT:
        match = found[number]
        left, right = match.tails[0], match.tails[1]
        if _is_default(match) and (run == ABSENT or plan.deep[left] or plan.deep[right]):
            add_glue(graph, JOIN, nodes[left], nodes[right], -match.cost)
        number = match.next
    return close_node(graph, found[latest].start, found[latest].end)


@allocating
def build(
    graph: Hypergraph, trie: Trie, source: Source, items: Array, found: Array, parse: float
) -> None:
    """`items` have a start, an end, a label and a gap; the shortest come first. `trie` has the
    phrases."""
    size = len(source.words)
    flags = np.zeros((2, len(items)), np.bool_)
    plan = _Plan(np.full(len(items), ABSENT), flags[0], flags[1], np.zeros(size, np.int64))
    _plan(plan, source, items, found)
    tables = np.full((3, size, LONGEST_RUN + 1), ABSENT)
    pieces = _Pieces(tables[0], tables[1], np.zeros(tables[0].shape), tables[2])
    for start in range(size):
        for length in range(1, min(LONGEST_PHRASE, size - start) + 1):
            add_phrases(graph, trie, source, start, start + length)
            pieces.phrases[start, length] = close_node(graph, start, start + length)
    phrases = graph.size[0].nodes
    ruled = np.full(len(items), ABSENT)
    nodes = np.full(len(items), ABSENT)
    first = end = 0
    for length in range(1, size + 1):
        first = end
        while end < len(items) and items[end].end - items[end].start == length:
            ruled[end] = _add_ruled(graph, plan, found, end, nodes)
            if items[end].label == SEQUENCE and length <= LONGEST_RUN:
                pieces.sequences[items[end].start, length] = ruled[end]
                pieces.costs[items[end].start, length] = items[end].gap
            end += 1
        for start in range(size - length + 1):
            if length <= plan.reach[start]:
                _add_run(graph, pieces, start, length)
        for item in range(first, end):
            if not plan.needed[item]:
                continue
            run = nodes[item] = (
                pieces.runs[items[item].start, length] if length <= LONGEST_RUN else ABSENT
            )
            if plan.deep[item] and (run == ABSENT or items[item].label != SEQUENCE):
                nodes[item] = _add_whole(graph, plan, found, item, (ruled[item], run), nodes)
    made = np.flatnonzero(ruled != ABSENT)
    whole = np.arange(phrases + len(made))
    parses = np.zeros(len(whole))
    for place in range(len(made)):
        whole[phrases + place] = ruled[made[place]]
        parses[phrases + place] = -items[made[place]].gap
    glue(graph, source, whole, parses, parse)
