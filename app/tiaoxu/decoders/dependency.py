"""Rules over a dependency tree: a head with its dependents (Xie, Mi and Liu 2011).

An item is any run of neighbouring subtrees.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import override

import numpy as np

from tiaoxu.decoders.base import Builder, Clause
from tiaoxu.decoders.matches import (
    Matches,
    add_default,
    add_match,
    add_variable,
    new_matches,
    overflowed,
)
from tiaoxu.decoders.syntactic import ParsingDecoder
from tiaoxu.grammar.table import NO_NODE, TRIE_ROOT, Trie, word_child
from tiaoxu.syntax import trees
from tiaoxu.syntax.forest import NODE
from tiaoxu.syntax.fragment_extraction import (
    DEPENDENCIES,
    Parsed,
    extent,
    extract_fragments,
    parsed,
)
from tiaoxu.syntax.fragments import FRAGMENT, dependency_text, is_variable
from tiaoxu.syntax.penn import Bracket
from tiaoxu.syntax.trees import Tree
from tiaoxu.util.arrays import Array, Record, wide, with_enough_room
from tiaoxu.util.kernels import allocating, inlined, kernel

_MATCHES_A_WORD = 32  # to make room for at first


@inlined
def _item(clause: Parsed, start: int, end: int) -> int:
    return (end - start - 1) * len(clause.words) + start


@inlined
def _rules_of(trie: Trie, fragment: Record) -> tuple[int, int]:
    state = TRIE_ROOT
    for symbol in fragment.path[: fragment.size]:
        state = word_child(trie, state, symbol)
        if state == NO_NODE:
            return 0, 0
    return int(trie.first_rule[state]), int(trie.first_rule[state + 1])


@inlined
def _join(
    matches: Matches, clause: Parsed, items: Array, needed: Array, cuts: tuple[int, int, int]
) -> None:
    start, split, end = cuts
    tails = _item(clause, start, split), _item(clause, split, end)
    add_default(matches, items, _item(clause, start, end), tails, 0.0)
    needed[tails[0]] = needed[tails[1]] = True


@inlined
def _subtree_around(clause: Parsed, start: int, end: int) -> tuple[int, int]:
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


@kernel
def _match_fragments(
    matches: Matches, trie: Trie, clause: Parsed, fragments: Array, items: Array, flags: Array
) -> None:
    needed = flags[0]
    attached = flags[1]
    for fragment in fragments:
        rules = _rules_of(trie, fragment)
        cuts = fragment.cuts
        if rules[0] == rules[1]:
            continue
        start, end = wide(cuts[0]), wide(cuts[fragment.leaves])
        item = _item(clause, start, end)
        first, last = _subtree_around(clause, start, end)
        match = add_match(matches, item, (start, end), rules, 1.0 * (first < start or end < last))
        for leaf in range(fragment.leaves):
            if is_variable(fragment.path[leaf]):
                add_variable(match, _item(clause, cuts[leaf], cuts[leaf + 1]))
                needed[match.tails[match.arity - 1]] = True
        # The dependents that the rule leaves outside go before and after it, as they come.
        if first < start and not attached[item]:
            _join(matches, clause, items, needed, (wide(first), start, end))
        if end < last and not attached[item]:
            _join(matches, clause, items, needed, (wide(first), end, wide(last)))
        attached[item] = True
    for item in range(len(items) - 1, len(clause.words) - 1, -1):
        if needed[item]:
            start, end = wide(items[item].start), wide(items[item].end)
            _join(matches, clause, items, needed, (start, _last_subtree(clause, start, end), end))


@allocating
def match(
    trie: Trie, kind: int, words: Array, tags: Array, heads: Array, room: int
) -> tuple[Array, Array] | None:
    """A tree's items and the rules that match them; `None` if that is over `room` a word."""
    clause = parsed(words, tags, heads)
    items = np.zeros(len(words) ** 2, NODE)
    for number in range(len(items)):
        item = items[number]
        item.start = number % len(words)
        item.end = item.start + number // len(words) + 1
    fragments = extract_fragments(kind, clause, np.empty(64 * len(words), FRAGMENT))
    matches = new_matches(room * len(words))
    _match_fragments(matches, trie, clause, fragments, items, np.zeros((2, len(items)), np.bool_))
    return None if overflowed(matches) else (items, matches.found[: matches.size[0]])


class DependencyToString(ParsingDecoder):
    """Looks up each fragment of the best tree."""

    fragment_kind = DEPENDENCIES

    @override
    def builders(self, clause: Clause) -> Iterator[Builder]:
        tags, (heads,), _ = self.trees(clause)
        words = clause.source.words
        attempt = partial(match, self.rules.trie, self.fragment_kind, words, tags, heads)
        yield self.builder(clause, *with_enough_room(attempt, _MATCHES_A_WORD))

    @override
    def fragment_text(self, path: Sequence[int], words: Sequence[str]) -> str:
        return dependency_text(path, words)

    @override
    def brackets(self, path: Sequence[int], cuts: Sequence[int]) -> set[Bracket]:
        return set()

    @override
    def parse(self, clause: Clause, written: Sequence[str], used: set[Bracket]) -> Tree:
        return (clause.tree or self.parser.trees(clause.words)[0][1])._replace(words=written)
