"""The derivations of one search, and each as a tree of rules."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Protocol

import numpy as np

from tiaoxu.checks.claims import Doubt
from tiaoxu.checks.clause import ClauseCheck
from tiaoxu.decoders import glue
from tiaoxu.engine.derivation import Node, Origin
from tiaoxu.engine.inputs import (
    Constraints,
    FixedOption,
    InputToken,
    TranslationOptions,
    first_options,
)
from tiaoxu.engine.system import System
from tiaoxu.model.manifest import Weights
from tiaoxu.options import SearchOptions
from tiaoxu.search.derivations import Derivations
from tiaoxu.search.hypergraph import ABSENT
from tiaoxu.search.searcher import lm_weight
from tiaoxu.text.tokens import CLASSES, NAME, Word
from tiaoxu.util.arrays import Array

_TEMPERATURE = 2.0  # scores are surer of themselves than they have a right to be
_STEP_FIELDS = ["grammar", "rule", "start", "end", "parent", "variable", "first_word", "end_word"]
type _Filler = tuple[int, list[Node], int, int]  # a variable, its nodes, and their range of words


class Annotator(Protocol):
    """Adds what an explanation shows to the nodes of one derivation, children first."""

    def describe(self, step: int, node: Node) -> None:
        """Add to the node that one step made."""

    def describe_root(self, root: Node) -> None:
        """Add to the node that holds all the others."""


class NBest(TranslationOptions):
    """One search's result. It can be the options of an input token in another search."""

    def __init__(
        self,
        found: Derivations,
        system: System,
        inputs: Sequence[InputToken],
        search_options: SearchOptions,
        constraints: Constraints,
        markup: tuple[str, str] | None = None,
        check: ClauseCheck | None = None,
    ) -> None:
        super().__init__(found.first_word, found.words, found.features)
        self.found = found
        self.system = system
        self.inputs = inputs
        self.search_options = search_options
        self.constraints = constraints
        self.markup = markup
        self.check = check

    def __len__(self) -> int:
        return len(self.found.scores)

    @property
    def scores(self) -> Array:
        """Of each derivation."""
        return self.found.scores

    @property
    def weights(self) -> Weights:
        """Of each feature, in the order of `features`."""
        return self.system.weights

    def posteriors(self) -> Array:
        """The probability of each derivation, among these."""
        nat = _TEMPERATURE * lm_weight(self.system.scoring)
        chances = np.exp((self.scores - self.scores.max()) / nat)
        return np.asarray(chances / chances.sum())

    def select(self, ranks: Sequence[int]) -> NBest:
        """Some of the derivations."""
        found = self.found.select(np.array(ranks))
        given = self.inputs, self.search_options, self.constraints, self.markup, self.check
        return NBest(found, self.system, *given)

    def doubts(self) -> list[list[Doubt]]:
        """What the check makes of each derivation; nothing at all, if none could fail it."""
        vocabulary = self.system.bundle.target.words
        symbols = self.found.words.tolist()
        spelt = {
            each: vocabulary[each] if each < len(vocabulary) else NAME for each in set(symbols)
        }
        if self.check is None or not self.check.could_fail(spelt.values()):
            return []
        english = list(map(spelt.__getitem__, symbols))
        # What an input brought with it is not the rules' work.
        if brought := [place for place, each in enumerate(self.inputs) if each.options is not None]:
            for position in np.flatnonzero(np.isin(self.found.places, brought)).tolist():
                english[position] = english[position] if english[position] in CLASSES else NAME
        starts = self.found.first_word.tolist()
        return [self.check.doubts(english[start:end]) for start, end in pairwise(starts)]

    def tree(self, rank: int, annotate: Callable[[NBest, int], Annotator] | None = None) -> Node:
        """One derivation, with those of the searches inside it."""
        found = self.found
        rows = found.steps_of(rank)[_STEP_FIELDS].tolist()
        own = slice(*found.first_word[rank : rank + 2])
        words = list(zip(found.words[own].tolist(), found.links[own].tolist(), strict=True))
        annotator = annotate(self, rank) if annotate else None
        first_option = first_options(self.inputs)
        # What is under each step's variables, right to left in the English; last, under the root.
        below: list[list[_Filler]] = [[] for _ in range(len(rows) + 1)]
        for step in range(len(rows) - 1, -1, -1):
            grammar, rule, start, end, parent, variable, first_word, end_word = rows[step]
            fillers = below[step][::-1]
            if grammar == glue.GLUE_GRAMMAR:  # it makes no node, and hands its children's up
                nodes = [node for filler in fillers for node in filler[1]]
            elif grammar == glue.OPTION_GRAMMAR:
                nodes = [_option_node(self.inputs[start], rule - first_option[start], annotate)]
            else:
                inputs = self.inputs[start:end]
                nodes = [self._rule_node(inputs, fillers, words, first_word, end_word)]
            if annotator and grammar != glue.GLUE_GRAMMAR:
                annotator.describe(step, nodes[0])
            below[parent].append((variable, nodes, first_word, end_word))
        pieces = below[ABSENT][0][1]
        span = (self.inputs[0].start, self.inputs[-1].end) if self.inputs else (0, 0)
        root = Node(*span, Origin.GLUE, list(range(len(pieces))), pieces, markup=self.markup)
        if annotator:
            annotator.describe_root(root)
        return root

    def _rule_node(
        self,
        inputs: Sequence[InputToken],
        fillers: list[_Filler],
        words: list[tuple[int, int]],
        place: int,
        end: int,
    ) -> Node:
        """The rule's own English is what its fillers leave of `words[place:end]`."""
        vocabulary = self.system.bundle.target.words
        children = [_glued(filler[1]) for filler in sorted(fillers)]
        tokens = leaf_starts(inputs, children)
        target: list[Word | int] = []
        for variable, _, first, following in (*fillers, (ABSENT, [], end, end)):
            for word, links in words[place:first]:
                sources = [token for bit, token in enumerate(tokens) if links >> bit & 1]
                target.append(Word(vocabulary[word], tuple(sources)))
            target.append(variable)
            place = following
        return Node(inputs[0].start, inputs[-1].end, Origin.TABLE, target[:-1], children)


def _option_node(
    token: InputToken, rank: int, annotate: Callable[[NBest, int], Annotator] | None
) -> Node:
    if isinstance(token.options, NBest):
        return token.options.tree(rank, annotate)
    assert isinstance(token.options, FixedOption)
    node = token.options.node  # it is copied, since an annotator writes to it
    return Node(node.start, node.end, node.origin, node.target, [], token.options.features[0])


def leaf_starts(inputs: Sequence[InputToken], children: list[Node]) -> list[int]:
    """The token at each place of a rule's source side; a variable takes one place."""
    starts = [each.start for each in inputs]
    for child in children:
        del starts[bisect_right(starts, child.start) : bisect_left(starts, child.end)]
    return starts


def _glued(nodes: list[Node]) -> Node:
    if len(nodes) == 1:
        return nodes[0]
    return Node(nodes[0].start, nodes[-1].end, Origin.GLUE, list(range(len(nodes))), nodes)
