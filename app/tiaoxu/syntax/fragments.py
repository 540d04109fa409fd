"""The source sides of syntactic rules, as paths in a rule table's trie.

A path is the fragment's leaves from left to right, and for a tree or treelet then its shape. A
symbol is a kind in its high bits, and a word, tag, label or shape in its low ones.
"""

from collections.abc import Sequence

import numpy as np

from tiaoxu.syntax.labels import LABELS, SEQUENCE, TAGS
from tiaoxu.util.arrays import Array, Record
from tiaoxu.util.kernels import inlined

_KIND = 24
# The first two are words. Then come variables: for a subtree with a given head word, a leaf with
# a tag, a head with a tag, a phrase with a label, and whatever a treelet leaves uncovered.
WORD, HEAD_WORD, SUBTREE_OF, LEAF, HEAD, PHRASE, UNCOVERED, SHAPE = (n << _KIND for n in range(8))
PAYLOAD = (1 << _KIND) - 1
MOST_LEAVES = 7
TREE_LEAVES = 4
TREE_VARIABLES = 3
# A tree's shape is its merges in post-order, the first in the low bits: a label plus one, and
# then the place of the left child among the nodes that are left.
MERGE_BITS = 7
LABEL_BITS = 5
# A treelet's shape has two bits for each node: its parent's number plus one, or 0 for the root.
PARENT_BITS = 2

# A source side in one place: leaf n covers the words from cut n to cut n + 1.
FRAGMENT = np.dtype(
    [
        ("path", "i4", MOST_LEAVES + 1),
        ("cuts", "i4", MOST_LEAVES + 1),
        ("leaves", "i4"),
        ("size", "i4"),
    ]
)


@inlined
def is_variable(symbol: int) -> bool:
    """Whether a path's symbol is a variable of any kind, and no word or shape."""
    return SUBTREE_OF <= symbol < SHAPE


@inlined
def next_fragment(fragments: Array, count: int, start: int) -> Record:
    """An empty fragment at `start`. The last in the array is scratch for those that do not fit."""
    fragment = fragments[min(count, len(fragments) - 1)]
    fragment.leaves = 0
    fragment.size = 0
    fragment.cuts[0] = start
    return fragment


@inlined
def add_leaf(fragment: Record, symbol: int, end: int) -> None:
    """Add a symbol that covers the words up to `end`."""
    fragment.path[fragment.leaves] = symbol
    fragment.cuts[fragment.leaves + 1] = end
    fragment.leaves = fragment.size = fragment.leaves + 1


@inlined
def add_shape(fragment: Record, shape: int) -> None:
    """Finish a fragment's path."""
    fragment.path[fragment.leaves] = SHAPE + shape
    fragment.size = fragment.leaves + 1


@inlined
def merge_at(shape: int) -> tuple[int, int]:
    """The label and place of a shape's first merge."""
    return (shape & (1 << LABEL_BITS) - 1) - 1, (shape & (1 << MERGE_BITS) - 1) >> LABEL_BITS


@inlined
def root_label(shape: int) -> int:
    """The label of a tree shape's last merge."""
    while shape >> MERGE_BITS:
        shape >>= MERGE_BITS
    return merge_at(shape)[0]


def merges(path: Sequence[int]) -> list[tuple[int, int, int]]:
    """A tree fragment's inner nodes: the first leaf of each, the leaf after its last, its label."""
    shape = path[-1] & PAYLOAD
    cuts = list(range(len(path)))
    found = []
    while shape:
        label, place = merge_at.py_func(shape)  # type: ignore[attr-defined]
        found.append((cuts[place], cuts[place + 2], label))
        del cuts[place + 1]
        shape >>= MERGE_BITS
    return found


def _leaves(path: Sequence[int], words: Sequence[str]) -> list[str]:
    written = []
    variables = 0
    for symbol in path:
        kind = symbol & ~PAYLOAD
        payload = symbol & PAYLOAD
        if kind == SHAPE:
            break
        name = {LEAF: TAGS, HEAD: TAGS, PHRASE: LABELS, UNCOVERED: ["…"]}.get(kind, words)[payload]
        variables += kind >= SUBTREE_OF
        written.append(f"X{variables}:{name}" if kind >= SUBTREE_OF else name)
    return written


def tree_text(path: Sequence[int], words: Sequence[str]) -> str:
    """As in `NP(DNP(X1:NP 的) X2:NP)`; a sequence of trees has no root."""
    written = _leaves(path, words)
    for first, end, label in merges(path):
        if label != SEQUENCE:
            written[first] = f"{LABELS[label]}({written[first]}"
            written[end - 1] += ")"
    return " ".join(written)


def dependency_text(path: Sequence[int], words: Sequence[str]) -> str:
    """As in `[X1:PP] 举行 (X2:NN)`: a leaf is in round brackets, and a subtree in square ones."""
    forms = {WORD: "({})", LEAF: "({})", SUBTREE_OF: "[{}]", PHRASE: "[{}]"}
    pairs = zip(path, _leaves(path, words), strict=True)
    return " ".join(forms.get(symbol & ~PAYLOAD, "{}").format(text) for symbol, text in pairs)


def treelet_text(path: Sequence[int], words: Sequence[str]) -> str:
    """As in `X1:PP→3 X2:… 举行`, where an arrow gives the place of a node's head."""
    written = _leaves(path, words)
    shape = path[-1] & PAYLOAD
    nodes = [place for place, symbol in enumerate(path[:-1]) if symbol != UNCOVERED]
    for number, place in enumerate(nodes):
        if parent := shape >> PARENT_BITS * number & (1 << PARENT_BITS) - 1:
            written[place] += f"→{nodes[parent - 1] + 1}"
    return " ".join(written)
