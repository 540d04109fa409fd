"""The network's beam search from left to right, held to what the hypergraph can say.

It is plain Python, and far too slow to serve.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from benchmarks.walk.grammar import Builder, Widths
from benchmarks.walk.prefixes import Column

from tiaoxu.network import beam
from tiaoxu.network.guide import ORDER, add_rewards, advance
from tiaoxu.network.pieces import END
from tiaoxu.network.transformer import ROOT, add_prefix, decode, new_prefixes
from tiaoxu.proposals.rounds import Round
from tiaoxu.util.kernels import allocating, kernel


class Hypothesis(NamedTuple):
    score: float  # but for the rules' cost
    pieces: tuple
    node: int  # of the network's prefixes
    column: Column
    guided: np.ndarray


@kernel
def _add_prefix(prefixes, node, parent, piece):
    add_prefix(prefixes, node, parent, piece)


@allocating
def _new_prefixes(weights, capacity):
    return new_prefixes(weights, capacity)


@allocating
def _decode(weights, source, prefixes, first, end):
    return decode(weights, source, prefixes, first, end)


@dataclass(frozen=True)
class Walk:
    """With `proposes`, its translations compete beside the network's free ones."""

    width: int = 4
    rules: float = 0.3  # the weight of their cost, in the network's nats
    widths: Widths = Widths()  # noqa: RUF009
    proposes: bool = False

    def round_class(self):
        """To stand in for `Round`."""
        walk = self

        class Walked(Round):
            def __init__(self, judge, clauses, settings):
                super().__init__(judge, clauses, settings)
                self._clauses = clauses

            def _search(self, shortlist):
                judge = self._judge
                builder = Builder(judge.passage, judge.network, judge.system.bundle, walk.widths)
                given = self._network.weights, self._encoded, self._guide, self._search_settings()
                found = walk.search(builder.finish(self._clauses), *given)
                free = super()._search(shortlist) if walk.proposes else np.empty(0, beam.WRITTEN)
                return np.concatenate([free, *(self._follow(each)[0] for each in found)])

        return Walked

    def search(self, grammar, weights, source, guide, settings):
        """The pieces of up to `width` translations."""
        prefixes = _new_prefixes(weights, self.width * (settings.longest + 1) + 1)
        column = Column.first(grammar, self.widths.margin)
        alive = [Hypothesis(0.0, (), ROOT, column, np.zeros(len(guide.pieces), np.uint8))]
        matches = np.zeros(len(weights.biases), np.uint8)
        finished = []
        while alive and len(alive[0].pieces) <= settings.longest:
            free = alive[-1].node + 1
            choices = []
            logs = _decode(weights, source, prefixes, alive[0].node, free)
            for parent, scores in zip(alive, logs, strict=True):
                scores += settings.gains[0] + parent.score
                add_rewards(scores, guide, parent.guided, settings.rewards, matches)
                for piece, cost in parent.column.costs().items():
                    score = float(scores[piece])
                    choices.append((score - self.rules * cost, score, piece, parent))
            choices.sort(key=lambda choice: -choice[0])
            alive = []
            for _, score, piece, parent in choices[: self.width - len(finished)]:
                pieces = (*parent.pieces, piece)
                if piece == END:
                    finished.append(np.array(pieces, np.int16))
                    continue
                node, guided = free + len(alive), np.empty_like(parent.guided)
                _add_prefix(prefixes, node, parent.node, piece)
                advance(guide, parent.guided, piece, guided, np.zeros(ORDER, np.float32))
                alive.append(Hypothesis(score, pieces, node, parent.column.after(piece), guided))
        return finished
