"""Earley's parser, to say which pieces a grammar allows after a prefix, and at what least cost.

A grammar lists the rules of each node, as (cost, symbols). A symbol is a piece, or `~node` for an
earlier node. The last node is the goal. No rule is empty, and each node has one that costs nothing.
"""

import heapq
from collections import defaultdict
from typing import NamedTuple


class Item(NamedTuple):
    """A rule that is partly written."""

    forward: float  # the cost of all rules so far, those above it included
    inner: float  # its own, and that of those below it
    node: int
    rest: tuple
    origin: Column


class Column:
    """The state after a prefix. Rules that cost `margin` more than its best are not begun."""

    def __init__(self, grammar, margin):
        self._grammar = grammar
        self._margin = margin
        self._waiting = defaultdict(list)  # items, by their next symbol

    @classmethod
    def first(cls, grammar, margin):
        column = cls(grammar, margin)
        goal = len(grammar) - 1
        column._predict([Item(0.0, 0.0, goal + 1, (~goal,), column)])
        return column

    def costs(self):
        """For each piece that may come next."""
        return {
            symbol: min(item.forward for item in items)
            for symbol, items in self._waiting.items()
            if symbol >= 0
        }

    def _predict(self, begun):
        """Parents go first, so that each node's least cost is known when its turn comes."""
        agenda = []

        def wait(item):
            symbol = item.rest[0]
            if symbol < 0 and symbol not in self._waiting:
                heapq.heappush(agenda, symbol)
            self._waiting[symbol].append(item)

        limit = min(item.forward for item in begun) + self._margin
        for item in begun:
            if item.forward <= limit:
                wait(item)
        while agenda:
            symbol = heapq.heappop(agenda)
            forward = min(item.forward for item in self._waiting[symbol])
            for cost, symbols in self._grammar[~symbol]:
                if forward + cost <= limit:
                    wait(Item(forward + cost, cost, ~symbol, symbols, self))

    def after(self, piece):
        """The next state. `piece` must be allowed, and not the goal's last."""
        begun, finished, agenda = {}, defaultdict(dict), []

        def move(items, cost):
            for forward, inner, node, rest, origin in items:
                if len(rest) > 1:
                    item = Item(forward + cost, inner + cost, node, rest[1:], origin)
                    if item.forward <= begun.get(item[2:], item).forward:
                        begun[item[2:]] = item
                    continue
                if node not in finished:
                    heapq.heappush(agenda, node)
                finished[node][origin] = min(inner + cost, finished[node].get(origin, inner + cost))

        move(self._waiting[piece], 0.0)
        while agenda:
            node = heapq.heappop(agenda)
            for origin, inner in finished[node].items():
                move(origin._waiting.get(~node, ()), inner)
        column = Column(self._grammar, self._margin)
        column._predict(list(begun.values()))
        return column
