"""How long the English should be, judged by a clause and by the whole sentence.

Text that was written in Chinese, not translated into it, has rarer words and needs more English
for each.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, override

from tiaoxu.features.base import ClauseFeature, SentenceFeature
from tiaoxu.grammar.vocabulary import Vocabulary
from tiaoxu.search.grammars import Grammar, is_word
from tiaoxu.search.hypergraph import Hypergraph
from tiaoxu.text.tokens import Token
from tiaoxu.util.arrays import Array
from tiaoxu.util.kernels import kernel

_RAREST = 60_000  # the rank of any rarer or unknown word
_USUAL_RARITY = 5.4
_PRIOR_WORDS = 5  # of usual rarity, so that a short sentence is not judged by one word


class Style(NamedTuple):
    """How rare a sentence's words are, and how short it is."""

    rarity: float
    shortness: float


def _style(ranks: Sequence[int]) -> Style:
    """A word's number is its rank by frequency. One that has none is among the rarest."""
    total = sum([math.log(rank + 1 if 0 <= rank < _RAREST else _RAREST + 1) for rank in ranks])
    size = len(ranks) + _PRIOR_WORDS
    rarity = (total + _PRIOR_WORDS * _USUAL_RARITY) / size - _USUAL_RARITY
    return Style(round(max(rarity, 0.0), 2), round(_PRIOR_WORDS / size, 2))


def style_of(tokens: Sequence[Token], vocabulary: Vocabulary) -> Style:
    """That of a sentence, or of a part of one."""
    return _style([vocabulary.ids.get(each.word, _RAREST) for each in tokens])


@kernel
def _weigh_lengths(
    factors: tuple[float, ...],
    graph: Hypergraph,
    grammars: tuple[Grammar, ...],
    entries: Array,
    values: Array,
) -> None:
    """Set each row of `values` to the rules' numbers of words, times its factor."""
    for edge in graph.edges[: graph.size[0].edges]:
        grammar = grammars[edge.grammar]
        if not grammar.per_edge:
            continue
        for entry in range(edge.first_rule, edge.end_rule):
            rule = entries[entry].rule
            length = 0
            for position in range(grammar.first_symbol[rule], grammar.first_symbol[rule + 1]):
                length += is_word(grammar.symbols[position])
            for row in range(len(values)):
                values[row, entry] = length * factors[row]


class _ByStyle:
    """Scores rules by their length, for a feature that reads a `Style`."""

    def score_edges(
        self,
        reading: Style,
        graph: Hypergraph,
        grammars: tuple[Grammar, ...],
        entries: Array,
        values: Array,
    ) -> None:
        _weigh_lengths(tuple(reading), graph, grammars, entries, values)


class Length(_ByStyle, SentenceFeature[Style]):
    """The number of English words, times each side of the sentence's `Style`."""

    names = ("length_if_rare", "length_if_short")
    starting_weights = frozendict(length_if_rare=0.2, length_if_short=-0.08)

    @override
    def read(self, source: Sequence[Token]) -> Style:
        return style_of(source, self.bundle.source)


class ClauseLength(_ByStyle, ClauseFeature[Style]):
    """The same by a clause's own `Style`. That is a rougher guide, but it steers the search, where
    a sentence's can only choose among what the search found."""

    names = ("words_if_rare", "words_if_short")
    starting_weights = frozendict(words_if_rare=0.22, words_if_short=0.0)

    @override
    def read(self, source: Array) -> Style:
        return _style(source.tolist())
