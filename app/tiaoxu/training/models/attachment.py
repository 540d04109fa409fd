"""Trains the attachment model on the pairs of family members whose links show a clear order."""

import numpy as np

from tiaoxu.nn.weights import stepped
from tiaoxu.syntax.attachment import (
    FEATURES,
    WEIGHTS,
    find_movable,
    find_slots,
    new_slots,
)
from tiaoxu.syntax.parsed import Parsed, member_span, parsed
from tiaoxu.training.data.parses import Parses
from tiaoxu.training.rules.phrases import NO_PHRASE, Phrases, translation_of
from tiaoxu.util.arrays import Array
from tiaoxu.util.kernels import allocating, inlined

_EPOCHS = 2
_RATE = 0.15
_DAMPING = 0.5  # AdaGrad's first sum of squares, so that one example moves a weight little
_STEP = 1 / 16  # what a stored weight is rounded to


@inlined
def _descend(weights: Array, slots: Array, swapped: bool, importance: float) -> None:
    """One step of AdaGrad. `weights` has each weight, and its sum of squared slopes."""
    odds = 0.0
    for slot in slots:
        odds += weights[slot, 0]
    slope = importance * (1 / (1 + np.exp(-odds)) - swapped)
    for slot in slots:
        weights[slot, 1] += slope * slope
        weights[slot, 0] -= _RATE * slope / np.sqrt(_DAMPING + weights[slot, 1])


@allocating
def _learn_clause(weights: Array, text: Phrases, first_word: int, clause: Parsed) -> None:
    pair = text.pair_of[first_word]
    family = np.empty(len(clause.words), np.int64)
    places = np.empty(len(clause.words), np.int64)  # of each member's English, if that is clear
    slots = new_slots()
    for head in range(clause.limit):
        members = family[: find_movable(clause, head, family)]
        for second, word in enumerate(members):
            start, end = member_span(clause, head, word)
            low, high = translation_of(text, pair, first_word + start, first_word + end)
            places[second] = -1 if high == NO_PHRASE else low
            for first in range(second):
                if min(places[first], places[second]) >= 0:
                    find_slots(clause, head, members, first, second, slots)
                    swapped = places[second] < places[first]
                    _descend(weights, slots[:FEATURES], swapped, text.weights[pair])


@allocating
def _sweep(weights: Array, text: Phrases, parses: Parses, clauses: Array) -> None:
    for start, end in clauses:
        clause = parsed(text.source[start:end], parses.tags[start:end], parses.heads[start:end])
        _learn_clause(weights, text, start, clause)


def train_attachment(text: Phrases, parses: Parses) -> dict[str, Array]:
    """The arrays of the model's file."""
    bounds = np.flatnonzero(text.opens_clause)
    clauses = np.stack([bounds[:-1], bounds[1:]], axis=1)
    weights = np.zeros((WEIGHTS, 2), np.float32)
    chance = np.random.default_rng(0)
    for _ in range(_EPOCHS):
        _sweep(weights, text, parses, chance.permutation(clauses))
    return stepped(weights[:, 0], _STEP)
