"""The source sides of syntactic rules, as paths in a rule table's trie.

A path is the fragment's leaves from left to right, and for a tree or treelet then its shape. A
symbol is a kind in its high bits, and a word, tag, category or shape in its low ones.
"""

from collections.abc import Sequence

import numpy as np

from tiaoxu.syntax.labels import LABELS, SEQUENCE, TAGS
from tiaoxu.util.arrays import Array, Record
from tiaoxu.util.kernels import inlined

_KIND = 24
# The first two are words. Then come variables: for a subtree with a given head word, a leaf with
# a tag, a head with a tag, a phrase with a category, and whatever a short treelet leaves uncovered.
WORD, HEAD_WORD, SUBTREE_OF, LEAF, HEAD, PHRASE, UNCOVERED, SHAPE = (n << _KIND for n in range(8))
PAYLOAD = (1 << _KIND) - 1
_CATEGORIES = [*LABELS, *TAGS]
TAGGED_PHRASE = PHRASE + len(LABELS)  # its category is its head's tag, and no label
MOST_LEAVES = 7
LONGEST_PATH = MOST_LEAVES + 2
TREE_VARIABLES = 3
GAP = ~MOST_LEAVES  # in a treelet's target side: where dependents that it leaves out may go
# A tree's shape is its merges in post-order, three to a symbol. A merge is a label plus one, and
# the place of the left child among the nodes that are left. The places' third bits come last.
MERGES_A_SYMBOL = 3
_LABEL_BITS = 5
_MERGE_BITS = 7
_THIRD_BITS = MERGES_A_SYMBOL * _MERGE_BITS
NO_MERGE = -1
# A treelet's shape has, for each node, its parent's number plus one, or 0 for the root.
PARENT_BITS = 3
SHORT_PARENT_BITS = 2

# A source side in one place. Only a treelet's leaves may have other words between them, and may
# fall short of its `start` and `end`.
FRAGMENT = np.dtype(
    [
        ("path", "i4", LONGEST_PATH),
        ("starts", "i4", MOST_LEAVES),
        ("ends", "i4", MOST_LEAVES),
        ("start", "i4"),
        ("end", "i4"),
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
    fragment.leaves = fragment.size = 0
    fragment.start = fragment.end = start
    return fragment


@inlined
def add_leaf(fragment: Record, symbol: int, end: int) -> None:
    """Add a symbol that covers the words from the fragment's end up to `end`."""
    fragment.path[fragment.leaves] = symbol
    fragment.starts[fragment.leaves] = fragment.end
    fragment.ends[fragment.leaves] = fragment.end = end
    fragment.leaves = fragment.size = fragment.leaves + 1


@inlined
def add_shape(fragment: Record, shape: int) -> None:
    """Add a symbol after a fragment's leaves."""
    fragment.path[fragment.size] = SHAPE + shape
    fragment.size += 1


@inlined
def add_merge(fragment: Record, number: int, label: int, place: int) -> None:
    """Add the next of a tree's merges, which are numbered from 0."""
    slot = number % MERGES_A_SYMBOL
    if not slot:
        add_shape(fragment, 0)
    low = label + 1 | (place & 3) << _LABEL_BITS
    fragment.path[fragment.size - 1] |= low << _MERGE_BITS * slot | place >> 2 << _THIRD_BITS + slot


@inlined
def merge_in(symbol: int, slot: int) -> tuple[int, int]:
    """The label and place of one of a symbol's merges. After its last, the label is `NO_MERGE`."""
    low = symbol >> _MERGE_BITS * slot & (1 << _MERGE_BITS) - 1
    third = symbol >> _THIRD_BITS + slot & 1
    return (low & (1 << _LABEL_BITS) - 1) - 1, low >> _LABEL_BITS | third << 2


@inlined
def root_label(symbol: int) -> int:
    """The label of the last merge in a symbol."""
    slot = MERGES_A_SYMBOL - 1
    while slot and merge_in(symbol, slot)[0] == NO_MERGE:
        slot -= 1
    return merge_in(symbol, slot)[0]


def leaves_of(path: Sequence[int]) -> list[int]:
    """A path without its shape."""
    return [symbol for symbol in path if symbol < SHAPE]


def merges(path: Sequence[int]) -> list[tuple[int, int, int]]:
    """A tree fragment's inner nodes: the first leaf of each, the leaf after its last, its label."""
    leaves = len(leaves_of(path))
    cuts = list(range(leaves + 1))
    found = []
    for number in range(leaves - 1):
        symbol, slot = divmod(number, MERGES_A_SYMBOL)
        label, place = merge_in.py_func(path[leaves + symbol], slot)  # type: ignore[attr-defined]
        found.append((cuts[place], cuts[place + 2], label))
        del cuts[place + 1]
    return found


def _written(path: Sequence[int], words: Sequence[str]) -> list[str]:
    names = {LEAF: TAGS, HEAD: TAGS, PHRASE: _CATEGORIES, UNCOVERED: ["…"]}
    written = []
    variables = 0
    for symbol in leaves_of(path):
        kind = symbol & ~PAYLOAD
        name = names.get(kind, words)[symbol & PAYLOAD]
        variables += kind >= SUBTREE_OF
        written.append(f"X{variables}:{name}" if kind >= SUBTREE_OF else name)
    return written


def tree_text(path: Sequence[int], words: Sequence[str]) -> str:
    """As in `NP(DNP(X1:NP 的) X2:NP)`; a sequence of trees has no root."""
    written = _written(path, words)
    for first, end, label in merges(path):
        if label != SEQUENCE:
            written[first] = f"{LABELS[label]}({written[first]}"
            written[end - 1] += ")"
    return " ".join(written)


def dependency_text(path: Sequence[int], words: Sequence[str]) -> str:
    """As in `[X1:P] 举行 (X2:NN)`: a leaf is in round brackets, and a subtree in square ones."""
    forms = {WORD: "({})", LEAF: "({})", SUBTREE_OF: "[{}]", PHRASE: "[{}]"}
    pairs = zip(path, _written(path, words), strict=True)
    return " ".join(forms.get(symbol & ~PAYLOAD, "{}").format(text) for symbol, text in pairs)


def treelet_text(path: Sequence[int], words: Sequence[str], bits: int = PARENT_BITS) -> str:
    """As in `X1:PP→2 举行`, where an arrow gives the place of a node's head."""
    written = _written(path, words)
    nodes = [place for place, symbol in enumerate(path[:-1]) if symbol != UNCOVERED]
    for number, place in enumerate(nodes):
        if parent := path[-1] >> bits * number & (1 << bits) - 1:
            written[place] += f"→{nodes[parent - 1] + 1}"
    return " ".join(written)
