"""Each decoder as the rest of the program sees it: a clause in, hypergraphs out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tiaoxu.decoders import btg, dependency, glue, hiero, joint, matches, tree
from tiaoxu.grammar.table import RuleTable, Trie
from tiaoxu.kernels import Array, frozen
from tiaoxu.manifest import DecoderSettings
from tiaoxu.search.hypergraph import Hypergraph
from tiaoxu.syntax import cutting, forest, fragments
from tiaoxu.syntax.eisner import best_trees
from tiaoxu.syntax.labels import LABELS, SEQUENCE, TAGS
from tiaoxu.syntax.parser import Parser
from tiaoxu.syntax.penn import Bracket, write_penn
from tiaoxu.syntax.trees import Tree

Builder = Callable[[Hypergraph], None]


class Clause(NamedTuple):
    source: glue.Source
    words: Sequence[str]  # what a parser reads
    parses: int = 1
    tree: Tree | None = None  # the caller's own


@dataclass
class Phrases:
    """Phrases in the source's order: `btg` with no reordering, and the base of the others."""

    trie: Trie
    settings: DecoderSettings

    def builders(self, clause: Clause) -> Iterator[Builder]:
        """The best derivation of all these graphs wins."""
        longest = self.settings.max_span
        yield lambda graph: glue.build_monotone(graph, self.trie, clause.source, longest)


class Hiero(Phrases):
    def builders(self, clause: Clause) -> Iterator[Builder]:
        limits = hiero.Limits(self.settings.max_span, self.settings.rule_limit)
        yield lambda graph: hiero.build(graph, self.trie, limits, clause.source)


class Btg(Phrases):
    def builders(self, clause: Clause) -> Iterator[Builder]:
        yield lambda graph: btg.build(graph, self.trie, clause.source, self.settings.max_span)


@dataclass
class Syntactic(Phrases):
    rules: RuleTable

    def fragment(self, path: Sequence[int], words: Sequence[str]) -> str:
        return fragments.tree_text(path, words)

    def brackets(self, path: Sequence[int], cuts: Sequence[int]) -> set[Bracket]:
        """The constituents that a rule vouches for, where its leaves lie between `cuts`."""
        spans = fragments.merges(path) + [
            (leaf, leaf + 1, symbol - fragments.PHRASE)
            for leaf, symbol in enumerate(path[:-1])
            if symbol >= fragments.PHRASE
        ]
        return {(cuts[first], cuts[end], label) for first, end, label in spans if label != SEQUENCE}

    def parse(self, clause: Clause, written: Sequence[str], used: set[Bracket]) -> str | Tree:
        """The parse behind a derivation that used some brackets: Penn brackets or dependencies."""
        raise NotImplementedError

    def _builder(self, clause: Clause, items: Array, found: Array, parse: float = 0.0) -> Builder:
        return lambda graph: matches.build(graph, self.trie, clause.source, items, found, parse)


@dataclass
class Parsing(Syntactic):
    parser: Parser

    def trees(self, clause: Clause) -> tuple[Array, Array, Array]:
        """The tags, each tree's heads, and how far each tree's score is from the best's."""
        if clause.tree:
            tags, heads = clause.tree.tags, [clause.tree.heads]
            return np.array(tags, np.int32), np.array(heads, np.int32), np.zeros(1)
        analysis = self.parser.analyse(clause.words)
        trees, scores = best_trees(analysis.scores, clause.parses)
        return analysis.tags, trees, scores - scores[0]


class TreeToString(Parsing):
    def forests(self, clause: Clause) -> tuple[Array, list[tuple[forest.Forest, float]]]:
        tags, trees, scores = self.trees(clause)
        forests = [forest.project(tags, heads).forest for heads in trees]
        return tags, list(zip(forests, scores.tolist(), strict=True))

    def builders(self, clause: Clause) -> Iterator[Builder]:
        for packed, score in self.forests(clause)[1]:
            found = tree.match(self.rules.trie, packed, clause.source.words)
            yield self._builder(clause, packed.nodes, found, score)

    def parse(self, clause: Clause, written: Sequence[str], used: set[Bracket]) -> str:
        tags, forests = self.forests(clause)
        trees = [forest.brackets_of(packed, used) for packed, _ in forests]
        chosen = max(trees, key=lambda brackets: len(used.intersection(brackets)))
        return write_penn(written, [TAGS[tag] for tag in tags], chosen)


class ForestToString(TreeToString):
    def forests(self, clause: Clause) -> tuple[Array, list[tuple[forest.Forest, float]]]:
        if clause.tree:
            return super().forests(clause)
        tags, scores, _ = self.parser.analyse(clause.words)
        return tags, [(forest.pack(tags, scores, self.settings.threshold), 0.0)]


class Joint(Syntactic):
    def __init__(
        self, trie: Trie, settings: DecoderSettings, rules: RuleTable, words: Array
    ) -> None:
        super().__init__(trie, settings, rules)
        self._grammar = joint.Grammar(rules.trie, frozen(rules.features[:, -1]), words)

    def builders(self, clause: Clause) -> Iterator[Builder]:
        limits = self.settings.max_span, self.settings.threshold
        yield self._builder(clause, *joint.match(self._grammar, clause.source.words, *limits))

    def parse(self, clause: Clause, written: Sequence[str], used: set[Bracket]) -> str:
        """What phrases translate stays flat."""
        table = self._grammar.words
        rows = [word if 0 <= word < len(table) else -1 for word in clause.source.words.tolist()]
        labels = dict(enumerate(table[rows].argmax(axis=1).tolist()))
        labels |= {start: label for start, end, label in used if end == start + 1}
        return write_penn(written, [LABELS[label] for label in labels.values()], used)


class DependencyToString(Parsing):
    kind = cutting.DEPENDENCIES

    def builders(self, clause: Clause) -> Iterator[Builder]:
        tags, (heads,), _ = self.trees(clause)
        words = clause.source.words
        yield self._builder(
            clause, *dependency.match(self.rules.trie, self.kind, words, tags, heads)
        )

    def fragment(self, path: Sequence[int], words: Sequence[str]) -> str:
        return fragments.dependency_text(path, words)

    def brackets(self, path: Sequence[int], cuts: Sequence[int]) -> set[Bracket]:
        return set()

    def parse(self, clause: Clause, written: Sequence[str], used: set[Bracket]) -> Tree:
        return (clause.tree or self.parser.trees(clause.words)[0][1])._replace(words=written)


class Treelets(DependencyToString):
    kind = cutting.TREELETS

    def fragment(self, path: Sequence[int], words: Sequence[str]) -> str:
        return fragments.treelet_text(path, words)


PARSING: dict[str, type[Parsing]] = {
    "tree": TreeToString,
    "forest": ForestToString,
    "dependency": DependencyToString,
    "treelet": Treelets,
}
