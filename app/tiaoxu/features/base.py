"""What a feature must do. A new one subclasses `ClauseFeature` or `SentenceFeature`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple

from tiaoxu.model.bundle import Bundle
from tiaoxu.model.manifest import SystemName, Weights
from tiaoxu.search.derivations import Derivations
from tiaoxu.search.end_words import EndWordModel
from tiaoxu.search.grammars import Grammar
from tiaoxu.search.hypergraph import Hypergraph
from tiaoxu.text.tokens import Token
from tiaoxu.util.arrays import Array


class Decision(NamedTuple):
    """How a model divides its probability among the target patterns that a rule could have."""

    model: str
    source_pattern: str
    chosen: str
    probabilities: dict[str, float]


class Feature[Source, Reading](ABC):
    """One or more values that score a rule by where it is applied. Safe to share between threads.

    It first `read`s its source, and gets that reading back in each later call. There, `values` has
    a row for each of its `names`; the search weighs, sums and explains them.
    """

    names: ClassVar[tuple[str, ...]]
    starting_weights: ClassVar[Weights] = frozendict()  # that every newly trained system gets
    # What a value tends to be for a rule with no, one and two variables. The first pruning needs it
    # before any is scored, or it would favour rules that the feature then makes to pay.
    usual_values: ClassVar[Mapping[str, tuple[float, float, float]]] = frozendict()
    reranks: ClassVar[bool] = False  # whether it has a `rescore`
    # What makes its files, as "module:function": a name, since serving must not import training.
    trainer: ClassVar[str | None] = None

    def __init__(self, bundle: Bundle, system: SystemName) -> None:
        self.bundle = bundle
        self.system = system

    @classmethod
    def is_used(cls, system: SystemName, weights: Weights) -> bool:
        """Whether a system has this feature."""
        return any(name in weights for name in cls.names)

    @classmethod
    def files(cls, system: SystemName) -> Sequence[str]:
        """Those of the model's files that it loads."""
        return ()

    @abstractmethod
    def read(self, source: Source) -> Reading:
        """All that it needs to know of the source."""

    @abstractmethod
    def score_edges(
        self,
        reading: Reading,
        graph: Hypergraph,
        grammars: tuple[Grammar, ...],
        entries: Array,
        values: Array,
    ) -> None:
        """Before the search, set `values[:, n]` for the rule `entries[n]`. Each edge of a
        `per_edge` grammar has the entries from its `first_rule` to its `end_rule`."""

    def end_words(
        self, reading: Reading, graph: Hypergraph, grammars: tuple[Grammar, ...]
    ) -> EndWordModel | None:
        """A model with which the search can correct one of its values, if it has one."""
        return None

    def rescore(  # noqa: B027
        self, reading: Reading, found: Derivations, grammars: tuple[Grammar, ...], values: Array
    ) -> None:
        """After the search, when the English is known, change `values[:, n]` for step n."""


class ClauseFeature[Reading](Feature[Array, Reading]):
    """Reads the word numbers of one clause, and scores the rules inside it."""

    def decisions(
        self, words: Array, found: Derivations, grammars: tuple[Grammar, ...]
    ) -> dict[int, Decision]:
        """For `/explain`: the reorderings that it judged, by step."""
        return {}


class SentenceFeature[Reading](Feature[Sequence[Token], Reading]):
    """Reads a sentence's tokens, and scores its clauses' translations where they are joined.

    The `repr` of its reading goes into the cache's key, so it must say all that the reading holds.
    """
