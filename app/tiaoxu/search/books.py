"""Rules as the search sees them: target sides, scored and sorted under one set of weights."""

from typing import NamedTuple

import numpy as np

from tiaoxu.kernels import Array, allocating, frozen, inlined, kernel
from tiaoxu.lm.binding import UNKNOWN
from tiaoxu.lm.chart import LN_10, Chart, append_word, clear, empty, has_room

# `score` leaves the language model out; `promise` adds what it says of the rule's words alone.
RANKED = np.dtype([("rule", "i4"), ("score", "f4"), ("promise", "f4")])
NO_FEATURE = -1
# Symbols past the vocabulary are copied words: its size plus their number in the language model,
# or, if that lacks them too, any number from here on that tells them apart.
UNLISTED = 1 << 30


class Scoring(NamedTuple):
    """The weights, and the features that the search counts itself, by their place among them."""

    weights: Array
    lm_words: Array  # the language model's number for each word of the target vocabulary
    lm_feature: int
    word_feature: int  # minus one for each word


class Book(NamedTuple):
    first_symbol: Array
    symbols: Array
    features: Array
    columns: Array  # the feature that each column holds
    count_feature: int  # plus one for each rule used
    ranked: Array  # what edges index


@inlined
def lm_word(lm_words: Array, symbol: int) -> int:
    if symbol < len(lm_words):
        return int(lm_words[symbol])
    return symbol - len(lm_words) if symbol < UNLISTED else UNKNOWN


@inlined
def is_word(symbol: int) -> bool:
    return symbol > 1  # neither a variable nor a sentence boundary


@kernel
def add_rule_features(book: Book, scoring: Scoring, rule: int, features: Array) -> None:
    """Add all that one use of a rule counts for, except to the language model."""
    for column in range(len(book.columns)):
        if book.columns[column] != NO_FEATURE:
            features[book.columns[column]] += book.features[rule, column]
    if book.count_feature != NO_FEATURE:
        features[book.count_feature] += 1.0
    for position in range(book.first_symbol[rule], book.first_symbol[rule + 1]):
        features[scoring.word_feature] -= is_word(book.symbols[position])


@allocating
def estimate_rules(chart: Chart, lm_words: Array, first_symbol: Array, symbols: Array) -> Array:
    """For each rule, the log probability of its runs of words, each without context."""
    estimates = np.empty(len(first_symbol) - 1, np.float32)
    _estimate_rules(chart, lm_words, first_symbol, symbols, estimates)
    return estimates


@kernel
def _estimate_rules(
    chart: Chart, lm_words: Array, first_symbol: Array, symbols: Array, estimates: Array
) -> None:
    for rule in range(len(estimates)):
        if not has_room(chart, first_symbol[rule + 1] - first_symbol[rule]):
            clear(chart)
        log10, state = 0.0, empty()[1]
        for position in range(first_symbol[rule], first_symbol[rule + 1]):
            if symbols[position] < 0:
                state = empty()[1]
            elif has_room(chart, 1):
                word = lm_word(lm_words, symbols[position])
                log10, state, _, _ = append_word(chart, (log10, state, 0, False), word)
        estimates[rule] = log10 * LN_10


@allocating
def _rank(book: Book, scoring: Scoring, estimates: Array, first_rule: Array) -> Array:
    ranked = np.empty(len(estimates), RANKED)
    _rank_into(book, scoring, estimates, first_rule, np.zeros(len(scoring.weights)), ranked)
    return ranked


@kernel
def _rank_into(
    book: Book,
    scoring: Scoring,
    estimates: Array,
    first_rule: Array,
    features: Array,
    ranked: Array,
) -> None:
    weights = scoring.weights
    for group in range(len(first_rule) - 1):
        for rule in range(first_rule[group], first_rule[group + 1]):
            add_rule_features(book, scoring, rule, features)
            score = 0.0
            for feature in range(len(weights)):
                score, features[feature] = score + weights[feature] * features[feature], 0.0
            promise = np.float32(score + weights[scoring.lm_feature] * estimates[rule])
            place = rule  # insertion sort: groups are short and stored nearly in order
            while place > first_rule[group] and ranked[place - 1].promise < promise:
                moved, above = ranked[place], ranked[place - 1]
                moved.rule, moved.score, moved.promise = above.rule, above.score, above.promise
                place -= 1
            ranked[place].rule, ranked[place].score, ranked[place].promise = rule, score, promise


UNRANKED = frozen(np.empty(0, RANKED))


def rank_book(book: Book, scoring: Scoring, estimates: Array, first_rule: Array) -> Book:
    """Score the rules, and sort each group `first_rule[i]:first_rule[i + 1]` best first."""
    return book._replace(ranked=frozen(_rank(book, scoring, frozen(estimates), frozen(first_rule))))
