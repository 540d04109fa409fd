"""Rules over a dependency tree: a head with all its dependents (Xie, Mi and Liu 2011), or a
treelet with gaps (Xiong, Liu and Lin 2007). An item is any run of neighbouring subtrees."""

import numpy as np

from tiaoxu.decoders.matches import (
    Matches,
    add_default,
    add_match,
    add_variable,
    new_matches,
    overflowed,
)
from tiaoxu.grammar.table import NO_NODE, ROOT, Trie, word_child
from tiaoxu.kernels import Array, Record, allocating, inlined, kernel, wide
from tiaoxu.syntax import trees
from tiaoxu.syntax.cutting import Parsed, cut, extent, parsed
from tiaoxu.syntax.forest import NODE
from tiaoxu.syntax.fragments import FRAGMENT, is_variable


@inlined
def _item(clause: Parsed, start: int, end: int) -> int:
    return (end - start - 1) * len(clause.words) + start


@inlined
def _rules_of(trie: Trie, fragment: Record) -> tuple[int, int]:
    state = ROOT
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
    word, split = end - 1, end - 1
    while (
        word != trees.ROOT
        and word < end
        and extent(clause, word)[1] == end
        and extent(clause, word)[0] > start
    ):
        split, word = extent(clause, word)[0], clause.heads[word]
    return split


@kernel
def _match(
    matches: Matches, trie: Trie, clause: Parsed, fragments: Array, items: Array, flags: Array
) -> None:
    needed, attached = flags[0], flags[1]
    for fragment in fragments:
        rules, cuts = _rules_of(trie, fragment), fragment.cuts
        if rules[0] == rules[1]:
            continue
        start, end = wide(cuts[0]), wide(cuts[fragment.leaves])
        item, (first, last) = _item(clause, start, end), _subtree_around(clause, start, end)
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
def match(trie: Trie, kind: int, words: Array, tags: Array, heads: Array) -> tuple[Array, Array]:
    clause, items = parsed(words, tags, heads), np.zeros(len(words) ** 2, NODE)
    for number in range(len(items)):
        item = items[number]
        item.start = number % len(words)
        item.end = item.start + number // len(words) + 1
    fragments = cut(kind, clause, np.empty(64 * len(words), FRAGMENT))
    matches = new_matches(32 * len(words))
    while True:
        _match(matches, trie, clause, fragments, items, np.zeros((2, len(items)), np.bool_))
        if not overflowed(matches):
            return items, matches.found[: matches.size[0]]
        matches = new_matches(matches.size[0])
