"""A sentence's best translations, once the network's proposals have competed with the rules'."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from tiaoxu.engine.derivation import Node, Origin
from tiaoxu.engine.nbest import Annotator, NBest
from tiaoxu.model.manifest import Weights
from tiaoxu.proposals.candidates import Candidate
from tiaoxu.proposals.cutting import cut
from tiaoxu.proposals.passages import Passage
from tiaoxu.text.tokens import Word
from tiaoxu.util.combinations import best_combinations


def _locate(root: Node, passage: Passage) -> tuple[Node, slice]:
    """The node whose children include a passage's clauses, and which children those are."""
    start, end = passage.start, passage.end
    for child in root.children:
        if child.start <= start and end <= child.end and child.end - child.start > end - start:
            return _locate(child, passage)
    inside = [n for n, child in enumerate(root.children) if start <= child.start < end]
    return root, slice(inside[0], inside[-1] + 1)


def nodes_of(root: Node, passage: Passage) -> list[Node]:
    """A passage's part of a sentence's derivation."""
    parent, children = _locate(root, passage)
    return parent.children[children]


def words_of(root: Node, passage: Passage) -> list[Word]:
    """A passage's English in a sentence's derivation."""
    return [word for node in nodes_of(root, passage) for word in node.words()]


def _reword(node: Node, words: Iterator[Word]) -> None:
    """Give a rules' derivation its own words back, now that the network has read them."""
    for place, part in enumerate(node.target):
        if isinstance(part, int):
            _reword(node.children[part], words)
        else:
            node.target[place] = part._replace(capital=next(words).capital)


class Contest:
    """Like an `NBest`. Each translation takes one candidate for each passage, and the rules' best
    for all that lies outside them."""

    def __init__(
        self,
        rules: NBest,
        passages: Sequence[Passage],
        lists: Sequence[Sequence[Candidate]],
        weights: Weights,
        count: int,
    ) -> None:
        self.rules = rules
        self.passages = passages
        self.weights = weights
        best = best_combinations(([(each.score, each) for each in own] for own in lists), count)
        self.choices = [chosen for _, chosen in best]
        self.scores = np.array([score for score, _ in best])
        self.features = np.array(
            [sum(each.values.sum(axis=0) for each in chosen) for chosen in self.choices]
        )

    def __len__(self) -> int:
        return len(self.choices)

    def only(self, rank: int) -> Contest:
        """One of its translations."""
        lists = [[each] for each in self.choices[rank]]
        return Contest(self.rules, self.passages, lists, self.weights, 1)

    def tree(self, rank: int, annotate: Callable[[NBest, int], Annotator] | None = None) -> Node:
        """One derivation. `annotate` is for the parts that the rules' search made."""
        root = self.rules.tree(0, annotate)
        for passage, candidate in zip(self.passages, self.choices[rank], strict=True):
            parent, children = _locate(root, passage)
            if candidate.rank is None:
                nodes = [cut(passage, candidate.with_capitals())]
                nodes[0].doubts = candidate.doubts
                nodes[0].replaces = parent.children[children]
            else:
                origin = self.rules.tree(candidate.rank, annotate) if candidate.rank else root
                nodes = nodes_of(origin, passage)
                words = iter(candidate.with_capitals())
                for node in nodes:
                    _reword(node, words)
            parent.children[children] = nodes
            if parent.origin is Origin.GLUE:
                parent.target = list(range(len(parent.children)))
        return root
