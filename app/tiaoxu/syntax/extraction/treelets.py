"""Any connected subgraph of the dependency tree, up to a size (Xiong, Liu and Lin 2007)."""

import numpy as np

from tiaoxu.syntax.attachment import near_dependents
from tiaoxu.syntax.fragments import (
    HEAD,
    PARENT_BITS,
    PHRASE,
    WORD,
    add_leaf,
    add_shape,
    next_fragment,
)
from tiaoxu.syntax.parsed import Parsed, extent, label_of
from tiaoxu.util.arrays import Array
from tiaoxu.util.kernels import allocating, inlined, kernel

MOST_NODES = 4
_MOST_VARIABLES = 2


@kernel
def _add_treelets(clause: Parsed, fragments: Array, count: int, nodes: Array, root: int) -> int:
    """`nodes` are connected and in order. Each is a word or a variable. A variable at a tip of the
    treelet stands for a whole subtree, and any other for its word alone."""
    shape = 0
    inner = 0
    for number, word in enumerate(nodes):
        inner |= (word == root) << number
        for parent in range(len(nodes)):
            if clause.heads[word] == nodes[parent]:
                shape |= parent + 1 << PARENT_BITS * number
                inner |= 1 << parent
    first, last = extent(clause, root)
    # The phrase table has the rules of one word.
    for general in range(len(nodes) == 1, 1 << len(nodes)):
        fragment = next_fragment(fragments, count, first)
        known = True
        variables = 0
        for number, word in enumerate(nodes):
            start, end = word, word + 1
            if not general >> number & 1:
                symbol = WORD + clause.words[word]
            elif inner >> number & 1:
                symbol = HEAD + clause.tags[word]
            else:
                symbol = PHRASE + label_of(clause, word)
                start, end = extent(clause, word)
            fragment.end = start
            add_leaf(fragment, symbol, end)
            known &= symbol > 0
            variables += general >> number & 1
        fragment.end = last
        add_shape(fragment, shape)
        count += known and variables <= _MOST_VARIABLES
    return count


@inlined
def _breadth_first(clause: Parsed, root: int, near: Array, below: Array, depths: Array) -> int:
    """Note the words that a treelet with this root could reach; return their number."""
    below[0] = root
    depths[root] = 1
    size = 1
    done = 0
    while done < size and depths[below[done]] < MOST_NODES:
        head = below[done]
        done += 1
        start, end = extent(clause, head)
        for word in range(start, end):
            if clause.heads[word] == head and near[word]:
                below[size] = word
                depths[word] = depths[head] + 1
                size += 1
    return size


@inlined
def _put_in_order(below: Array, chosen: Array, nodes: Array) -> None:
    for place in chosen:
        rank = 0
        for other in chosen:
            rank += below[other] < below[place]
        nodes[rank] = below[place]


@allocating
def cut_treelets(clause: Parsed, fragments: Array) -> int:
    """A treelet grows only by words that come later, breadth first, so each is made once."""
    near = near_dependents(clause)
    below = np.empty(len(clause.words), np.int64)
    depths = np.empty(len(clause.words), np.int64)
    chosen = np.zeros(MOST_NODES, np.int64)  # places in `below`
    nodes = np.empty(MOST_NODES, np.int64)
    count = 0
    for root in range(clause.limit):
        reached = _breadth_first(clause, root, near, below, depths)
        size = candidate = 0
        while size or not candidate:
            if candidate == reached or size == MOST_NODES:
                size -= 1
                candidate = chosen[size] + 1
                continue
            connected = not size
            for place in chosen[:size]:
                connected |= below[place] == clause.heads[below[candidate]]
            if connected:
                chosen[size] = candidate
                size += 1
                _put_in_order(below, chosen[:size], nodes)
                count = _add_treelets(clause, fragments, count, nodes[:size], root)
            candidate += 1
    return count
