"""The models that score a rule by where it stands: while searching, and then in reranking."""

from dataclasses import dataclass

from tiaoxu.kernels import Array, kernel
from tiaoxu.neural import words
from tiaoxu.reordering.classifier import Classifier
from tiaoxu.search.books import (
    LENGTH_IF_RARE,
    LENGTH_IF_SHORT,
    NO_FEATURE,
    SITED_COUNT,
    Book,
    Scoring,
)
from tiaoxu.search.derivations import Derivations
from tiaoxu.search.hypergraph import Hypergraph
from tiaoxu.search.listing import Listing


@kernel
def _count_values(found: Derivations, scoring: Scoring, sign: float) -> None:
    for number in range(len(found.scores)):
        for step in found.steps[found.first_step[number] : found.first_step[number + 1]]:
            for kind in range(SITED_COUNT):
                if scoring.sited_features[kind] != NO_FEATURE:
                    value = sign * step.values[kind]
                    found.features[number, scoring.sited_features[kind]] += value
                    found.scores[number] += scoring.sited_weights[kind] * value


@kernel
def weigh_lengths(options: Book, listing: Listing, register: tuple[float, float]) -> None:
    """Score each clause's translations by their length, in the light of the whole sentence."""
    for entry in range(len(listing.ranked)):
        rule = listing.ranked[entry].rule
        length = options.first_symbol[rule + 1] - options.first_symbol[rule]
        listing.values[entry, LENGTH_IF_RARE] = length * register[0]
        listing.values[entry, LENGTH_IF_SHORT] = length * register[1]


@dataclass(slots=True)
class Site:
    """One clause under a system's models."""

    source: Array
    word_model: words.WordModel | None
    classifier: Classifier | None
    _reading: words.Reading | None = None

    def __post_init__(self) -> None:
        if self.word_model:
            self._reading = words.Reading(self.source, *words.read(self.word_model, self.source))

    def score_rules(self, graph: Hypergraph, books: tuple[Book, ...], listing: Listing) -> None:
        if self.word_model and self._reading:
            words.score_rules(self.word_model, self._reading, graph, books, listing)
        if self.classifier:
            self.classifier.score_rules(self.source, graph, books, listing)

    def rerank(self, found: Derivations, books: tuple[Book, ...], scoring: Scoring) -> Derivations:
        """Score the derivations again, now that their English is known."""
        if not (self.word_model or self.classifier):
            return found
        _count_values(found, scoring, -1.0)
        if self.word_model and self._reading:
            words.score_sequences(self.word_model, self._reading, found)
        if self.classifier:
            self.classifier.rescore(self.source, found, books)
        _count_values(found, scoring, 1.0)
        return found.select((-found.scores).argsort(kind="stable"))
