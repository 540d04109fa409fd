"""A system's features together, and their use in one search."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tiaoxu.features.base import ClauseFeature, Decision, Feature, SentenceFeature
from tiaoxu.features.registry import features_used
from tiaoxu.model.bundle import Bundle
from tiaoxu.model.manifest import SystemName, Weights
from tiaoxu.search.accounting import count_context
from tiaoxu.search.derivations import Derivations
from tiaoxu.search.end_words import NO_END_WORDS, EndWordModel
from tiaoxu.search.grammars import Grammar, Scoring
from tiaoxu.search.hypergraph import Hypergraph
from tiaoxu.search.rule_lists import RuleLists
from tiaoxu.text.tokens import Token
from tiaoxu.util.arrays import Array


class _Bound(NamedTuple):
    feature: Feature[Any, Any]
    rows: slice  # its own among all values
    reading: object


class Context(NamedTuple):
    """The features that apply to one search, each with what it has read."""

    bound: Sequence[_Bound]

    def score_edges(
        self, graph: Hypergraph, grammars: tuple[Grammar, ...], lists: RuleLists
    ) -> None:
        """Fill in the lists' values."""
        for feature, rows, reading in self.bound:
            feature.score_edges(reading, graph, grammars, lists.ranked, lists.values[rows])

    def end_words(self, graph: Hypergraph, grammars: tuple[Grammar, ...]) -> EndWordModel:
        """That of the first feature to have one."""
        for feature, rows, reading in self.bound:
            if model := feature.end_words(reading, graph, grammars):
                return model._replace(row=rows.start + model.row)
        return NO_END_WORDS

    def rerank(
        self, found: Derivations, grammars: tuple[Grammar, ...], scoring: Scoring
    ) -> Derivations:
        """Score the derivations again, now that their English is known."""
        reranking = [each for each in self.bound if each.feature.reranks]
        if not reranking:
            return found
        count_context(found, scoring, -1.0)
        for feature, rows, reading in reranking:
            feature.rescore(reading, found, grammars, found.values[rows])
        count_context(found, scoring, 1.0)
        return found.select((-found.scores).argsort(kind="stable"))


class FeatureSet:
    """The context-dependent features of one system."""

    def __init__(
        self, bundle: Bundle, system: SystemName, weights: Weights, edge_feature: str
    ) -> None:
        self.names = [edge_feature]  # of the rows of values; decoders set the first
        self.in_clauses: list[tuple[ClauseFeature[Any], slice]] = []
        self.in_sentences: list[tuple[SentenceFeature[Any], slice]] = []
        self.reranks = False
        self.usual_scores = np.zeros(3)  # of them all, by a rule's number of variables
        for kind in features_used(system, weights):
            feature = kind(bundle, system)
            rows = slice(len(self.names), len(self.names) + len(feature.names))
            self.names += feature.names
            self.reranks |= feature.reranks
            for name, values in feature.usual_values.items():
                self.usual_scores += weights.get(name, 0.0) * np.array(values)
            if isinstance(feature, ClauseFeature):
                self.in_clauses.append((feature, rows))
            else:
                assert isinstance(feature, SentenceFeature)
                self.in_sentences.append((feature, rows))

    def read_sentence(self, tokens: Sequence[Token]) -> tuple[object, ...]:
        """The readings that `for_join` takes."""
        return tuple([feature.read(tokens) for feature, _ in self.in_sentences])

    def for_join(self, readings: tuple[object, ...]) -> Context:
        """For joining a sentence's clauses. A join inside a pair of tags has no readings."""
        pairs = zip(self.in_sentences, readings, strict=False)
        return Context([_Bound(feature, rows, reading) for (feature, rows), reading in pairs])

    def for_clause(self, words: Array) -> Context:
        """For searching a clause."""
        return Context([_Bound(each, rows, each.read(words)) for each, rows in self.in_clauses])

    def decisions(
        self, words: Array, found: Derivations, grammars: tuple[Grammar, ...]
    ) -> dict[int, Decision]:
        """The reorderings that any feature judged in a clause's derivations, by step."""
        decisions: dict[int, Decision] = {}
        for feature, _ in self.in_clauses:
            decisions |= feature.decisions(words, found, grammars)
        return decisions
