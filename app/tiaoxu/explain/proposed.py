"""What an explanation shows of a derivation under `quality: best`."""

from collections.abc import Iterator, Sequence

import numpy as np

from tiaoxu.engine.derivation import Node, Origin
from tiaoxu.explain.clues import Clues, clues_of
from tiaoxu.features.reordering.feature import Reordering
from tiaoxu.grammar.vocabulary import OUT_OF_VOCABULARY, VARIABLE
from tiaoxu.model.bundle import Bundle
from tiaoxu.model.manifest import NO_REORDERING, SystemName
from tiaoxu.proposals.candidates import NAMES
from tiaoxu.proposals.contest import Contest, nodes_of
from tiaoxu.proposals.passages import Passage
from tiaoxu.search.grammars import UNLISTED
from tiaoxu.text.tokens import Word
from tiaoxu.util.arrays import Array

_HIERARCHICAL = "hiero"  # the decoder whose rules have the form of the network's


def _all_nodes(node: Node) -> Iterator[Node]:
    yield node
    for child in node.children:
        yield from _all_nodes(child)


def _share_out(node: Node, rows: Iterator[Array], clues: Iterator[Clues]) -> None:
    """Give each word its row of values and its clues, and each rule the rows of its own words."""
    for place, part in enumerate(node.target):
        if isinstance(part, int):
            _share_out(node.children[part], rows, clues)
        else:
            row = next(rows)
            node.features = node.features + row
            values = dict(zip(NAMES, row.tolist(), strict=True)) | next(clues)._asdict()
            node.target[place] = part._replace(values=values)


def _classifier(bundle: Bundle, system: SystemName) -> Reordering | None:
    """The system's own if it can judge hierarchical rules, or else the model's first that can."""
    for each in (system, *bundle.manifest.systems()):
        if each.decoder == _HIERARCHICAL and each.reordering != NO_REORDERING:
            return Reordering(bundle, each)
    return None


class _Proposal:
    """Describes the rules that one of the network's translations was cut into."""

    def __init__(self, contest: Contest, passage: Passage, words: Sequence[Word]) -> None:
        system = contest.rules.system
        bundle = system.bundle
        self._table = bundle.table(system.settings.table)
        self._classifier = _classifier(bundle, system.name)
        self._start = passage.start
        self._source = [bundle.source.ids.get(t.word, OUT_OF_VOCABULARY) for t in passage.tokens]
        self._english = [bundle.target.ids.get(word.text, UNLISTED) for word in words]

    def describe(self, node: Node, first: int) -> int:
        """`first` is the position of the node's first word. Returns that after its last."""
        position = first
        target = []
        written = {}
        for part in node.target:
            if isinstance(part, int):
                written[part] = position, self.describe(node.children[part], position)
                position = written[part][1]
                target.append(~part)
            else:
                target.append(self._english[position])
                position += 1
        if node.origin is not Origin.NETWORK:
            return position

        span = node.start - self._start, node.end - self._start
        variables = [
            (child.start - self._start, child.end - self._start, *written[number])
            for number, child in enumerate(node.children)
        ]
        source = self._source[slice(*span)]
        for start, end, *_ in reversed(variables):
            source[start - span[0] : end - span[0]] = [VARIABLE]
        if target in map(self._table.target_of, self._table.rules_of(source)):
            node.origin = Origin.TABLE
        if self._classifier and variables and len(source) > 1:
            sides = self._source, self._english
            node.reordering = self._classifier.decision(sides, span, variables, target)
        return position


def describe_contest(contest: Contest, rank: int, root: Node) -> None:
    """Put the features that decided in place of those of the rules' search. What belongs to no
    word counts for the root."""
    for node in _all_nodes(root):
        node.features = np.zeros(len(NAMES))
    for passage, candidate in zip(contest.passages, contest.choices[rank], strict=True):
        rows = iter(candidate.values)
        clues = clues_of(candidate.words, passage, candidate.evidence.counterparts)
        for node in nodes_of(root, passage):
            _share_out(node, rows, clues)
            if candidate.rank is None:
                _Proposal(contest, passage, candidate.words).describe(node, 0)
        root.features = root.features + next(rows)
