"""Narrows the network to the pieces that one passage's English may need.

Scoring every piece is over half the work of a step. Few are worth it: those of the guide, and those
that the network gave a chance anywhere in the rules' translation.
"""

from typing import NamedTuple

import numpy as np

from tiaoxu.network import beam
from tiaoxu.network.guide import Guide
from tiaoxu.network.pieces import FIRST_TEXT_PIECE
from tiaoxu.network.transformer import Encoded
from tiaoxu.network.weights import Table, Weights, with_vocabulary
from tiaoxu.util.arrays import Array, frozen

LEAST_LOG = -6.0  # of a piece's probability


class Shortlist(NamedTuple):
    """Some pieces, in order. All special ones are among them, and so keep their numbers."""

    pieces: Array
    log_share: float  # of the probability that they have together, on average

    @classmethod
    def of(cls, logs: Array, guide: Guide) -> Shortlist:
        """`logs` are those of every piece, at each place of a translation."""
        listed = logs.max(axis=0) > LEAST_LOG
        listed[:FIRST_TEXT_PIECE] = listed[guide.pieces] = True
        pieces = np.flatnonzero(listed)
        return cls(pieces, float(np.log(np.exp(logs.take(pieces, axis=1)).sum() / len(logs))))

    def search(
        self, weights: Weights, source: Encoded, guide: Guide, settings: beam.Settings
    ) -> Array:
        """`beam.search` among them. They divide `log_share` at every step, so the `log` of each
        written piece is an estimate."""
        pieces = self.pieces
        vectors = Table(*(frozen(each.take(pieces, axis=0)) for each in weights.vectors))
        narrow = with_vocabulary(weights, vectors, weights.biases[pieces])
        guide = guide._replace(pieces=pieces.searchsorted(guide.pieces).astype(np.int16))
        gains = np.zeros((len(settings.gains), len(narrow.biases)), np.float32)
        gains[:, : len(pieces)] = settings.gains.take(pieces, axis=1) + self.log_share
        written = beam.search(narrow, source, guide, settings._replace(gains=gains))
        written["piece"] = pieces[written["piece"]]
        written["log"] += self.log_share
        return written
