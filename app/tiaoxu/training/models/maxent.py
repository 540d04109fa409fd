"""Trains the maximum-entropy classifier, with its regularisation chosen on held-out examples."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from tiaoxu.features.reordering import maxent
from tiaoxu.features.reordering.maxent import (
    NO_KEY,
    TEMPLATES,
    USUAL_TEMPLATES,
    feature_key,
    feature_row,
    reads_target,
)
from tiaoxu.features.reordering.patterns import CLASS_LABELS, NO_RULE, TARGET_PATTERNS
from tiaoxu.grammar.table import NO_NODE, Trie
from tiaoxu.nn.layers import add, assign, normalise
from tiaoxu.nn.weights import stepped
from tiaoxu.util.arrays import Array, frozen
from tiaoxu.util.kernels import allocating, inlined
from tiaoxu.util.parallel import CORES

SMOOTHING = 0.03  # the share of labels that is taken to be the aligner's mistake
_MOST_FEATURES = 250_000
_LEAST_COUNT = 3
_PENALTIES = (0.3, 1.0, 3.0, 10.0)  # the inverse variances of the Gaussian priors that are tried
_EPOCHS = 3
_RATE = 0.2
_STEP = 1 / 8  # what a stored weight is rounded to


@allocating
def _keys(templates: Array, instances: Array, sides: tuple[Array, Array], place: int) -> Array:
    keys = np.empty(len(instances), np.int32)
    for number, instance in enumerate(instances):
        unseen = instance.label == NO_RULE and reads_target(templates[instance.pattern, place])
        keys[number] = NO_KEY if unseen else feature_key(templates, instance, sides, place)
    return keys


def _commonest_features(
    templates: Array, instances: Array, sides: tuple[Array, Array]
) -> tuple[Array, Array]:
    found = [
        np.unique(_keys(templates, instances, sides, n), return_counts=True)
        for n in range(TEMPLATES)
    ]
    keys, counts = map(np.concatenate, zip(*found, strict=True))
    chosen = np.argsort(-np.where(keys == NO_KEY, 0, counts), kind="stable")[:_MOST_FEATURES]
    chosen = chosen[(counts[chosen] >= _LEAST_COUNT) & (keys[chosen] != NO_KEY)]
    keys, firsts = np.unique(keys[chosen], return_index=True)
    return keys, counts[chosen[firsts]]


@inlined
def _errors(logits: Array, shares: Array, label: int) -> float:
    """Replace the logits by the gradient of the smoothed cross-entropy; return the plain one."""
    add(logits, shares)
    normalise(logits)
    loss = -logits[label]
    total = 0.0
    for share in shares[: len(logits)]:
        total += np.exp(share)
    for other in range(len(logits)):
        wanted = (1 - SMOOTHING) * (other == label) + SMOOTHING * np.exp(shares[other]) / total
        logits[other] = np.exp(logits[other]) - wanted
    return float(loss)


@allocating
def _sweep(
    templates: Array,
    index: Trie,
    instances: Array,
    sides: tuple[Array, Array],
    shares: Array,
    weights: Array,
    squares: Array,
    decays: Array,
    rate: float,
) -> float:
    """One pass of AdaGrad over both heads; return the total cross-entropy."""
    rows = np.empty(TEMPLATES, np.int64)
    total = 0.0
    errors = np.empty(CLASS_LABELS, np.float32)
    nothing = np.zeros(CLASS_LABELS, np.float32)
    for instance in instances:
        for template in range(TEMPLATES):
            rows[template] = feature_row(index, feature_key(templates, instance, sides, template))
        for head in (1, 0):
            if head and instance.label == NO_RULE:
                continue
            assign(errors, nothing)
            for template in range(TEMPLATES):
                if not head and reads_target(templates[instance.pattern, template]):
                    rows[template] = NO_NODE
                if rows[template] != NO_NODE:
                    add(errors, weights[rows[template], head])
            size = TARGET_PATTERNS if head else CLASS_LABELS
            total += _errors(errors[:size], shares[instance.pattern], instance.label)
            for row in rows:
                if row == NO_NODE:
                    continue
                own = weights[row, head]
                seen = squares[row, head]
                decay = decays[row]
                for label in range(size):
                    slope = errors[label] + decay * own[label]
                    seen[label] += slope * slope
                    own[label] -= np.float32(rate) * slope / np.sqrt(seen[label])
    return total


def train_maxent(
    instances: Array,
    held_out: Array,
    source: Array,
    target: Array,
    shares: Array,
    templates: Array = USUAL_TEMPLATES,
) -> dict[str, Array]:
    """`shares` are the log shares of the labels among the examples, which are shuffled."""
    sides = frozen(source), frozen(target)
    keys, counts = _commonest_features(templates, instances, sides)
    index = maxent.index_keys(keys)

    def fit(penalty: float) -> tuple[float, Array]:
        weights = np.zeros((len(keys), 2, CLASS_LABELS), np.float32)
        state = weights, np.full_like(weights, 0.1), (penalty / counts).astype(np.float32)
        for epoch in range(_EPOCHS):
            _sweep(templates, index, instances, sides, shares, *state, _RATE / (1 + epoch))
        return _sweep(templates, index, held_out, sides, shares, *state, 0.0), weights

    with ThreadPoolExecutor(CORES) as threads:
        _, weights = min(threads.map(fit, _PENALTIES), key=lambda each: each[0])
    return {"key_steps": np.diff(keys, prepend=0).astype(np.int32), **stepped(weights, _STEP)}
