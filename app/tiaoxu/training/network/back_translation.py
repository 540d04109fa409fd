"""Makes pairs of English-only text, with a network trained the other way (Sennrich et al. 2016)."""

import numpy as np
import torch
from torch import Tensor

from tiaoxu.network import pieces
from tiaoxu.network.pieces import CARRIERS, END, FIRST_TEXT_PIECE, NOT_CARRIED, WIDTH
from tiaoxu.training.models.networks.descent import mixed_precision
from tiaoxu.training.network.batches import Batch, Examples, Side, pack, unlabelled
from tiaoxu.training.network.transformer import Memory, Transformer, normalised
from tiaoxu.util.arrays import Array, offsets
from tiaoxu.util.progress import bar

_TEMPERATURE = 0.6  # varied sources teach more than the likeliest ones
_LONGEST = 90  # pieces of English
_PIECES_AT_ONCE = {"cpu": 10_000, "cuda": 400_000}


def reversed_examples(examples: Examples) -> Examples:
    """From English to Chinese. Pairs with a term are left out, since they lack its English."""
    english = examples.target
    has_term = np.logical_or.reduceat(english.pieces == pieces.TERM, english.starts[:-1])
    return unlabelled(english, examples.source, examples.openers, examples.weights * ~has_term)


def _sample(network: Transformer, batch: Batch, steps: int) -> Tensor:
    """A translation for each row, which holds one sentence."""
    source = network.encode(batch)
    visible = (batch.source_owners >= 0)[:, None, None]
    memories = network.remember(source)
    size = len(source), steps, network.shape.size
    pasts = [Memory(*each.keys.new_empty(2, *size)) for each in memories]
    written: Tensor = batch.source.new_full((len(source), steps + 1), END)
    for step in range(steps):
        positions = written.new_full((len(source), 1), step)
        states = network.embed(written[:, step, None], positions)
        for layer, memory, past in zip(network.decoder, memories, pasts, strict=True):
            so_far = Memory(*(each[:, : step + 1] for each in past))
            states = layer(states, positions, None, memory, visible, so_far)
        logits = network.scorer.logits(normalised(states[:, 0]))
        logits[:, CARRIERS.stop : FIRST_TEXT_PIECE] = -torch.inf  # classes that nothing carries
        chances = (logits / _TEMPERATURE).softmax(dim=-1)
        written[:, step + 1] = torch.multinomial(chances, 1)[:, 0]
    return written[:, 1:]


def _translate(network: Transformer, english: Examples, numbers: Array) -> tuple[Array, ...]:
    """Some lines' Chinese pieces, their carriers, and each line's length: none, if it did not end
    or did not carry what it was given."""
    fields = pack(english, numbers, len(numbers))
    longest = int(Batch(*fields).source_positions.max()) + 1
    batch = Batch(*torch.from_numpy(fields[..., :longest]).to(network.positions.device).long())
    # Compiled layers would compile again for each new size.
    with torch.no_grad(), mixed_precision(network), torch.compiler.set_stance("force_eager"):
        written = _sample(network, batch, min(longest * 5 // 4 + 4, WIDTH))
    ended = (written == END).cumsum(dim=1) > 0
    carried = (written >= CARRIERS.start) & (written < CARRIERS.stop) & ~ended
    carriers = written * carried
    # Each carrier's class, and how much more often it was given than written.
    classes = written.new_zeros(len(written), CARRIERS.stop).scatter(
        1, batch.carriers, batch.source
    )
    owed = torch.zeros_like(classes).scatter_add(1, batch.carriers, batch.carriers.sign())
    owed = owed.scatter_add(1, carriers, -carriers.sign())
    kept = ~ended & (ended[:, -1] & ~owed.any(dim=1))[:, None]
    written = torch.where(carriers == NOT_CARRIED, written, classes.gather(1, carriers))
    return tuple(each.cpu().numpy() for each in (written[kept], carriers[kept], kept.sum(dim=1)))


def back_translate(network: Transformer, lines: Examples) -> Examples:
    """`lines` with a source for each. Those that got none have no weight."""
    count = len(lines.weights)
    english = unlabelled(
        lines.target, lines.source, np.full(count, pieces.TEXT, np.int8), lines.weights
    )
    sizes = np.diff(lines.target.starts)
    order = np.argsort(sizes, kind="stable")[: np.count_nonzero(sizes <= _LONGEST)]
    if not len(order):
        return lines._replace(weights=0 * lines.weights)
    batch_of = np.cumsum(sizes[order] + 2) // _PIECES_AT_ONCE[network.positions.device.type]
    parts = []
    with bar("Back-translating", len(order)) as advance:
        for numbers in np.split(order, np.flatnonzero(np.diff(batch_of)) + 1):
            parts.append(_translate(network, english, numbers))
            advance(len(numbers))
    written, carriers, found = map(np.concatenate, zip(*parts, strict=True))
    by_line = np.argsort(order.repeat(found), kind="stable")
    lengths = np.zeros(count, np.int64)
    lengths[order] = found
    source = Side(
        written[by_line].astype(np.int16),
        carriers[by_line].astype(np.int8),
        offsets(lengths, np.int64),
    )
    return lines._replace(source=source, weights=lines.weights * (lengths > 0))
