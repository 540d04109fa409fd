"""Minimum error rate training (Och 2003): exact line searches over k-best lists."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from tiaoxu.util.arrays import Array
from tiaoxu.util.kernels import allocating, inlined, kernel
from tiaoxu.util.parallel import CORES

ORDER = 4
LENGTH = 2 * ORDER  # after the matches and totals of each order
REFERENCE = 2 * ORDER + 1
_SAMPLES = 8
_SWEEPS = 3
_LONGEST_STEP = 0.25  # of the weights' size; further out, the lists no longer say what would happen


class Pool(NamedTuple):
    """Candidate translations, those of one sentence together."""

    starts: Array
    features: Array
    statistics: Array


@inlined
def _agreement(left: Array, first: int, right: Array, second: int) -> int:
    size = 0
    while size < min(ORDER, len(left) - first, len(right) - second):
        if left[first + size] != right[second + size]:
            break
        size += 1
    return size


@allocating
def bleu_statistics(words: Array, reference: Array) -> Array:
    """The matches and totals of each order, and both lengths."""
    statistics = np.zeros(REFERENCE + 1, np.int32)
    used = np.zeros((ORDER, len(reference)), np.bool_)
    for start in range(len(words)):
        matched = 0  # a bit for each order
        for other in range(len(reference)):
            for order in range(_agreement(words, start, reference, other)):
                if not matched >> order & 1 and not used[order, other]:
                    used[order, other] = True
                    matched = matched | 1 << order
                    statistics[order] += 1
    for order in range(ORDER):
        statistics[ORDER + order] = max(len(words) - order, 0)
    statistics[LENGTH], statistics[REFERENCE] = len(words), len(reference)
    return statistics


@kernel
def bleu(statistics: Array) -> float:
    """From summed `bleu_statistics`, out of 100."""
    log_score = min(0.0, 1 - statistics[REFERENCE] / max(statistics[LENGTH], 1))
    for order in range(ORDER):
        log_score += np.log(max(statistics[order], 0.1) / max(statistics[ORDER + order], 1)) / ORDER
    return float(100 * np.exp(log_score))


@kernel
def _project(features: Array, direction: Array, out: Array) -> None:
    for row in range(len(features)):
        total = 0.0
        for column in range(len(direction)):
            total += features[row, column] * direction[column]
        out[row] = total


@kernel
def _best_at(scores: Array, slopes: Array, first: int, end: int, step: float) -> int:
    best = first
    for other in range(first + 1, end):
        if scores[other] + step * slopes[other] > scores[best] + step * slopes[best]:
            best = other
    return best


@kernel
def _overtaker(
    scores: Array, slopes: Array, first: int, end: int, leader: int
) -> tuple[float, int]:
    """The step at which another candidate first passes the leader, and which."""
    nearest = np.inf
    passer = leader
    for other in range(first, end):
        gain = slopes[other] - slopes[leader]
        if gain > 1e-9 and scores[leader] - scores[other] < nearest * gain:
            nearest = (scores[leader] - scores[other]) / gain
            passer = other
    return nearest, passer


@allocating
def line_search(
    pool: Pool, repeats: Array, scores: Array, slopes: Array, reach: float
) -> tuple[float, float]:
    """The step within `reach` that gives the best BLEU, and that BLEU. Sentences count `repeats`
    times each."""
    totals = np.zeros(pool.statistics.shape[1], np.int64)
    changes = [(reach, 0, 0, 0)]  # the step, the sentence, its leader before and after
    for sentence in range(len(repeats)):
        if not repeats[sentence]:
            continue
        first, end = pool.starts[sentence], pool.starts[sentence + 1]
        leader = _best_at(scores, slopes, first, end, -reach)
        totals += repeats[sentence] * pool.statistics[leader]
        step, passer = _overtaker(scores, slopes, first, end, leader)
        while step < reach:
            changes.append((step, sentence, leader, passer))
            leader = passer
            step, passer = _overtaker(scores, slopes, first, end, leader)
    best_step = 0.0
    best = -1.0
    left = -reach
    for change in np.argsort(np.array([entry[0] for entry in changes])):
        step, sentence, before, after = changes[change]
        if step - left > 1e-7:
            middle = 0.0 if left < 0 < step else (left + step) / 2
            score = bleu(totals)
            if score > best or (score == best and abs(middle) < abs(best_step)):
                best_step = middle
                best = score
        for column in range(len(totals)):
            gained = pool.statistics[after, column] - pool.statistics[before, column]
            totals[column] += repeats[sentence] * gained
        left = step
    return best_step, best


def _climb(pool: Pool, start: Array, spreads: Array, seed: tuple[int, int]) -> Array:
    random = np.random.default_rng(seed)
    sentences = len(pool.starts) - 1
    repeats = np.bincount(random.integers(sentences, size=sentences), minlength=sentences)
    free = spreads > 0
    scales = np.divide(1, spreads, where=free, out=np.zeros_like(spreads))
    weights = start.copy()
    size = np.abs(start * spreads).sum()
    scores = np.empty(len(pool.features))
    slopes = np.empty(len(pool.features))
    _project(pool.features, weights, scores)
    for _ in range(_SWEEPS):
        mixed = random.normal(size=(free.sum(), len(free))) * free
        directions = np.concatenate([np.eye(len(free))[free], mixed])
        for direction in random.permutation(directions / np.abs(directions).sum(1, keepdims=True)):
            _project(pool.features, direction * scales, slopes)
            step, _ = line_search(pool, repeats, scores, slopes, _LONGEST_STEP * size)
            weights += step * direction * scales
            scores += step * slopes
    weights[free] *= size / np.abs(weights * spreads).sum()
    return weights


def spreads_of(pool: Pool) -> Array:
    """How much each feature differs between a sentence's candidates."""
    firsts = np.repeat(pool.features[pool.starts[:-1]], np.diff(pool.starts), axis=0)
    spreads = np.abs(pool.features - firsts).mean(axis=0, dtype=np.float64)
    spreads[spreads < 1e-4] = 0  # no choice turns on such a feature, so its weight stays
    return np.asarray(spreads)


def optimise(pool: Pool, weights: Array, seed: int) -> Array:
    """Better weights: the mean of climbs on resampled sentences, which is steadier than one."""
    spreads = spreads_of(pool)
    if not (weights * spreads).any():
        return weights
    with ThreadPoolExecutor(CORES) as threads:
        climbs = threads.map(lambda n: _climb(pool, weights, spreads, (seed, n)), range(_SAMPLES))
        return np.asarray(np.mean(list(climbs), axis=0))
