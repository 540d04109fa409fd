"""A loaded translation network."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from tiaoxu.network.pieces import CARRIERS, END, FIRST_TEXT_PIECE, WORD_START, Pieces
from tiaoxu.network.weights import IMPOSSIBLE, SOURCE_PIECES, TARGET_PIECES, read_weights, upgraded
from tiaoxu.text.tokens import HAN_CHARACTER
from tiaoxu.util.arrays import Array

_REMEMBERED_WORDS = 1 << 15


class Network:
    """Its weights, and the pieces of both languages. Safe to share between threads."""

    def __init__(self, path: Path) -> None:
        with np.load(path) as archive:
            arrays = upgraded(archive)
        self.weights = read_weights(arrays)
        source = Pieces(arrays[SOURCE_PIECES].tobytes())
        target = Pieces(arrays[TARGET_PIECES].tobytes())
        self.source_pieces = lru_cache(_REMEMBERED_WORDS)(source.of_word)
        self.target_pieces = lru_cache(_REMEMBERED_WORDS)(target.of_word)
        self.texts = target.texts

        padded = [*self.texts, *[""] * (len(self.weights.biases) - len(self.texts))]
        self.starts_word = np.array([text.startswith(WORD_START) for text in padded])
        self.starts_word[CARRIERS] = True
        writable = np.array([not HAN_CHARACTER.search(text) for text in padded])
        writable[:FIRST_TEXT_PIECE] = False
        writable[[END, *CARRIERS]] = True
        may_open = writable & self.starts_word
        may_open[END] = True
        self._forbidden = np.where([writable, may_open], 0, IMPOSSIBLE).astype(np.float32)

    def gains(self, per_word: float) -> Array:
        """A search's `gains`."""
        return np.asarray(self._forbidden + np.float32(per_word) * self.starts_word)
