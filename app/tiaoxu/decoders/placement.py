"""Finds the likeliest places in a rule's English for the dependents that it leaves out.

A *part* is a symbol of the rule's target side, or a dependent. An *order* lists parts as the
English has them. A dependent goes at either end or in a gap, next to the English of its own head or
siblings, and never inside a sibling's. An order's odds are those of the pairs that it swaps.
"""

from typing import NamedTuple

import numpy as np

from tiaoxu.search.hypergraph import ABSENT
from tiaoxu.syntax.fragments import GAP
from tiaoxu.syntax.parsed import Parsed
from tiaoxu.util.arrays import Array, Record
from tiaoxu.util.kernels import allocating, inlined, kernel

MOST_PARTS = 24
ATTACHED = GAP - 1  # in place of a part's symbol
PART = np.dtype(
    [
        ("symbol", "i4"),
        ("node", "i4"),  # the source word that it translates, or that heads what it does
        ("start", "i4"),  # of what a variable or a dependent covers
        ("end", "i4"),
        ("links", "i4"),  # to the fragment's leaves
    ]
)
_ORDER = np.dtype([("parts", "i1", MOST_PARTS), ("odds", "f4")])


class Attacher(NamedTuple):
    """One clause's odds, and scratch for one rule."""

    clause: Parsed
    odds: Array
    parts: Array
    orders: Array  # the best few, and beside them those with one more part


@allocating
def new_attacher(clause: Parsed, odds: Array, beam: int) -> Attacher:
    """It keeps `beam` orders."""
    return Attacher(clause, odds, np.empty(MOST_PARTS, PART), np.empty((2, beam), _ORDER))


@inlined
def _member(clause: Parsed, head: int, word: int) -> int:
    """The member of a head's family that a word belongs to, or `ABSENT`."""
    if word == head:
        return head
    while word >= 0 and clause.heads[word] != head:
        word = clause.heads[word]
    return word if word >= 0 else ABSENT


@inlined
def _may_go(attacher: Attacher, order: Array, place: int, word: int) -> bool:
    """Whether a dependent may go before `order[place]`. It takes the first side of a gap."""
    parts = attacher.parts
    if 0 < place < len(order):
        before, after = parts[order[place - 1]].symbol, parts[order[place]].symbol
        if before == GAP or not (before == ATTACHED or after <= GAP):
            return False
    left = right = ABSENT
    for number, part in enumerate(order):
        if parts[part].node != ABSENT and number < place:
            left = parts[part].node
        elif right == ABSENT:
            right = parts[part].node
    head = attacher.clause.heads[word]
    left, right = _member(attacher.clause, head, left), _member(attacher.clause, head, right)
    return left != right or left == head


@inlined
def _swapped_odds(attacher: Attacher, order: Array, place: int, word: int) -> float:
    """Of the pairs that a node swaps if it goes before `order[place]`."""
    total = 0.0
    for number, part in enumerate(order):
        other = attacher.parts[part].node
        counts = other != ABSENT and (other < word) != (number < place)
        for earlier in order[: number if counts else 0]:
            counts &= attacher.parts[earlier].node != other  # a node stands where it starts
        if counts:
            total += attacher.odds[min(other, word), max(other, word)]
    return total


@inlined
def _keep(kept: Array, count: int, order: Record, size: int, place: int, odds: float) -> int:
    """Put part `size` into an order, and that among the best `count`; return their new count."""
    if count == len(kept) and odds <= kept[count - 1].odds:
        return count
    rank = min(count, len(kept) - 1)
    while rank and kept[rank - 1].odds < odds:
        kept[rank] = kept[rank - 1]
        rank -= 1
    kept[rank].odds = odds
    for number in range(size):
        kept[rank].parts[number + (number >= place)] = order.parts[number]
    kept[rank].parts[place] = size
    return min(count + 1, len(kept))


@kernel
def best_orders(attacher: Attacher, own: int, size: int) -> int:
    """The first `own` of the `size` parts are the rule's, and the rest are dependents. Return
    how many orders there are, in `orders[size & 1]`."""
    parts = attacher.parts
    first = attacher.orders[own & 1][0]
    first.odds = 0
    for part in range(own):
        is_new = parts[part].node != ABSENT
        for earlier in range(part):
            is_new &= parts[earlier].node != parts[part].node
        if is_new:
            first.odds += _swapped_odds(attacher, first.parts[:part], part, parts[part].node)
        first.parts[part] = part
    count = 1
    for part in range(own, size):
        word = parts[part].node
        shorter = attacher.orders[part & 1][:count]
        count = 0
        for order in shorter:
            for place in range(part + 1):
                if _may_go(attacher, order.parts[:part], place, word):
                    odds = order.odds + _swapped_odds(attacher, order.parts[:part], place, word)
                    count = _keep(attacher.orders[~part & 1], count, order, part, place, odds)
    return count
