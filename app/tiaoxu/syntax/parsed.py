"""A parsed clause as kernels take it, and what they ask about its subtrees."""

from typing import NamedTuple

from tiaoxu.syntax.forest import Projection, project
from tiaoxu.syntax.labels import CP, LCP, PP, STOP
from tiaoxu.util.arrays import Array
from tiaoxu.util.kernels import allocating, inlined


class Parsed(NamedTuple):
    """A clause with its dependency tree and that tree's constituents."""

    words: Array  # one that no rule can hold is not positive
    tags: Array
    heads: Array
    projection: Projection
    limit: int  # the closing marks start here, and are no dependents


@allocating
def parsed(words: Array, tags: Array, heads: Array) -> Parsed:
    """Project a tree, and find where its closing marks start."""
    limit = len(words)
    for place in range(len(words) - 1, max(len(words) - 3, 0), -1):
        limit = place if tags[place] == STOP else limit
    return Parsed(words, tags, heads, project(tags, heads), limit)


@inlined
def extent(clause: Parsed, word: int) -> tuple[int, int]:
    """The span of a word's subtree, without the closing marks."""
    node = clause.projection.forest.nodes[clause.projection.subtrees[word]]
    return node.start, min(node.end, clause.limit)


@inlined
def label_of(clause: Parsed, word: int) -> int:
    """The label of a word's subtree."""
    return int(clause.projection.forest.nodes[clause.projection.subtrees[word]].label)


@inlined
def naming_word(clause: Parsed, head: int) -> int:
    """A subtree is known by its head, or by its marker, which other treebanks make the head."""
    label = label_of(clause, head)
    start, end = extent(clause, head)
    return start if label == PP else end - 1 if LCP <= label <= CP else head


@inlined
def find_family(clause: Parsed, head: int, found: Array) -> tuple[int, int]:
    """Note the head and its dependents in order; return their number and the head's place."""
    start, end = extent(clause, head)
    count = middle = 0
    for word in range(start, end):
        middle = count if word == head else middle
        if word == head or clause.heads[word] == head:
            found[count] = word
            count += 1
    return count, middle


@inlined
def head_of(clause: Parsed, start: int, end: int) -> int:
    """The highest word in the span of one word or one subtree."""
    word = start
    while start <= clause.heads[word] < end:
        word = clause.heads[word]
    return word


@inlined
def member_span(clause: Parsed, head: int, word: int) -> tuple[int, int]:
    """A head stands for itself, and a dependent for its subtree."""
    start, end = extent(clause, word)
    return (word, word + 1) if word == head else (int(start), int(end))
