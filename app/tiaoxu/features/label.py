"""Labels and headings have an English of their own: 确定 is "OK", and articles are left out."""

from typing import NamedTuple, override

import numpy as np

from tiaoxu.features.base import ClauseFeature
from tiaoxu.grammar.columns import Column
from tiaoxu.grammar.vocabulary import OUT_OF_VOCABULARY
from tiaoxu.model.bundle import Bundle
from tiaoxu.model.manifest import SystemName
from tiaoxu.search.grammars import Grammar, is_word
from tiaoxu.search.hypergraph import Hypergraph
from tiaoxu.text.boundaries import is_label
from tiaoxu.text.english import ARTICLES
from tiaoxu.util.arrays import Array
from tiaoxu.util.kernels import inlined, kernel

_NAMES = ("label_rules", "label_whole", "label_articles", "label_words")
_RULES = _NAMES.index("label_rules")
_WHOLE = _NAMES.index("label_whole")
_ARTICLES = _NAMES.index("label_articles")
_WORDS = _NAMES.index("label_words")


class _Lookups(NamedTuple):
    in_labels: int  # these two are places among the system's features
    as_label: int
    articles: Array


@inlined
def _score_rule(lookups: _Lookups, grammar: Grammar, rule: int, whole: bool, values: Array) -> None:
    for column in range(len(grammar.columns)):
        if grammar.columns[column] == lookups.in_labels:
            values[_RULES] = grammar.features[rule, column]
        elif grammar.columns[column] == lookups.as_label and whole:
            values[_WHOLE] = grammar.features[rule, column]
    for symbol in grammar.symbols[grammar.first_symbol[rule] : grammar.first_symbol[rule + 1]]:
        values[_WORDS] += is_word(symbol)
        for article in lookups.articles:
            values[_ARTICLES] += is_word(symbol) and symbol == article


@kernel
def _score_edges(
    lookups: _Lookups,
    length: int,
    graph: Hypergraph,
    grammars: tuple[Grammar, ...],
    entries: Array,
    values: Array,
) -> None:
    for node in graph.nodes[: graph.size[0].nodes]:
        whole = node.end - node.start == length
        for edge in graph.edges[node.first_edge : node.end_edge]:
            grammar = grammars[edge.grammar]
            for entry in range(edge.first_rule, edge.end_rule if grammar.per_edge else 0):
                _score_rule(lookups, grammar, entries[entry].rule, whole, values[:, entry])


class Label(ClauseFeature[int]):
    """In a clause that is a label: how its rules fare in labels, its articles and its words."""

    names = _NAMES
    starting_weights = frozendict(
        label_rules=0.08, label_whole=0.15, label_articles=-0.2, label_words=0.0
    )

    def __init__(self, bundle: Bundle, system: SystemName) -> None:
        super().__init__(bundle, system)
        features = list(bundle.manifest.weights(system))
        articles = [bundle.target.ids.get(word, OUT_OF_VOCABULARY) for word in ARTICLES]
        self._lookups = _Lookups(
            features.index(Column.IN_LABELS), features.index(Column.AS_LABEL), np.array(articles)
        )

    @override
    def read(self, source: Array) -> int:
        """The label's length, or zero if the clause is not one."""
        last = self.bundle.source.words[source[-1]] if source[-1] >= 0 else ""
        return len(source) if is_label(len(source), last) else 0

    @override
    def score_edges(
        self,
        reading: int,
        graph: Hypergraph,
        grammars: tuple[Grammar, ...],
        entries: Array,
        values: Array,
    ) -> None:
        if reading:
            _score_edges(self._lookups, reading, graph, grammars, entries, values)
