"""Rules as the search sees them: target sides, scored and ranked under one set of weights."""

from typing import NamedTuple

import numpy as np

from tiaoxu.grammar.vocabulary import END
from tiaoxu.lm.binding import UNKNOWN
from tiaoxu.lm.chart import LN_10, Chart, append_word, clear, empty, has_room
from tiaoxu.util.arrays import Array, Record, frozen
from tiaoxu.util.kernels import allocating, inlined

# `score` leaves the language model out; `heuristic` adds what it says of the rule's words alone.
# `column` is where a `per_edge` grammar keeps the entry's values, which sorting does not move.
RANKED = np.dtype([("rule", "i4"), ("score", "f4"), ("heuristic", "f4"), ("column", "i4")])
NO_FEATURE = -1
# Symbols past the vocabulary are copied words: its size plus their number in the language model,
# or, if that lacks them too, any number from here on that tells them apart.
UNLISTED = 1 << 30
PARSE = 0  # the context feature that decoders set on their edges; the others follow it

_CONTEXT_GAIN = 1.0  # in nats, for the first word of a run

_UNRANKED = frozen(np.empty(0, RANKED))
_NO_ORIGINS = frozen(np.empty(0, np.int32))
_NO_VALUES = frozen(np.empty((0, 0), np.float32))


class Scoring(NamedTuple):
    """The weights, and the features that the search counts itself, by their place among them."""

    weights: Array
    lm_words: Array  # the language model's number for each word of the target vocabulary
    lm_feature: int
    word_feature: int  # minus one for each word
    # Those that depend on where a rule is applied, one for each row of `values`.
    context_features: Array
    context_weights: Array


class Grammar(NamedTuple):
    """Rules that edges can point into: a rule table's, the glue rules, or translation options."""

    first_symbol: Array
    symbols: Array
    links: Array
    features: Array
    estimates: Array
    columns: Array  # the feature that each column holds
    count_feature: int  # plus one for each rule used
    # Whether its rules are ranked afresh for each edge. Context features score only such rules.
    per_edge: bool = True
    ranked: Array = _UNRANKED  # what edges index, best first; until it is made, they index rules
    values: Array = _NO_VALUES  # [context feature, an entry's column], if it is `per_edge`
    # If its rules were made for one graph, the table's rule that each came from.
    origins: Array = _NO_ORIGINS


@inlined
def lm_word(lm_words: Array, symbol: int) -> int:
    """The language model's number for a target symbol."""
    if symbol < len(lm_words):
        return int(lm_words[symbol])
    return symbol - len(lm_words) if symbol < UNLISTED else UNKNOWN


@inlined
def is_word(symbol: int) -> bool:
    """Whether a target symbol is neither a variable nor a sentence boundary."""
    return symbol > END


@inlined
def add_value(
    scoring: Scoring, feature: int, value: float, score: float, features: Array | None
) -> float:
    """Return `score` with a feature's value weighed in; add the value to `features`, if given."""
    if feature == NO_FEATURE:
        return score
    if features is not None:
        features[feature] += value
    return float(score + scoring.weights[feature] * value)


@inlined
def score_rule(grammar: Grammar, scoring: Scoring, rule: int, features: Array | None) -> float:
    """What one use of a rule scores, without the language model or its context. The search needs
    only that; a derivation also collects the `features`."""
    score = add_value(scoring, grammar.count_feature, 1.0, 0.0, features)
    for column in range(len(grammar.columns)):
        value = grammar.features[rule, column]
        score = add_value(scoring, grammar.columns[column], value, score, features)
    for position in range(grammar.first_symbol[rule], grammar.first_symbol[rule + 1]):
        if is_word(grammar.symbols[position]):
            score = add_value(scoring, scoring.word_feature, -1.0, score, features)
    return score


@allocating
def estimate_rules(chart: Chart, lm_words: Array, first_symbol: Array, symbols: Array) -> Array:
    """For each rule, the log probability of its runs of words, each without context but with
    what that usually adds."""
    estimates = np.empty(len(first_symbol) - 1, np.float32)
    _estimate_rules(chart, lm_words, first_symbol, symbols, estimates)
    return estimates


@inlined
def _estimate_rules(
    chart: Chart, lm_words: Array, first_symbol: Array, symbols: Array, estimates: Array
) -> None:
    for rule in range(len(estimates)):
        if not has_room(chart, first_symbol[rule + 1] - first_symbol[rule]):
            clear(chart)
        log10 = 0.0
        state = empty()[1]
        runs = 0
        for position in range(first_symbol[rule], first_symbol[rule + 1]):
            if symbols[position] < 0:
                state = empty()[1]
            elif has_room(chart, 1):
                runs += position == first_symbol[rule] or symbols[position - 1] < 0
                word = lm_word(lm_words, symbols[position])
                log10, state, _, _ = append_word(chart, (log10, state, 0, False), word)
        estimates[rule] = log10 * LN_10 + _CONTEXT_GAIN * runs


@inlined
def with_estimate(grammar: Grammar, scoring: Scoring, rule: int, score: float) -> float:
    """A rule's heuristic, from its score."""
    return float(score + scoring.weights[scoring.lm_feature] * grammar.estimates[rule])


@inlined
def enter_rule(grammar: Grammar, scoring: Scoring, rule: int, entry: Record) -> None:
    """Fill in a `RANKED` entry for a rule."""
    score = score_rule(grammar, scoring, rule, None)
    entry.rule = rule
    entry.score = score
    entry.heuristic = with_estimate(grammar, scoring, rule, score)


@inlined
def sort_rules(ranked: Array, first: int, end: int) -> None:
    """Sort a run of entries by insertion: it is short, and nearly in order."""
    for newest in range(first + 1, end):
        place = newest
        while place > first and ranked[place - 1].heuristic < ranked[place].heuristic:
            a, b = ranked[place - 1], ranked[place]
            a.rule, b.rule = b.rule, a.rule
            a.score, b.score = b.score, a.score
            a.heuristic, b.heuristic = b.heuristic, a.heuristic
            a.column, b.column = b.column, a.column
            place -= 1


@allocating
def _rank(grammar: Grammar, scoring: Scoring, first_rule: Array) -> Array:
    ranked = np.empty(len(grammar.estimates), RANKED)
    for rule in range(len(ranked)):
        enter_rule(grammar, scoring, rule, ranked[rule])
    for group in range(len(first_rule) - 1):
        sort_rules(ranked, first_rule[group], first_rule[group + 1])
    return ranked


def rank_grammar(grammar: Grammar, scoring: Scoring, first_rule: Array) -> Grammar:
    """Score all rules ahead of time, and sort each group `first_rule[i]:first_rule[i + 1]`."""
    ranked = _rank(grammar, scoring, frozen(first_rule))
    return grammar._replace(per_edge=False, ranked=frozen(ranked))
