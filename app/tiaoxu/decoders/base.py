"""What a decoder must do: a clause in, hypergraphs out. A new one subclasses `Decoder`."""

from collections.abc import Callable, Iterator, Sequence
from typing import ClassVar, NamedTuple

from tiaoxu.decoders import glue
from tiaoxu.model.bundle import Bundle
from tiaoxu.model.manifest import SystemName, Weights
from tiaoxu.options import SearchOptions
from tiaoxu.search.grammars import Grammar, Scoring
from tiaoxu.search.hypergraph import Hypergraph
from tiaoxu.syntax.trees import Tree
from tiaoxu.util.arrays import Array


class ClauseRules(NamedTuple):
    """Target sides that a decoder has made for one graph, in place of its table's. Each has the
    features of the rule that it was made from."""

    first_symbol: Array
    symbols: Array
    links: Array
    origins: Array


# Fills an empty graph. It may be called again.
type Builder = Callable[[Hypergraph], ClauseRules | None]


class Clause(NamedTuple):
    """What a decoder gets."""

    source: glue.Source
    words: Sequence[str]  # what a parser reads
    options: SearchOptions
    tree: Tree | None = None  # the caller's own


class BuiltInRule(NamedTuple):
    """A rule that no table holds."""

    target: Sequence[int]
    features: Weights


class Decoder:
    """Phrases in the source's order, unless a subclass builds other graphs."""

    # The rules of `OWN_GRAMMAR`, for a decoder that has no table of its own.
    built_in_rules: ClassVar[Sequence[BuiltInRule]] = ()
    edge_feature: ClassVar[str] = "parse"  # the name of the value that it gives its edges
    takes_tree: ClassVar[bool] = False  # whether it follows the option of this name
    takes_parses: ClassVar[bool] = False  # likewise
    files: ClassVar[Sequence[str]] = ()  # those of the model that it loads, besides its tables
    trainer: ClassVar[str | None] = None  # what makes them, named as for a feature

    def __init__(self, bundle: Bundle, system: SystemName) -> None:
        self.system = system
        self.settings = bundle.manifest.decoders[system.decoder]
        self.trie = bundle.table(self.settings.table).trie

    def weigh(self, grammars: tuple[Grammar, ...], scoring: Scoring) -> None:
        """Learn how its system scores rules, if that has a part in building graphs."""

    def builders(self, clause: Clause) -> Iterator[Builder]:
        """One for each graph to search. The best derivation of them all wins."""
        longest = self.settings.max_span
        yield lambda graph: glue.build_monotone(graph, self.trie, clause.source, longest)
