"""Rules as the search sees them: target sides, scored and sorted under one set of weights."""

from typing import NamedTuple

import numpy as np

from tiaoxu.kernels import Array, Record, allocating, frozen, inlined, kernel
from tiaoxu.lm.binding import UNKNOWN
from tiaoxu.lm.chart import LN_10, Chart, append_word, clear, empty, has_room

# `score` leaves the language model out; `promise` adds what it says of the rule's words alone.
RANKED = np.dtype([("rule", "i4"), ("score", "f4"), ("promise", "f4")])
NO_FEATURE = -1
# Symbols past the vocabulary are copied words: its size plus their number in the language model,
# or, if that lacks them too, any number from here on that tells them apart.
UNLISTED = 1 << 30


# The features that depend on where a rule is applied, by their place in a row of values.
SITED = (
    "parse",
    "cohesion",
    "order_of_one",
    "order_of_two",
    "two_variables",
    "word_choice",
    "word_drop",
    "word_sequence",
    "length_if_rare",
    "length_if_short",
)
PARSE, COHESION, ORDER_OF_ONE, ORDER_OF_TWO, TWO_VARIABLES = range(5)
WORD_CHOICE, WORD_DROP, WORD_SEQUENCE, LENGTH_IF_RARE, LENGTH_IF_SHORT = range(5, 10)
SITED_COUNT = len(SITED)
UNRANKED = frozen(np.empty(0, RANKED))
NO_VALUES = frozen(np.empty((0, SITED_COUNT), np.float32))


class Scoring(NamedTuple):
    """The weights, and the features that the search counts itself, by their place among them."""

    weights: Array
    lm_words: Array  # the language model's number for each word of the target vocabulary
    lm_feature: int
    word_feature: int  # minus one for each word
    sited_features: Array
    sited_weights: Array


class Book(NamedTuple):
    first_symbol: Array
    symbols: Array
    links: Array
    features: Array
    estimates: Array
    columns: Array  # the feature that each column holds
    count_feature: int  # plus one for each rule used
    # What edges index, best first. Without it they index rules, until `listing` ranks those.
    ranked: Array = UNRANKED
    values: Array = NO_VALUES  # the sited features of each of `ranked`, if it has any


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


@inlined
def enter_rule(book: Book, scoring: Scoring, rule: int, entry: Record) -> None:
    weights = scoring.weights
    score = 0.0 if book.count_feature == NO_FEATURE else weights[book.count_feature]
    for column in range(len(book.columns)):
        if book.columns[column] != NO_FEATURE:
            score += weights[book.columns[column]] * book.features[rule, column]
    for position in range(book.first_symbol[rule], book.first_symbol[rule + 1]):
        score -= weights[scoring.word_feature] * is_word(book.symbols[position])
    entry.rule, entry.score = rule, score
    entry.promise = score + weights[scoring.lm_feature] * book.estimates[rule]


@kernel
def sort_rules(ranked: Array, values: Array, first: int, end: int) -> None:
    """By insertion, since runs are short and stored nearly in order."""
    for newest in range(first + 1, end):
        place = newest
        while place > first and ranked[place - 1].promise < ranked[place].promise:
            a, b = ranked[place - 1], ranked[place]
            a.rule, a.score, a.promise, b.rule, b.score, b.promise = (
                b.rule, b.score, b.promise, a.rule, a.score, a.promise,
            )  # fmt: skip
            for kind in range(SITED_COUNT if len(values) else 0):
                above = values[place - 1, kind]
                values[place - 1, kind], values[place, kind] = values[place, kind], above
            place -= 1


@allocating
def _rank(book: Book, scoring: Scoring, first_rule: Array) -> Array:
    ranked = np.empty(len(book.estimates), RANKED)
    values = np.empty((0, SITED_COUNT), np.float32)
    for rule in range(len(ranked)):
        enter_rule(book, scoring, rule, ranked[rule])
    for group in range(len(first_rule) - 1):
        sort_rules(ranked, values, first_rule[group], first_rule[group + 1])
    return ranked


def rank_book(book: Book, scoring: Scoring, first_rule: Array) -> Book:
    """Score all rules ahead of time, and sort each group `first_rule[i]:first_rule[i + 1]`."""
    return book._replace(ranked=frozen(_rank(book, scoring, frozen(first_rule))))
