"""An interpolated modified Kneser-Ney language model (Chen and Goodman 1998), and its pruning."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tiaoxu.grammar.vocabulary import BEGIN, END
from tiaoxu.lm.arpa import Ngrams
from tiaoxu.util.arrays import Array

ORDER = 4
_SMALL_CORPUS_DISCOUNTS = (0.5, 1.0, 1.5)


class Level(NamedTuple):
    """The n-grams of one order, with what pruning needs to know of them."""

    contexts: Array
    words: Array
    suffixes: Array  # each one's last words, as a place in the level below
    counts: Array
    weights: Array  # the mean weight of the sentences that have it
    probabilities: Array


def _with_boundaries(words: Array, starts: Array) -> Array:
    edges = np.stack([starts[:-1], starts[1:]], axis=1).ravel()
    return np.insert(words, edges, np.tile([BEGIN, END], len(starts) - 1))


def _count(text: Array, weights: Array, vocabulary_size: int, longest: int) -> list[Level]:
    size = vocabulary_size + 1  # the last word is <unk>
    unset = np.empty(0, np.float32)
    nowhere = np.zeros(size, np.int32)
    counts = np.bincount(text, minlength=size).astype(np.int32)
    means = np.where(counts, np.bincount(text, weights, size) / np.maximum(counts, 1), 1)
    counts[BEGIN] = 0
    words = np.arange(size, dtype=np.int32)
    levels = [Level(nowhere, words, nowhere, counts, means.astype(np.float32), unset)]
    ending_at = text  # the n-gram that ends at each place, or -1 if the sentence has just begun
    for _ in range(1, longest):
        places = np.flatnonzero((ending_at[:-1] >= 0) & (text[1:] != BEGIN)).astype(np.int32) + 1
        keys = ending_at[places - 1].astype(np.int64) << 32 | text[places]
        places = places[np.argsort(keys)]
        keys.sort()
        fresh = np.ones(len(keys), bool)
        fresh[1:] = keys[1:] != keys[:-1]
        firsts = np.flatnonzero(fresh)
        keys = keys[firsts]
        counts = np.diff(firsts, append=len(fresh)).astype(np.int32)
        contexts = (keys >> 32).astype(np.int32)
        suffixes = ending_at[places[firsts]]
        means = np.add.reduceat(weights[places], firsts) / counts.astype(np.float32)
        levels.append(Level(contexts, keys.astype(np.int32), suffixes, counts, means, unset))
        ending_at = np.full(len(text), -1, np.int32)
        ending_at[places] = np.cumsum(fresh, dtype=np.int32) - 1
    return levels


def _discounts(counts: Array) -> Array:
    """What is taken from a count of 0, 1, 2, and 3 or more."""
    seen = [np.count_nonzero(counts == count) for count in range(5)]
    if all(seen[1:]):
        share = seen[1] / (seen[1] + 2 * seen[2])
        found = [count - (count + 1) * share * seen[count + 1] / seen[count] for count in (1, 2, 3)]
        if min(found) > 0:
            return np.array([0, *found], np.float32)
    return np.array([0, *_SMALL_CORPUS_DISCOUNTS], np.float32)


def estimate(
    words: Array,
    starts: Array,
    vocabulary_size: int,
    weights: Array | None = None,
    longest: int = ORDER,
) -> list[Level]:
    """Count some sentences' n-grams, and smooth their probabilities. With `weights` for the
    sentences, each discounted count is scaled by its mean weight (Hsu and Glass 2008)."""
    weights = np.ones(len(starts) - 1, np.float32) if weights is None else weights
    by_token = np.repeat(weights, np.diff(starts) + 2)
    levels = _count(_with_boundaries(words, starts), by_token, vocabulary_size, longest)
    lower = np.array([1 / vocabulary_size], np.float32)  # any word but <s>, and <unk>
    for order, level in enumerate(levels):
        counts = level.counts
        if order + 1 < longest:
            # An n-gram counts once for each word seen before it, unless it opens a sentence.
            before = np.bincount(levels[order + 1].suffixes, minlength=len(counts))
            counts = np.where(before, before, counts).astype(np.int32)
        taken = _discounts(counts)[np.minimum(counts, 3)] * level.weights
        counts = counts.astype(np.float32) * level.weights
        totals, spare = (np.bincount(level.contexts, w).astype(np.float32) for w in (counts, taken))
        lower = (counts - taken + spare[level.contexts] * lower[level.suffixes]) / totals[
            level.contexts
        ]
        lower = lower.astype(np.float32)
        levels[order] = level._replace(probabilities=lower)
    return levels


def _backoffs(level: Level, above: Level) -> Array:
    """The weight that makes each context's probabilities sum to one."""
    size = len(level.words)
    left = 1 - np.bincount(above.contexts, above.probabilities, size)
    left_below = 1 - np.bincount(above.contexts, level.probabilities[above.suffixes], size)
    return np.asarray(np.maximum(left, 1e-7) / np.maximum(left_below, 1e-7), np.float32)


def as_ngrams(levels: list[Level]) -> list[Ngrams]:
    """In back-off form, as ARPA files and packed models hold them."""
    orders = []
    for level, above in zip(levels, [*levels[1:], None], strict=True):
        backoffs = (
            np.log10(_backoffs(level, above)) if above else np.zeros(len(level.words), np.float32)
        )
        log10s = np.minimum(np.log10(level.probabilities), 0)
        orders.append(Ngrams(level.contexts, level.words, log10s, backoffs))
    return orders


def usefulness(levels: list[Level], usable: Array) -> list[Array]:
    """What losing each n-gram would cost unseen text, in log likelihood.

    An n-gram is worth at least as much as any longer one that needs it, and nothing if one of its
    words is not `usable`.
    """
    worths = [np.where(usable, np.float32(np.inf), np.float32(-np.inf))]
    allowed = usable
    for below, level in pairwise(levels):
        allowed = allowed[level.contexts] & usable[level.words]
        backed_off = _backoffs(below, level)[level.contexts] * below.probabilities[level.suffixes]
        expected = level.counts - _discounts(level.counts)[np.minimum(level.counts, 3)]
        worth = (expected * level.weights * np.log(level.probabilities / backed_off)).astype(
            np.float32
        )
        worths.append(np.where(allowed, worth, np.float32(-np.inf)))
    for order in range(len(levels) - 1, 1, -1):
        for needed in (levels[order].contexts, levels[order].suffixes):
            np.maximum.at(worths[order - 1], needed, worths[order])
    return worths


def select(levels: list[Level], keep: list[Array]) -> list[Level]:
    """The flagged n-grams, renumbered. Every context and suffix of one must be flagged too."""
    selected = []
    places = np.zeros(1, np.int32)
    words = np.cumsum(keep[0], dtype=np.int32) - 1
    for level, kept in zip(levels, keep, strict=True):
        part = Level(*(column[kept] for column in level))
        contexts = places[part.contexts]
        suffixes = places[part.suffixes]
        selected.append(
            part._replace(contexts=contexts, words=words[part.words], suffixes=suffixes)
        )
        places = np.cumsum(kept, dtype=np.int32) - 1
    return selected
