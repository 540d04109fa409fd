"""What the decoders of dependency trees share. Their items are all the spans of a clause."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, override

import numpy as np

from tiaoxu.decoders.base import Clause
from tiaoxu.decoders.matches import (
    LONGEST_RUN,
    Matches,
    add_default,
    add_match,
    add_variable,
    new_matches,
)
from tiaoxu.decoders.syntactic import ParsingDecoder
from tiaoxu.syntax import trees
from tiaoxu.syntax.forest import NODE
from tiaoxu.syntax.fragments import FRAGMENT, dependency_text
from tiaoxu.syntax.labels import SEQUENCE
from tiaoxu.syntax.parsed import Parsed, extent, parsed
from tiaoxu.syntax.penn import Bracket
from tiaoxu.syntax.trees import Tree
from tiaoxu.util.arrays import Array, Record, wide, with_enough_room
from tiaoxu.util.kernels import inlined, subroutine

_FRAGMENTS_A_WORD = 128  # to make room for at first


class Spans(NamedTuple):
    """A clause's items, and the matches that make them."""

    clause: Parsed
    items: Array
    matches: Matches
    needed: Array  # whether a variable or a default stands for an item
    joined: Array  # whether the rest of its subtree has been joined to it


@subroutine
def new_spans(clause: Parsed, capacity: int) -> Spans:
    """With room for this many matches."""
    size = len(clause.words)
    items: Array = np.zeros(size * size, NODE)
    for number, item in enumerate(items):
        item.start = number % size
        item.end = item.start + number // size + 1
        item.label = SEQUENCE
    flags = np.zeros((2, len(items)), np.bool_)
    return Spans(clause, items, new_matches(capacity), flags[0], flags[1])


@inlined
def _item(spans: Spans, start: int, end: int) -> int:
    return (end - start - 1) * len(spans.clause.words) + start


@inlined
def _join(spans: Spans, start: int, split: int, end: int) -> None:
    """A shorter span is translated by runs."""
    if end - start > LONGEST_RUN:
        tails = _item(spans, start, split), _item(spans, split, end)
        add_default(spans.matches, spans.items, _item(spans, start, end), tails, 0.0)
        spans.needed[tails[0]] = spans.needed[tails[1]] = True


@inlined
def subtree_around(clause: Parsed, start: int, end: int) -> tuple[int, int]:
    """The span of the smallest subtree that holds another span."""
    head = start
    while extent(clause, head)[1] < end or extent(clause, head)[0] > start:
        head = clause.heads[head]
    return extent(clause, head)


@inlined
def _last_subtree(clause: Parsed, start: int, end: int) -> int:
    """Where the largest subtree starts that ends a span and is not all of it."""
    word = end - 1
    split = end - 1
    while (
        word != trees.ROOT
        and word < end
        and extent(clause, word)[1] == end
        and extent(clause, word)[0] > start
    ):
        split = extent(clause, word)[0]
        word = clause.heads[word]
    return split


@inlined
def add_rules(spans: Spans, start: int, end: int, rules: tuple[int, int], cost: float) -> Record:
    """Add a match. The dependents that it leaves outside go before and after it, as they come."""
    item = _item(spans, start, end)
    if not spans.joined[item]:
        first, last = subtree_around(spans.clause, start, end)
        if first < start:
            _join(spans, wide(first), wide(start), wide(end))
        if end < last:
            _join(spans, wide(first), wide(end), wide(last))
        spans.joined[item] = True
    return add_match(spans.matches, item, (start, end), rules, cost)


@inlined
def add_span(spans: Spans, match: Record, start: int, end: int) -> None:
    """Give a match its next tail."""
    add_variable(match, _item(spans, start, end))
    spans.needed[_item(spans, start, end)] = True


@inlined
def join_long_spans(spans: Spans) -> None:
    """Once all matches are added, split each long span that is needed into subtrees."""
    for item in range(len(spans.items) - 1, len(spans.clause.words) - 1, -1):
        if spans.needed[item]:
            start, end = wide(spans.items[item].start), wide(spans.items[item].end)
            _join(spans, start, _last_subtree(spans.clause, start, end), end)


class SubtreeDecoder(ParsingDecoder):
    """Looks up each fragment of the best dependency tree."""

    @abstractmethod
    def cut(self, clause: Parsed, fragments: Array) -> int:
        """One of the functions in `syntax.extraction`."""

    def fragments(self, clause: Clause) -> tuple[Parsed, Array]:
        """A clause's best tree, and its fragments."""
        tags, (heads,), _ = self.trees(clause)
        tree = parsed(clause.source.words, tags, heads)

        def attempt(room: int) -> Array | None:
            found = np.empty(room * len(tags), FRAGMENT)
            count = self.cut(tree, found)
            return found[:count] if count < len(found) else None

        return tree, with_enough_room(attempt, _FRAGMENTS_A_WORD)

    @override
    def fragment_text(self, path: Sequence[int], words: Sequence[str]) -> str:
        return dependency_text(path, words)

    @override
    def brackets(self, path: Sequence[int], cuts: Sequence[int]) -> set[Bracket]:
        return set()

    @override
    def parse(self, clause: Clause, written: Sequence[str], used: set[Bracket]) -> Tree:
        return (clause.tree or self.parser.trees(clause.words)[0][1])._replace(words=written)
