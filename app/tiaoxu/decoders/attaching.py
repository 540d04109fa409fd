"""Attaches the dependents that a rule leaves out.

A rule says nothing of them. So it is made into a few rules for just this clause, in which they are
variables, each where the attachment model would have it.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import NamedTuple, override

import numpy as np

from tiaoxu.decoders.base import Builder, Clause, ClauseRules
from tiaoxu.decoders.glue import rules_with
from tiaoxu.decoders.matches import overflowed
from tiaoxu.decoders.placement import ATTACHED, MOST_PARTS, Attacher, best_orders, new_attacher
from tiaoxu.decoders.subtrees import (
    Spans,
    SubtreeDecoder,
    add_rules,
    add_span,
    join_long_spans,
    new_spans,
    subtree_around,
)
from tiaoxu.decoders.syntactic import PARSER, Order
from tiaoxu.grammar.table import RuleTable, Trie
from tiaoxu.model.bundle import Bundle
from tiaoxu.model.manifest import SystemName
from tiaoxu.nn.weights import load_weights, unstepped
from tiaoxu.search.hypergraph import ABSENT, Hypergraph
from tiaoxu.syntax.attachment import near_dependents, swap_odds
from tiaoxu.syntax.fragments import GAP, MOST_LEAVES, PHRASE, is_variable
from tiaoxu.syntax.parsed import Parsed, extent, head_of, parsed
from tiaoxu.util.arrays import Array, Record, with_enough_room
from tiaoxu.util.kernels import allocating, inlined

ATTACHMENT = "attachment.npz"
_RULES_A_WORD = 256  # to make room for at first


class Limits(NamedTuple):
    """On the orders that are tried for one rule."""

    orders: int
    margin: float  # in log odds, behind the best


class _Maker(NamedTuple):
    spans: Spans
    attacher: Attacher
    near: Array
    rules: ClauseRules
    size: Array  # of those; it may pass the arrays' end, whose last entry is then scratch
    pieces: Array  # scratch: an order's words, and its variables' spans


@inlined
def _node(clause: Parsed, fragment: Record, leaf: int) -> int:
    return head_of(clause, fragment.starts[leaf], fragment.ends[leaf])


@inlined
def _set_part(part: Record, symbol: int, node: int, span: tuple[int, int], links: int) -> None:
    part.symbol = symbol
    part.node = node
    part.start, part.end = span
    part.links = links


@inlined
def _note_parts(maker: _Maker, table: RuleTable, fragment: Record, rule: int) -> int:
    """The rule's symbols, then the uncovered dependents; return the number of both. The root's
    far dependents stay outside."""
    clause = maker.spans.clause
    parts = maker.attacher.parts
    size = 0
    for position in range(table.first_symbol[rule], table.first_symbol[rule + 1]):
        symbol = table.symbols[position]
        _set_part(parts[size], symbol, ABSENT, (0, 0), table.links[position])
        variable = 0
        for leaf in range(fragment.leaves):
            fills = is_variable(fragment.path[leaf]) and symbol == ~variable
            if fills or (table.links[position] >> leaf & 1 and parts[size].node == ABSENT):
                span = fragment.starts[leaf], fragment.ends[leaf]
                _set_part(
                    parts[size], symbol, _node(clause, fragment, leaf), span, parts[size].links
                )
            variable += is_variable(fragment.path[leaf])
        size += 1
    for word in range(fragment.start, fragment.end):
        head = clause.heads[word]
        under_node = covered = False
        for leaf in range(fragment.leaves):
            under_node |= fragment.starts[leaf] == head and fragment.path[leaf] < PHRASE
            covered |= fragment.starts[leaf] <= word < fragment.ends[leaf]
        if not under_node or covered:
            continue
        if maker.near[word] or fragment.start <= clause.heads[head] < fragment.end:
            _set_part(parts[min(size, MOST_PARTS - 1)], ATTACHED, word, extent(clause, word), 0)
            size += 1
    return size


@inlined
def _has_bracket(fragment: Record, depths: Array) -> bool:
    """Such a rule cannot tell which side of it a dependent belongs on."""
    for leaf in range(fragment.leaves):
        if depths[fragment.starts[leaf]] != depths[fragment.ends[leaf]]:
            return True
    return False


@inlined
def _span_of(fragment: Record, parts: Array) -> tuple[int, int]:
    start, end = fragment.starts[0], fragment.ends[fragment.leaves - 1]
    for part in parts:
        if part.symbol == ATTACHED:
            start, end = min(start, part.start), max(end, part.end)
    return start, end


@inlined
def _simplify(maker: _Maker, fragment: Record, order: Array) -> tuple[int, int, int]:
    """Note an order's `pieces`; return their number, and the span that they translate. Dependents
    that stay at its ends are left to glue, and neighbours that stay together are one variable, so
    that phrases can cross them."""
    parts = maker.attacher.parts[: len(order)]
    start, end = _span_of(fragment, parts)
    first, last = 0, len(order) - 1
    while parts[order[first]].symbol == ATTACHED and parts[order[first]].start == start:
        start = parts[order[first]].end
        first += 1
    while parts[order[last]].symbol == ATTACHED and parts[order[last]].end == end:
        end = parts[order[last]].start
        last -= 1
    pieces = maker.pieces
    size = 0
    for number in order[first : last + 1]:
        part = parts[number]
        if part.symbol == GAP:
            continue
        latest = pieces[size - 1]
        if size and max(part.symbol, latest.symbol) < 0 and latest.end == part.start:
            latest.end = part.end
        else:
            pieces[size] = part
            size += 1
    return size, start, end


@inlined
def _variables_before(pieces: Array, word: int) -> int:
    count = 0
    for piece in pieces:
        count += piece.symbol < 0 and piece.start < word
    return count


@inlined
def _links(fragment: Record, pieces: Array, links: int) -> int:
    """From bits for the fragment's leaves to bits for the places of the new source side."""
    moved = 0
    words = 0
    for leaf in range(fragment.leaves):
        place = words + _variables_before(pieces, fragment.starts[leaf])
        moved |= (links >> leaf & 1) << place
        words += not is_variable(fragment.path[leaf])
    return moved


@inlined
def _add_rule(maker: _Maker, fragment: Record, rule: int, order: Array, odds: float) -> None:
    size, start, end = _simplify(maker, fragment, order)
    pieces = maker.pieces[:size]
    arity = _variables_before(pieces, end)
    moves_nothing = len(pieces) == arity == 1 and pieces[0].end - pieces[0].start == end - start
    if moves_nothing or not 0 < arity <= MOST_LEAVES:  # glue and phrases do those
        return
    rules = maker.rules
    number = min(maker.size[0], len(rules.origins) - 1)
    maker.size[0] += 1
    rules.origins[number] = rule
    first = rules.first_symbol[number]
    rules.first_symbol[number + 1] = first + len(pieces)
    for place, piece in enumerate(pieces):
        is_word = piece.symbol >= 0
        rules.symbols[first + place] = (
            piece.symbol if is_word else ~_variables_before(pieces, piece.start)
        )
        rules.links[first + place] = _links(fragment, pieces, piece.links) if is_word else 0
    match = add_rules(maker.spans, start, end, (number, number + 1), -odds)
    for variable in range(arity):
        for piece in pieces:
            if piece.symbol < 0 and _variables_before(pieces, piece.start) == variable:
                add_span(maker.spans, match, piece.start, piece.end)


@allocating
def _match(
    table: RuleTable,
    weights: Array,
    limits: Limits,
    depths: Array,
    clause: Parsed,
    fragments: Array,
    room: int,
) -> tuple[Array, Array, ClauseRules] | None:
    room *= len(clause.words)
    attacher = new_attacher(clause, swap_odds(clause, weights), limits.orders)
    rules = ClauseRules(
        np.zeros(room + 1, np.int32),
        np.empty(MOST_PARTS * room, np.int32),
        np.empty(MOST_PARTS * room, np.uint16),
        np.empty(room, np.int32),
    )
    count = np.zeros(1, np.int64)
    spans = new_spans(clause, room)
    maker = _Maker(spans, attacher, near_dependents(clause), rules, count, attacher.parts.copy())
    trie = Trie(table.labels, table.first_child, table.first_rule)
    for fragment in fragments:
        first, end = rules_with(trie, fragment.path[: fragment.size])
        if first < end:
            fragment.start, fragment.end = subtree_around(clause, fragment.start, fragment.end)
        for rule in range(first, end):
            size = _note_parts(maker, table, fragment, rule)
            own = table.first_symbol[rule + 1] - table.first_symbol[rule]
            if size > MOST_PARTS or (size > own and _has_bracket(fragment, depths)):
                continue
            orders = attacher.orders[size & 1][: best_orders(attacher, own, size)]
            for order in orders:
                if order.odds >= orders[0].odds - limits.margin:
                    _add_rule(maker, fragment, rule, order.parts[:size], order.odds)
    join_long_spans(spans)
    if overflowed(spans.matches):
        return None
    symbols = rules.first_symbol[count[0]]
    made = ClauseRules(
        rules.first_symbol[: count[0] + 1],
        rules.symbols[:symbols],
        rules.links[:symbols],
        rules.origins[: count[0]],
    )
    return spans.items, spans.matches.found[: spans.matches.size[0]], made


class AttachingDecoder(SubtreeDecoder):
    """One whose fragments need not have all their nodes' dependents."""

    files = (PARSER, ATTACHMENT)
    trainer = "tiaoxu.training.trainers:attachment"
    edge_feature = "attachment"
    limits = Limits(orders=4, margin=4.0)

    def __init__(self, bundle: Bundle, system: SystemName) -> None:
        super().__init__(bundle, system)
        self.weights = bundle.load(ATTACHMENT, lambda path: unstepped(load_weights(path)))

    @override
    def builders(self, clause: Clause) -> Iterator[Builder]:
        model = self.rules, self.weights, self.limits
        attempt = partial(_match, *model, clause.source.depths, *self.fragments(clause))
        items, found, rules = with_enough_room(attempt, _RULES_A_WORD)

        def build(graph: Hypergraph) -> ClauseRules:
            self.builder(clause, items, found)(graph)
            return rules

        yield build

    @override
    def orders(
        self, clause: Clause, rule: int, spans: Sequence[tuple[int, int]], chosen: Order
    ) -> tuple[str, dict[Order, float]]:
        """The chosen order, beside the source's and those with two neighbours swapped."""
        tags, (heads,), _ = self.trees(clause)
        odds = swap_odds(parsed(clause.source.words, tags, heads), self.weights)
        rivals = [
            (*chosen[:place], chosen[place + 1], chosen[place], *chosen[place + 2 :])
            for place in range(len(chosen) - 1)
        ]
        chances = {}
        for order in (chosen, tuple(sorted(chosen)), *rivals):
            blocks = combinations([slice(*spans[variable]) for variable in order], 2)
            # Only an earlier word has odds with a later one, so these are the swapped pairs.
            chances[order] = math.exp(sum(odds[second, first].sum() for first, second in blocks))
        return "attachment", chances
