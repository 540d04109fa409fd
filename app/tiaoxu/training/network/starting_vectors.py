"""First values for the pieces' vectors, from counts. They say at once what the network would be
slow to learn: which pieces are alike, and which translate each other."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from tiaoxu.network.pieces import CARRIERS, END
from tiaoxu.training.network.batches import Examples, Side
from tiaoxu.training.network.transformer import Transformer
from tiaoxu.util.arrays import Array
from tiaoxu.util.kernels import kernel

_CONTEXTS = 2000  # the commonest pieces
_REACH = 4  # pieces on each side
_BEFORE, _AFTER, _NEAR = range(3)
# The lengths of a vector's parts. The random one keeps pieces apart that have the same counts.
_FROM_CONTEXTS = 0.6
_FROM_ENGLISH = 0.7
_RANDOM = 0.3


@kernel
def _count_contexts(side: Side, ranks: Array, counts: Array) -> None:
    for line in range(len(side.starts) - 1):
        pieces = side.pieces[side.starts[line] : side.starts[line + 1]]
        for place, piece in enumerate(pieces):
            for other in range(max(place - _REACH, 0), min(place + _REACH + 1, len(pieces))):
                kind = _BEFORE if other == place - 1 else _AFTER if other == place + 1 else _NEAR
                if other != place and ranks[pieces[other]] < _CONTEXTS:
                    counts[piece, kind, ranks[pieces[other]]] += 1


@kernel
def _count_links(examples: Examples, counts: Array) -> None:
    source, target = examples.source, examples.target
    for pair in range(len(examples.weights)):
        for place in range(target.starts[pair], target.starts[pair + 1]):
            link = examples.links[place]
            if link > 0:
                counts[source.pieces[source.starts[pair] + link - 1], target.pieces[place]] += 1


def _association(counts: Tensor) -> Tensor:
    """Pointwise mutual information, in place; but smoothed, so that it is never negative."""
    rows, columns = counts.sum(dim=1, keepdim=True) + 1, counts.sum(dim=0) + 1
    return counts.mul_(rows.sum()).div_(rows).div_(columns).log1p_()


def _by_context(side: Side, pieces: int, size: int) -> Tensor:
    """Vectors of length one, from the main axes of their contexts (Levy and Goldberg 2014)."""
    ranks = np.argsort(np.argsort(-np.bincount(side.pieces, minlength=pieces)))
    counts = torch.zeros(pieces, 3, _CONTEXTS)
    _count_contexts(side, ranks, counts.numpy())
    contexts = normalize(_association(counts.flatten(1)))
    axes, lengths, _ = torch.pca_lowrank(contexts, min(size, pieces))
    turn = torch.nn.init.orthogonal_(torch.empty(len(lengths), size))  # so that no axis stands out
    return normalize(axes * lengths.sqrt() @ turn)


@torch.no_grad()
def start_vectors(network: Transformer, pairs: Examples, english: Side) -> None:
    """Set a new network's vectors and biases. `english` is all that there is, paired or not."""
    shape = network.shape
    targets = _by_context(english, shape.target_pieces, shape.size)
    network.scorer.vectors.mul_(_RANDOM).add_(targets, alpha=_FROM_CONTEXTS)
    counts = np.bincount(pairs.target.pieces, minlength=shape.target_pieces)
    counts[END] = len(pairs.weights)
    counts[CARRIERS] = np.count_nonzero(pairs.target.carriers) // len(CARRIERS)
    network.scorer.biases.copy_(torch.tensor(np.log((counts + 1) / counts.mean())))

    links = torch.zeros(shape.source_pieces, shape.target_pieces)
    _count_links(pairs, links.numpy())
    sources = _by_context(pairs.source, shape.source_pieces, shape.size)
    network.source_vectors.mul_(_RANDOM).add_(sources, alpha=_FROM_CONTEXTS)
    network.source_vectors.add_(normalize(links @ targets), alpha=_FROM_ENGLISH)
