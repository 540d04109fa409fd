"""How much each file of the corpus counts, judged by how like the tuning text it is.

The tuning text's words are modelled as a mixture of the files' (Foster and Kuhn 2007). A file that
has a larger share of the mixture than of the corpus counts for more.
"""

from collections.abc import Sequence

import numpy as np

from tiaoxu.util.arrays import Array

_ROUNDS = 30
_SMOOTHING = 5000.0  # words of the whole corpus that are added to each file's
# A file's share is only a rough guide, so its effect is damped and bounded.
_DAMPING = 0.5
_LEAST = 0.3
_MOST = 4.0


def _mixture(likelihoods: Array, shares: Array) -> Array:
    """By expectation maximisation. `likelihoods` has a row for each word of the tuning text."""
    for _ in range(_ROUNDS):
        joint = likelihoods * shares
        shares = (joint / joint.sum(axis=1, keepdims=True)).mean(axis=0)
    return shares


def file_weights(words: Array, files: Array, samples: Sequence[Array], count: int) -> Array:
    """A weight for each of `count` files, one for the average word. `files` has each word's file.
    Each of the `samples` of tuning text counts the same."""
    sizes = np.bincount(files, minlength=count)
    samples = [sample for sample in samples if len(sample)]
    if not samples or np.count_nonzero(sizes) < 2:
        return np.ones(count, np.float32)
    vocabulary = max(words.max(), *map(np.max, samples)) + 1
    counts = np.stack(
        [np.bincount(words[files == f], minlength=vocabulary) for f in range(count)], 1
    )
    overall = (counts.sum(axis=1, keepdims=True) + 0.1) / len(words)
    own = sizes / len(words)
    mixtures = [
        _mixture((counts[sample] + _SMOOTHING * overall[sample]) / (sizes + _SMOOTHING), own)
        for sample in samples
    ]
    ratios = np.mean(mixtures, axis=0) / np.maximum(own, 1e-12)
    weights = np.clip(ratios**_DAMPING, _LEAST, _MOST)
    return np.asarray(np.where(sizes, weights / (weights @ own), 1), np.float32)
