"""How fast the translation network trains on this processor, with and without its shortcuts.

python -m benchmarks.network_training

The pairs are random pieces, of the lengths that sentences have.
"""

from unittest.mock import patch

import numpy as np
from benchmarks.common import row, timed

from tiaoxu.network.pieces import FIRST_TEXT_PIECE, TEXT
from tiaoxu.network.shape import Shape
from tiaoxu.training.network import batches, fitting, shortcuts
from tiaoxu.training.network.transformer import Transformer
from tiaoxu.util.arrays import offsets

PAIRS = 10_000
STEPS = 3


def random_examples(shape):
    rng = np.random.default_rng(0)
    starts = offsets(rng.geometric(1 / 15, PAIRS), np.int64)
    plain = np.zeros(starts[-1], np.int8)
    sides = [
        batches.Side(rng.integers(FIRST_TEXT_PIECE, size, starts[-1], np.int16), plain, starts)
        for size in (shape.source_pieces, shape.target_pieces)
    ]
    return batches.unlabelled(*sides, np.full(PAIRS, TEXT, np.int8), np.ones(PAIRS, np.float32))


def main():
    network = Transformer(Shape())
    optimisers = fitting._optimisers(network)
    drawn = batches.draw_batches(
        random_examples(network.shape), fitting._ROWS["cpu"], np.random.default_rng(0)
    )
    fields, _ = next(drawn)
    pieces = np.count_nonzero(batches.Batch(*fields).outputs != batches.UNLABELLED)
    row("", "English pieces a second")
    for title, suited in (("torch alone", False), ("with shortcuts", shortcuts._SUITED)):
        with patch.object(shortcuts, "_SUITED", suited):
            times = [
                timed(lambda: fitting._step(network, optimisers, fields, 1e-3))[1]
                for _ in range(STEPS)
            ]
        row(title, round(pieces / min(times)))


if __name__ == "__main__":
    main()
