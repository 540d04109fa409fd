"""Binary constituents, projected from heads: of one tree, or of many packed into a forest."""

from typing import NamedTuple

import numpy as np

from tiaoxu.syntax.eisner import ARC, HALF, item_gaps
from tiaoxu.syntax.labels import PROJECTS, UNATTACHABLE, label_after, level_after, priority
from tiaoxu.syntax.trees import ROOT
from tiaoxu.util.arrays import Array, wide
from tiaoxu.util.kernels import allocating, inlined, subroutine

# `gap` is how far the best parse with a node falls short of the best of all, and `cost` what
# making the node by one edge adds to that.
NODE = np.dtype([("start", "i4"), ("end", "i4"), ("label", "i4"), ("gap", "f4")])
EDGE = np.dtype([("parent", "i4"), ("left", "i4"), ("right", "i4"), ("cost", "f4")])
_ARCS_A_WORD = 4  # a pruned forest keeps at most this many, however unsure the parser is
_ROUNDING = 1e-6


class Forest(NamedTuple):
    """The words are the first nodes, and children come before their parents."""

    nodes: Array
    edges: Array


class Projection(NamedTuple):
    """The constituents of one dependency tree."""

    forest: Forest
    subtrees: Array  # for each word, the node of it with all its dependents


@inlined
def _set_node(nodes: Array, number: int, start: int, end: int, label: int, gap: float) -> None:
    node = nodes[number]
    node.start = start
    node.end = end
    node.label = label
    node.gap = gap


@inlined
def _set_edge(edges: Array, number: int, parent: int, left: int, right: int, cost: float) -> None:
    edge = edges[number]
    edge.parent = parent
    edge.left = left
    edge.right = right
    edge.cost = cost


@inlined
def _dependent_at(heads: Array, head: int, word: int) -> int:
    """The dependent of `head` whose subtree holds `word`, or `ROOT`."""
    if not 0 <= word < len(heads):
        return ROOT
    while word != ROOT and heads[word] != head:
        word = heads[word]
    return word


@allocating
def project(tags: Array, heads: Array) -> Projection:
    """The tree must be projective."""
    size = len(heads)
    nodes = np.empty(max(2 * size - 1, 0), NODE)
    edges = np.empty(max(size - 1, 0), EDGE)
    subtrees = np.arange(size)
    heights = np.zeros(size, np.int64)
    count = size
    for word in range(size):
        _set_node(nodes, word, word, word + 1, PROJECTS[tags[word]], 0.0)
        above = heads[word]
        height = 1
        while above != ROOT and heights[above] < height:
            heights[above] = height
            above = heads[above]
            height += 1
    lowest_first: Array = np.argsort(heights, kind="mergesort")
    for head in lowest_first:
        left_level = 0
        right_level = 0
        while True:
            own = subtrees[head]
            left = _dependent_at(heads, head, nodes[own].start - 1)
            right = _dependent_at(heads, head, nodes[own].end)
            if left == ROOT and right == ROOT:
                break
            left_level = max(left_level, priority(tags[left], True)) if left != ROOT else 9
            right_level = max(right_level, priority(tags[right], False)) if right != ROOT else 9
            on_left = left_level < right_level
            first, second = (subtrees[left], own) if on_left else (own, subtrees[right])
            label = label_after(nodes[own].label, tags[left if on_left else right], on_left)
            _set_node(nodes, count, nodes[first].start, nodes[second].end, label, 0.0)
            _set_edge(edges, count - size, count, first, second, 0.0)
            subtrees[head] = count
            count += 1
    return Projection(Forest(nodes, edges), subtrees)


class _Headed(NamedTuple):
    """Constituents that know their heads."""

    items: list[tuple[int, int, int, int, int]]  # start, end, head, level, label
    insides: list[float]
    joins: list[tuple[int, int, int, float]]  # parent, left, right, the arc's score


@subroutine
def _attach(
    headed: _Headed, cell: int, item: tuple[int, ...], join: tuple[int, int, float]
) -> None:
    items, insides, joins = headed
    inside = insides[join[0]] + insides[join[1]] + join[2]
    number = cell
    while number < len(items) and items[number] != item:
        number += 1
    if number == len(items):
        items.append(item)  # type: ignore[arg-type]
        insides.append(inside)
    insides[number] = max(insides[number], inside)
    joins.append((number, join[0], join[1], join[2]))


@subroutine
def _headed_constituents(tags: Array, scores: Array, kept: Array) -> _Headed:
    size = len(tags)
    items = [(word, word + 1, word, 0, wide(PROJECTS[tags[word]])) for word in range(size)]
    headed = _Headed(items, [0.0] * size, [(0, 0, 0, 0.0)][:0])
    cells = np.zeros((size, size + 1, 2), np.int64)
    for word in range(size):
        cells[word, word + 1, 0], cells[word, word + 1, 1] = word, word + 1
    for length in range(2, size + 1):
        for start in range(size - length + 1):
            end = start + length
            cell = len(items)
            for split in range(start + 1, end):
                for left in range(cells[start, split, 0], cells[start, split, 1]):
                    for right in range(cells[split, end, 0], cells[split, end, 1]):
                        for on_left in (False, True):
                            _, _, head, level, label = items[right if on_left else left]
                            word = items[left if on_left else right][2]
                            edge = start if on_left else end - 1
                            if not (kept[ARC, head, word] and kept[HALF, head, edge]):
                                continue
                            level = level_after(level, tags[word], on_left)
                            if level != UNATTACHABLE:
                                item = (
                                    start,
                                    end,
                                    head,
                                    level,
                                    label_after(label, tags[word], on_left),
                                )
                                _attach(headed, cell, item, (left, right, scores[word, head]))
            cells[start, end, 0], cells[start, end, 1] = cell, len(items)
    return headed


@subroutine
def _gaps(headed: _Headed, scores: Array) -> tuple[Array, Array]:
    """Of each item and each join."""
    items, insides, joins = headed
    gaps = np.full(len(items), np.inf)
    join_gaps = np.empty(len(joins))
    for number, (start, end, head, _, _) in enumerate(items):
        if end - start == len(scores):
            gaps[number] = -insides[number] - scores[head, head]
    gaps -= gaps.min()
    for number in range(len(joins) - 1, -1, -1):
        parent, left, right, score = joins[number]
        gap = gaps[parent] + insides[parent] - (insides[left] + insides[right] + score)
        gaps[left], gaps[right] = min(gaps[left], gap), min(gaps[right], gap)
        join_gaps[number] = gap
    return gaps, join_gaps


@allocating
def pack(tags: Array, scores: Array, threshold: float) -> Forest:
    """The constituents of every tree within `threshold` of the best, one node a span and label."""
    size = len(tags)
    eisner = item_gaps(scores)
    if threshold < np.inf and size > _ARCS_A_WORD:
        threshold = min(threshold, np.sort(eisner[ARC].ravel())[_ARCS_A_WORD * size - 1])
    threshold = min(threshold, 1e30) + _ROUNDING
    headed = _headed_constituents(tags, scores, eisner <= threshold)
    gaps, join_gaps = _gaps(headed, scores)
    nodes = np.empty(len(gaps), NODE)
    merged = np.empty(len(gaps), np.int64)
    count = 0
    for number, (start, end, _, _, label) in enumerate(headed.items):
        if gaps[number] > threshold:
            continue
        node = count - 1
        while node >= 0 and nodes[node].start == start and nodes[node].end == end:
            if nodes[node].label == label:
                nodes[node].gap = min(nodes[node].gap, gaps[number])
                break
            node -= 1
        else:
            _set_node(nodes, count, start, end, label, gaps[number])
            node = count
            count += 1
        merged[number] = node
    costs = {(0, 0, 0): 0.0}
    costs.clear()
    for number, (parent, left, right, _) in enumerate(headed.joins):
        if max(join_gaps[number], gaps[parent]) <= threshold:
            key = merged[parent], merged[left], merged[right]
            cost = max(join_gaps[number] - nodes[key[0]].gap, 0.0)
            costs[key] = min(costs.get(key, np.inf), cost)
    edges = np.empty(len(costs), EDGE)
    for number, ((parent, left, right), cost) in enumerate(costs.items()):
        _set_edge(edges, number, parent, left, right, cost)
    return Forest(nodes[:count], edges)


def brackets_of(forest: Forest, wanted: set[tuple[int, int, int]]) -> list[tuple[int, int, int]]:
    """The best of the forest's trees that have the most of the wanted brackets."""
    nodes = forest.nodes.tolist()
    best: dict[int, tuple[int, float, list[tuple[int, int, int]]]] = {}
    for parent, left, right, cost in forest.edges.tolist():
        first, second = (best.get(child, (0, 0.0, [])) for child in (left, right))
        bracket = nodes[parent][:3]
        merit = first[0] + second[0] + (bracket in wanted), first[1] + second[1] - cost
        if parent not in best or merit > best[parent][:2]:
            best[parent] = *merit, [*first[2], *second[2], bracket]
    tops = [n for n in best if nodes[n][:2] == nodes[-1][:2]]
    return best[max(tops, key=lambda n: (best[n][0], best[n][1] - nodes[n][3]))][2] if tops else []
