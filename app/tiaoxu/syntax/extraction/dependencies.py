"""A head with its dependents, each kind of node as words or generalised (Xie, Mi and Liu 2011)."""

import numpy as np

from tiaoxu.syntax.fragments import (
    HEAD,
    HEAD_WORD,
    LEAF,
    MOST_LEAVES,
    PHRASE,
    SUBTREE_OF,
    TAGGED_PHRASE,
    WORD,
    add_leaf,
    next_fragment,
)
from tiaoxu.syntax.parsed import Parsed, extent, find_family, label_of, member_span, naming_word
from tiaoxu.util.arrays import Array
from tiaoxu.util.kernels import allocating, inlined, kernel

_THE_HEAD, _SUBTREES, _LEAVES = 1, 2, 4  # a bit for each kind of node


@inlined
def _kind(clause: Parsed, head: int, word: int) -> int:
    start, end = extent(clause, word)
    return _THE_HEAD if word == head else _SUBTREES if end - start > 1 else _LEAVES


@kernel
def _add_generalisations(
    clause: Parsed, fragments: Array, count: int, family: Array, head: int, labelled: bool
) -> int:
    """Eight, if the family has all three kinds of node. A subtree is generalised to its part of
    speech, or if `labelled` to its phrase label."""
    present = 0
    for word in family:
        present |= _kind(clause, head, word)
    first, _ = member_span(clause, head, family[0])
    for general in range(8 if 1 < len(family) <= MOST_LEAVES else 0):
        # The phrase table has the rules with no variable.
        if general & ~present or not (general or present & _SUBTREES):
            continue
        fragment = next_fragment(fragments, count, first)
        known = True
        for word in family:
            kind = _kind(clause, head, word)
            named = naming_word(clause, word) if kind == _SUBTREES else word
            if not general & kind:
                symbol = HEAD_WORD if word == head else SUBTREE_OF if kind == _SUBTREES else WORD
                symbol += clause.words[named]
                known &= clause.words[named] > 0
            elif kind != _SUBTREES:
                symbol = (HEAD if word == head else LEAF) + clause.tags[word]
            elif labelled:
                symbol = PHRASE + label_of(clause, word)
            else:
                symbol = TAGGED_PHRASE + clause.tags[named]
            add_leaf(fragment, symbol, member_span(clause, head, word)[1])
        count += known
    return count


@allocating
def cut_families(clause: Parsed, fragments: Array) -> int:
    """As published: each head with all its dependents."""
    family = np.empty(len(clause.words), np.int64)
    count = 0
    for head in range(clause.limit):
        size, _ = find_family(clause, head, family)
        count = _add_generalisations(clause, fragments, count, family[:size], head, False)
    return count


@allocating
def cut_partial_families(clause: Parsed, fragments: Array, labelled: bool) -> int:
    """Each head with each run of its nearest dependents, which may be all of them."""
    family = np.empty(len(clause.words), np.int64)
    count = 0
    for head in range(clause.limit):
        size, middle = find_family(clause, head, family)
        for first in range(max(middle + 1 - MOST_LEAVES, 0), middle + 1):
            for end in range(middle + 1, min(first + MOST_LEAVES, size) + 1):
                run = family[first:end]
                count = _add_generalisations(clause, fragments, count, run, head, labelled)
    return count
