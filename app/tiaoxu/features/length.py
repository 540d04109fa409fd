"""How long the English should be, judged by the whole sentence.

Text that was written in Chinese, not translated into it, has rarer words and needs more English
for each.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, override

from tiaoxu.features.base import SentenceFeature
from tiaoxu.search.grammars import Grammar
from tiaoxu.search.hypergraph import Hypergraph
from tiaoxu.text.tokens import Token
from tiaoxu.util.arrays import Array
from tiaoxu.util.kernels import kernel

_NAMES = ("length_if_rare", "length_if_short")
_IF_RARE = _NAMES.index("length_if_rare")
_IF_SHORT = _NAMES.index("length_if_short")
_RAREST = 60_000  # the rank of any rarer or unknown word
_USUAL_RARITY = 5.4
_PRIOR_WORDS = 5  # of usual rarity, so that a short sentence is not judged by one word


class Style(NamedTuple):
    """How rare a sentence's words are, and how short it is."""

    rarity: float
    shortness: float


@kernel
def _weigh_lengths(
    style: Style, graph: Hypergraph, grammars: tuple[Grammar, ...], entries: Array, values: Array
) -> None:
    for edge in graph.edges[: graph.size[0].edges]:
        grammar = grammars[edge.grammar]
        if not grammar.per_edge:
            continue
        for entry in range(edge.first_rule, edge.end_rule):
            rule = entries[entry].rule
            length = grammar.first_symbol[rule + 1] - grammar.first_symbol[rule]
            values[_IF_RARE, entry] = length * style.rarity
            values[_IF_SHORT, entry] = length * style.shortness


class Length(SentenceFeature[Style]):
    """The number of English words, times each side of the sentence's `Style`."""

    names = _NAMES
    starting_weights = frozendict(length_if_rare=0.45, length_if_short=-0.08)

    @override
    def read(self, source: Sequence[Token]) -> Style:
        ranks = self.bundle.source.ids  # a word's number is its rank by frequency
        total = sum([math.log(min(ranks.get(each.word, _RAREST), _RAREST) + 1) for each in source])
        size = len(source) + _PRIOR_WORDS
        rarity = (total + _PRIOR_WORDS * _USUAL_RARITY) / size - _USUAL_RARITY
        return Style(round(max(rarity, 0.0), 2), round(_PRIOR_WORDS / size, 2))

    @override
    def score_edges(
        self,
        reading: Style,
        graph: Hypergraph,
        grammars: tuple[Grammar, ...],
        entries: Array,
        values: Array,
    ) -> None:
        _weigh_lengths(reading, graph, grammars, entries, values)
