"""The base of the syntax-based decoders, which have rules of their own beside the phrases."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from tiaoxu.decoders import matches
from tiaoxu.decoders.base import Builder, Clause, Decoder
from tiaoxu.errors import RequestError
from tiaoxu.grammar.columns import SyntaxColumn
from tiaoxu.model.bundle import Bundle
from tiaoxu.model.manifest import SystemName
from tiaoxu.syntax import fragments
from tiaoxu.syntax.eisner import best_trees
from tiaoxu.syntax.labels import SEQUENCE
from tiaoxu.syntax.parser import Parser
from tiaoxu.syntax.penn import Bracket
from tiaoxu.syntax.trees import Tree
from tiaoxu.util.arrays import Array

PARSER = "parser.npz"
type Order = tuple[int, ...]  # a rule's variables, as its English has them


def load_parser(bundle: Bundle) -> Parser:
    """A model's parser."""
    if PARSER not in bundle.manifest.files:
        raise RequestError("this model has no parser; train it with a syntax-based decoder")
    return bundle.load(PARSER, Parser)


class SyntacticDecoder(Decoder, ABC):
    """Its rules are tree fragments, unless a subclass writes them out in another way."""

    def __init__(self, bundle: Bundle, system: SystemName) -> None:
        super().__init__(bundle, system)
        assert self.settings.rules
        self.rules = bundle.table(self.settings.rules)

    def column(self, name: str) -> Array:
        """One stored value of each of its rules."""
        return self.rules.features[:, self.settings.stored_rule_columns.index(name)]

    def fragment_text(self, path: Sequence[int], words: Sequence[str]) -> str:
        """A rule's source side, as `/explain` writes it."""
        return fragments.tree_text(path, words)

    def brackets(self, path: Sequence[int], cuts: Sequence[int]) -> set[Bracket]:
        """The constituents that a rule vouches for, where its leaves lie between `cuts`."""
        spans = fragments.merges(path) + [
            (leaf, leaf + 1, symbol - fragments.PHRASE)
            for leaf, symbol in enumerate(fragments.leaves_of(path))
            if symbol >= fragments.PHRASE
        ]
        return {(cuts[first], cuts[end], label) for first, end, label in spans if label != SEQUENCE}

    def orders(
        self, clause: Clause, rule: int, spans: Sequence[tuple[int, int]], chosen: Order
    ) -> tuple[str, dict[Order, float]]:
        """For `/explain`: what judges the order of a rule's variables, which cover `spans`, and how
        likely it finds each, to scale."""
        logs = self.column(SyntaxColumn.TARGET_GIVEN_SOURCE)
        shares = defaultdict[Order, float](float)
        for rival in self.rules.source_of(rule)[1]:
            order = tuple(~symbol for symbol in self.rules.target_of(rival) if symbol < 0)
            shares[order] += float(np.exp(logs[rival]))
        return "relative frequency", shares

    @abstractmethod
    def parse(self, clause: Clause, written: Sequence[str], used: set[Bracket]) -> str | Tree:
        """The parse behind a derivation that used some brackets: Penn brackets or dependencies."""

    def builder(self, clause: Clause, items: Array, found: Array, parse: float = 0.0) -> Builder:
        """For the graph of some matches of its rules. `parse` is their parse's score."""
        return lambda graph: matches.build(graph, self.trie, clause.source, items, found, parse)


class ParsingDecoder(SyntacticDecoder):
    """One that starts from the parser's trees, or from the caller's."""

    takes_tree = True
    files: ClassVar[Sequence[str]] = (PARSER,)
    trainer = "tiaoxu.training.trainers:parser"

    def __init__(self, bundle: Bundle, system: SystemName) -> None:
        super().__init__(bundle, system)
        self.parser = load_parser(bundle)

    def trees(self, clause: Clause) -> tuple[Array, Array, Array]:
        """The tags, each tree's heads, and how far each tree's score is from the best's."""
        if clause.tree:
            tags = np.array(clause.tree.tags, np.int32)
            return tags, np.array([clause.tree.heads], np.int32), np.zeros(1)
        analysis = self.parser.analyse(clause.words)
        trees, scores = best_trees(analysis.scores, clause.options.parses)
        return analysis.tags, trees, scores - scores[0]
