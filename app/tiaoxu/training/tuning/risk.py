"""Minimum risk training (Smith and Eisner 2006): climbs the BLEU that is expected when each
sentence's candidates are drawn by their scores. Unlike MERT's, that surface is smooth, so two
dozen weights move together and do not chase single sentences."""

from collections.abc import Sequence

import numpy as np

from tiaoxu.training.tuning.mert import LENGTH, ORDER, REFERENCE, Pool, spreads_of
from tiaoxu.util.arrays import Array
from tiaoxu.util.kernels import kernel, vectorised

_STEPS = 60
_RATE = 0.2
# The sum of how many nats each feature typically moves a candidate, in the two kinds of climb.
_SHARP = 70.0
_BLURRED = 12.0
_CLEARLY = 0.03  # in log BLEU
_LEAST_SPREAD = 0.8
_PULL = 0.0006  # towards the starting weights, near which the lists can be trusted


@vectorised
def _expect(pool: Pool, weights: Array, chances: Array, totals: Array) -> None:
    for sentence in range(len(pool.starts) - 1):
        first = pool.starts[sentence]
        end = pool.starts[sentence + 1]
        top = -1e30
        total = 0.0
        for row in range(first, end):
            score = 0.0
            for column in range(len(weights)):
                score += pool.features[row, column] * weights[column]
            chances[row] = score
            top = max(top, score)
        for row in range(first, end):
            chances[row] = np.exp(chances[row] - top) if chances[row] > top - 12 else 0.0
            total += chances[row]
        for row in range(first, end):
            chances[row] /= total
            for column in range(len(totals) if chances[row] else 0):
                totals[column] += chances[row] * pool.statistics[row, column]


@kernel
def _add_gradient(pool: Pool, chances: Array, slopes: Array, gains: Array, gradient: Array) -> None:
    for sentence in range(len(pool.starts) - 1):
        first = pool.starts[sentence]
        end = pool.starts[sentence + 1]
        mean = 0.0
        for row in range(first, end):
            gains[row] = 0.0
            for column in range(len(slopes) if chances[row] else 0):
                gains[row] += slopes[column] * pool.statistics[row, column]
            mean += chances[row] * gains[row]
        for row in range(first, end):
            for column in range(len(gradient) if chances[row] else 0):
                gradient[column] += chances[row] * (gains[row] - mean) * pool.features[row, column]


def expected_bleu(pool: Pool, weights: Array) -> tuple[float, Array]:
    """The log of the BLEU of the expected counts, and its gradient."""
    chances = np.empty(len(pool.features))
    totals = np.full(pool.statistics.shape[1], 0.1)
    _expect(pool, weights, chances, totals)
    matches = totals[:ORDER]
    written = totals[ORDER : 2 * ORDER]
    shortfall = 1 - totals[REFERENCE] / totals[LENGTH]
    softness = 0.01  # rounds off the corner of the brevity penalty
    penalty = -softness * np.logaddexp(0, -shortfall / softness)
    slope = np.exp(-np.logaddexp(0, shortfall / softness)) * totals[REFERENCE] / totals[LENGTH] ** 2
    slopes = np.concatenate([1 / matches / ORDER, -1 / written / ORDER, [slope]])
    gradient = np.zeros(len(weights))
    _add_gradient(pool, chances, slopes, np.empty(len(chances)), gradient)
    return float(np.log(matches / written).mean() + penalty), gradient


def _climb(
    pools: Sequence[Pool], scales: Array, start: Array, sharpness: float
) -> tuple[float, Array]:
    start = start * sharpness / np.abs(start).sum()
    place = start.copy()
    momentum = np.zeros_like(start)
    energy = np.zeros_like(start)
    for step in range(1, _STEPS + 1):
        heights, gradients = zip(
            *(expected_bleu(pool, place * scales) for pool in pools), strict=True
        )
        gradient = np.mean(gradients, axis=0) * scales - _PULL * (place - start)
        momentum = 0.8 * momentum + 0.2 * gradient
        energy = energy + gradient**2
        place += _RATE * (1 - step / (_STEPS + 1)) * momentum / np.sqrt(energy / step + 1e-12)
        place *= sharpness / np.abs(place).sum()
    return float(np.mean(heights)), place / sharpness


def optimise(pools: Sequence[Pool], weights: Array) -> Array:
    """Each pool counts the same, and has its own brevity penalty, so that one kind of text cannot
    come out long to make up for another. Weights are scaled by how much their features vary."""
    spreads = np.mean([spreads_of(pool) for pool in pools], axis=0)
    # The lists say little of a feature that seldom differs in them, so it must not run far.
    spreads = np.where(spreads > 0, np.maximum(spreads, _LEAST_SPREAD), 0)
    free = spreads > 0
    size = np.abs(weights * spreads).sum()
    if not size:
        return weights
    scales = np.divide(1, spreads, where=free, out=np.zeros_like(spreads))
    near = _climb(pools, scales, weights * spreads, _SHARP)
    # From bad weights only a blurred surface has a slope. Its answer must be clearly better.
    far = _climb(pools, scales, _climb(pools, scales, weights * spreads, _BLURRED)[1], _SHARP)
    place = far[1] if far[0] > near[0] + _CLEARLY else near[1]
    return np.where(free, place * scales * size, weights)
