"""Eisner's algorithm: the k best projective trees, and how good the best tree with each arc is.

`scores[dependent, head]` is an arc's score, and `scores[word, word]` that of being the root. A
chart item is a *half*, a head with its dependents on one side as far as some word, or an *arc*,
a head and one dependent with all that lies between. Both are indexed `[head, other end]`.
"""

from typing import NamedTuple

import numpy as np

from tiaoxu.syntax.trees import ROOT
from tiaoxu.util.arrays import Array, wide
from tiaoxu.util.kernels import allocating, inlined, subroutine

HALF = 0
ARC = 1
_WHOLE = 2
_WAY = np.dtype([("score", "f8"), ("split", "i2"), ("first", "i2"), ("second", "i2")], align=True)
type Item = tuple[int, int, int]


class Chart(NamedTuple):
    """The arcs' scores, and the items that are made from them."""

    scores: Array
    ways: Array  # [kind, head, other end, rank]: the best ways to make each item


@inlined
def _splits(chart: Chart, item: Item) -> tuple[int, int]:
    kind, head, other = item
    if kind == _WHOLE:
        return 0, len(chart.scores)
    shift = 1 if kind == HALF and head < other else 0
    return min(head, other) + shift, max(head, other) + shift


@inlined
def _parts(chart: Chart, item: Item, split: int) -> tuple[Item, Item, float]:
    """The two items that make one at a split, and what joining them adds."""
    kind, head, other = item
    if kind == _WHOLE:
        return (HALF, split, 0), (HALF, split, len(chart.scores) - 1), chart.scores[split, split]
    if kind == HALF:
        return (ARC, head, split), (HALF, split, other), 0.0
    left, right = min(head, other), max(head, other)
    return (HALF, left, split), (HALF, right, split + 1), chart.scores[other, head]


@inlined
def _joined(chart: Chart, item: Item, split: int, first: int, second: int) -> float:
    a, b, own = _parts(chart, item, split)
    ways = chart.ways
    return float(own + ways[a[0], a[1], a[2], first].score + ways[b[0], b[1], b[2], second].score)


@inlined
def _fill(chart: Chart, item: Item) -> None:
    ways = chart.ways[item[0], item[1], item[2]]
    count = len(ways)
    low, high = _splits(chart, item)
    for split in range(low, high):
        for first in range(count):
            # The pair (first, second) has (first + 1) * (second + 1) - 1 better ones.
            for second in range(count // (first + 1)):
                score = _joined(chart, item, split, first, second)
                place = count - 1
                if score <= ways[place].score:
                    break
                while place and ways[place - 1].score < score:
                    ways[place] = ways[place - 1]
                    place -= 1
                way = ways[place]
                way.score = score
                way.split = split
                way.first = first
                way.second = second


@subroutine
def fill_chart(scores: Array, count: int) -> Chart:
    """The inside pass, keeping the best `count` ways to make each item."""
    size = len(scores)
    chart = Chart(scores, np.empty((3, size, size, count), _WAY))
    chart.ways["score"][:] = -np.inf
    for word in range(size):
        chart.ways[HALF, word, word, 0].score = 0.0
    for length in range(1, size):
        for left in range(size - length):
            for kind in (ARC, HALF):
                _fill(chart, (kind, left, left + length))
                _fill(chart, (kind, left + length, left))
    _fill(chart, (wide(_WHOLE), wide(0), wide(0)))
    return chart


@allocating
def best_trees(scores: Array, count: int) -> tuple[Array, Array]:
    """The heads of at most `count` trees, best first, and their scores."""
    chart = fill_chart(scores, count)
    totals = chart.ways[_WHOLE, 0, 0]["score"].copy()
    totals = totals[totals > -np.inf]
    heads = np.full((len(totals), len(scores)), ROOT, np.int32)
    for tree in range(len(totals)):
        waiting = [((_WHOLE, 0, 0), tree)]
        while waiting:
            item, rank = waiting.pop()
            kind, head, other = item
            if kind == HALF and head == other:
                continue
            if kind == ARC:
                heads[tree, other] = head
            way = chart.ways[kind, head, other, rank]
            first, second, _ = _parts(chart, item, wide(way.split))
            waiting.append((first, wide(way.first)))
            waiting.append((second, wide(way.second)))
    return heads, totals


@inlined
def _pass_down(chart: Chart, gaps: Array, item: Item) -> None:
    low, high = _splits(chart, item)
    behind = gaps[item] + chart.ways[item[0], item[1], item[2], 0].score
    for split in range(low, high):
        first, second, _ = _parts(chart, item, split)
        gap = behind - _joined(chart, item, split, 0, 0)
        gaps[first], gaps[second] = min(gaps[first], gap), min(gaps[second], gap)


@allocating
def item_gaps(scores: Array) -> Array:
    """For each item, how far the best tree that has it falls short of the best of all."""
    size = len(scores)
    chart = fill_chart(scores, 1)
    gaps = np.full((3, size, size), np.inf)
    gaps[_WHOLE, 0, 0] = 0.0
    _pass_down(chart, gaps, (wide(_WHOLE), wide(0), wide(0)))
    for length in range(size - 1, 0, -1):
        for left in range(size - length):
            for kind in (HALF, ARC):
                _pass_down(chart, gaps, (kind, left, left + length))
                _pass_down(chart, gaps, (kind, left + length, left))
    return gaps
