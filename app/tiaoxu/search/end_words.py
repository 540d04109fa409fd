"""A feature that the search scores itself, from the first and last English word of an edge's tails.

It is a logistic regression: the log probability that two tails are joined straight, or inverted. A
hypothesis's end words are part of its state, so recombination loses nothing.
"""

from typing import NamedTuple

import numpy as np

from tiaoxu.nn.layers import log_chance
from tiaoxu.search.grammars import Grammar, is_word
from tiaoxu.search.hypotheses import Arena
from tiaoxu.util.arrays import Array, Record, frozen
from tiaoxu.util.hashing import BUCKET_SHIFT, mix, short_key
from tiaoxu.util.kernels import inlined

NO_WORD = -2  # at each end of a hypothesis that has none
UNREAD = -1  # in a template, in place of an end word


class EndWordModel(NamedTuple):
    """The model, and what it has made of each edge's source. Odds are for inverting."""

    # Each names one or two end words: 0 and 1 of the first tail, 2 and 3 of the second.
    templates: Array
    keys: Array  # sorted
    buckets: Array  # where those with the same high bits start
    weights: Array
    odds: Array  # of each edge; NaN if it is not judged
    seeds: Array  # [edge, template]: the hash that its end words are mixed into
    row: int = 0  # the context feature whose value, from the source alone, this replaces


NO_END_WORDS = EndWordModel(
    frozen(np.empty((0, 2), np.int32)),
    frozen([], np.int32),
    frozen([], np.int32),
    frozen([], np.float32),
    np.empty(0, np.float32),
    np.empty((0, 0), np.uint64),
)


@inlined
def note_ends(arena: Arena, grammar: Grammar, number: int) -> None:
    """Find a hypothesis's end words, and mix them into its key."""
    made = arena.hypotheses[number]
    rule = grammar.ranked[made.rank].rule
    first = last = NO_WORD
    for symbol in grammar.symbols[grammar.first_symbol[rule] : grammar.first_symbol[rule + 1]]:
        start = end = symbol if is_word(symbol) else NO_WORD
        if symbol < 0:
            child = arena.children[made.first_child + ~symbol]
            start, end = arena.ends[child, 0], arena.ends[child, 1]
        first = start if first == NO_WORD else first
        last = last if end == NO_WORD else end
    arena.ends[number, 0], arena.ends[number, 1] = first, last
    made.key = mix(mix(made.key, first), last)


@inlined
def order_correction(model: EndWordModel, arena: Arena, grammar: Grammar, made: Record) -> float:
    """What the end words of a hypothesis's children add to the feature's value."""
    odds = np.float64(model.odds[made.edge])
    if np.isnan(odds):
        return 0.0
    for template in range(len(model.templates)):
        seed = model.seeds[made.edge, template]
        for end in model.templates[template]:
            if end != UNREAD:
                seed = mix(seed, arena.ends[arena.children[made.first_child + (end >> 1)], end & 1])
        key = short_key(seed)
        bucket = key >> BUCKET_SHIFT
        for place in range(model.buckets[bucket], model.buckets[bucket + 1]):
            odds += model.weights[place] * (model.keys[place] == key)
    entry = grammar.ranked[made.rank]
    against = odds if grammar.symbols[grammar.first_symbol[entry.rule]] == ~0 else -odds
    return float(log_chance(against) - grammar.values[model.row, entry.column])
