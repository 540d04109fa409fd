"""Rules over a dependency tree: a head with its dependents (Xie, Mi and Liu 2011)."""

from collections.abc import Iterator
from functools import partial
from typing import override

from tiaoxu.decoders.attaching import AttachingDecoder
from tiaoxu.decoders.base import Builder, Clause
from tiaoxu.decoders.glue import rules_with
from tiaoxu.decoders.matches import overflowed
from tiaoxu.decoders.subtrees import (
    SubtreeDecoder,
    add_rules,
    add_span,
    join_long_spans,
    new_spans,
    subtree_around,
)
from tiaoxu.grammar.table import Trie
from tiaoxu.syntax.extraction.dependencies import cut_families, cut_partial_families
from tiaoxu.syntax.fragments import is_variable
from tiaoxu.syntax.parsed import Parsed
from tiaoxu.util.arrays import Array, with_enough_room
from tiaoxu.util.kernels import allocating

_MATCHES_A_WORD = 32  # to make room for at first


@allocating
def match(trie: Trie, clause: Parsed, fragments: Array, room: int) -> tuple[Array, Array] | None:
    """A tree's items and the rules that match them; `None` if that is over `room` a word."""
    spans = new_spans(clause, room * len(clause.words))
    for fragment in fragments:
        rules = rules_with(trie, fragment.path[: fragment.size])
        if rules[0] == rules[1]:
            continue
        first, last = subtree_around(clause, fragment.start, fragment.end)
        is_partial = first < fragment.start or fragment.end < last
        found = add_rules(spans, fragment.start, fragment.end, rules, 1.0 * is_partial)
        for leaf in range(fragment.leaves):
            if is_variable(fragment.path[leaf]):
                add_span(spans, found, fragment.starts[leaf], fragment.ends[leaf])
    join_long_spans(spans)
    matches = spans.matches
    return None if overflowed(matches) else (spans.items, matches.found[: matches.size[0]])


class DependencyToString(SubtreeDecoder):
    """As published: a rule has all of its head's dependents."""

    @override
    def cut(self, clause: Parsed, fragments: Array) -> int:
        return cut_families(clause, fragments)

    @override
    def builders(self, clause: Clause) -> Iterator[Builder]:
        attempt = partial(match, self.rules.trie, *self.fragments(clause))
        yield self.builder(clause, *with_enough_room(attempt, _MATCHES_A_WORD))


class AttachedDependencies(AttachingDecoder):
    """A rule may have only the nearest dependents; the others are attached as a treelet's are."""

    @override
    def cut(self, clause: Parsed, fragments: Array) -> int:
        return cut_partial_families(clause, fragments, False)


class LabelledDependencies(DependencyToString):
    """A rule may have only the nearest dependents, and the others stay in order. It knows a subtree
    by its phrase label. Models of formats 2 to 5 have these."""

    @override
    def cut(self, clause: Parsed, fragments: Array) -> int:
        return cut_partial_families(clause, fragments, True)
