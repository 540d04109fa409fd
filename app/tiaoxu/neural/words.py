"""The word model: how much likelier an English word is in its context than its source word alone
makes it. The context is the source words around, and when reranking the English words before."""

from typing import NamedTuple

import numpy as np

from tiaoxu.kernels import Array, allocating, bucket, inlined, kernel, mix
from tiaoxu.neural.layers import add_product, affine, assign, dot, rectify
from tiaoxu.search.books import WORD_CHOICE, WORD_DROP, WORD_SEQUENCE, Book, is_word
from tiaoxu.search.derivations import LINKED_PLACES, Derivations, first_linked
from tiaoxu.search.hypergraph import ABSENT, Hypergraph, find_frontier
from tiaoxu.search.listing import Listing

REACH, HISTORY = 4, 3  # source words on each side; English words before
NO_WORD = 0  # outside the clause, or what a dropped source word becomes
_SLOTS = 1 << 9


class WordModel(NamedTuple):
    """The last row of a table of words stands for all rarer ones."""

    sources: Array
    histories: Array
    targets: Array
    target_biases: Array
    source_layers: Array  # one for each place in the window
    history_layers: Array
    hidden_biases: Array
    # Without the history, and with it.
    outputs: Array
    output_biases: Array


class Reading(NamedTuple):
    """What the model makes of each source word's surroundings."""

    words: Array
    hidden: Array
    wishes: Array


@inlined
def row_of(word: int, rows: int) -> int:
    return word if 0 <= word < rows else rows - 1


@inlined
def _wish(model: WordModel, head: int, hidden: Array, wish: Array) -> None:
    rectify(hidden)
    affine(wish, hidden, model.outputs[head], model.output_biases[head])


@inlined
def _gain(model: WordModel, wish: Array, word: int) -> float:
    row = row_of(word, len(model.targets))
    return float(dot(wish, model.targets[row]) + model.target_biases[row])


@allocating
def read(model: WordModel, words: Array) -> tuple[Array, Array]:
    hidden = np.empty((len(words), len(model.hidden_biases)), np.float32)
    wishes = np.empty((len(words), model.targets.shape[1]), np.float32)
    for place in range(len(words)):
        assign(hidden[place], model.hidden_biases)
    for offset in range(-REACH, REACH + 1):
        layer = model.source_layers[REACH + offset]
        for place in range(max(-offset, 0), len(words) - max(offset, 0)):
            row = row_of(words[place + offset], len(model.sources))
            add_product(hidden[place], model.sources[row], layer)
    for place in range(len(words)):
        _wish(model, 0, hidden[place].copy(), wishes[place])
    return hidden, wishes


@inlined
def _choice(model: WordModel, reading: Reading, memo: Array, place: int, word: int) -> float:
    """`memo` holds a word and its gain in each slot, with slots of its own for each place."""
    if place == ABSENT or reading.words[place] <= 0:
        return 0.0
    slot = memo[place, word & (memo.shape[1] - 1)]
    if slot[0] != word:
        slot[0], slot[1] = word, _gain(model, reading.wishes[place], word)
    return float(slot[1])


@inlined
def _score_rule(
    model: WordModel,
    reading: Reading,
    memo: Array,
    book: Book,
    rule: int,
    frontier: Array,
    values: Array,
) -> None:
    place, linked = ABSENT, 0
    # A word with no link goes with the word after it.
    for position in range(book.first_symbol[rule + 1] - 1, book.first_symbol[rule] - 1, -1):
        symbol, links = book.symbols[position], book.links[position]
        if not is_word(symbol):
            place = ABSENT
            continue
        place, linked = first_linked(links, frontier) if links else place, linked | links
        values[WORD_CHOICE] += _choice(model, reading, memo, place, symbol)
    for position in range(len(frontier)):
        if not linked >> position & 1:
            values[WORD_DROP] += _choice(model, reading, memo, frontier[position], NO_WORD)


@allocating
def score_rules(
    model: WordModel, reading: Reading, graph: Hypergraph, books: tuple[Book, ...], listing: Listing
) -> None:
    memo = np.full((len(reading.words), 128, 2), -1.0)
    frontier = np.empty(LINKED_PLACES, np.int32)
    for node in graph.nodes[: graph.size[0].nodes]:
        for edge in graph.edges[node.first_edge : node.end_edge]:
            book = books[edge.book]
            if len(book.ranked):
                continue
            places = frontier[: find_frontier(graph, node, edge, frontier)]
            for entry in range(edge.first_rule, edge.end_rule):
                rule = listing.ranked[entry].rule
                _score_rule(model, reading, memo, book, rule, places, listing.values[entry])


@kernel
def _sequence_gain(
    model: WordModel,
    reading: Reading,
    words: Array,
    place: int,
    keys: Array,
    wishes: Array,
    hidden: Array,
) -> float:
    """Of the last of `words`."""
    key, earlier = mix(np.uint64(0), place), min(HISTORY, len(words) - 1)
    for back in range(earlier):
        key = mix(key, words[-2 - back])
    slot = bucket(key, _SLOTS)
    if keys[slot] != key:
        assign(hidden, reading.hidden[place])
        for back in range(earlier):
            row = row_of(words[-2 - back], len(model.histories))
            add_product(hidden, model.histories[row], model.history_layers[back])
        _wish(model, 1, hidden, wishes[slot])
        keys[slot] = key
    return _gain(model, wishes[slot], words[-1])


@allocating
def score_sequences(model: WordModel, reading: Reading, found: Derivations) -> None:
    """Set each step's `word_sequence`, for the words that it writes itself."""
    keys, hidden = np.zeros(_SLOTS, np.uint64), np.empty(len(model.hidden_biases), np.float32)
    wishes = np.empty((_SLOTS, model.targets.shape[1]), np.float32)
    totals = np.zeros(len(found.words) + 1)  # of the gains from each word on
    for number in range(len(found.scores)):
        first, end, place = found.first_word[number], found.first_word[number + 1], ABSENT
        totals[end] = 0.0
        for word in range(end - 1, first - 1, -1):
            place = place if found.places[word] == ABSENT else found.places[word]
            totals[word] = totals[word + 1]
            if place != ABSENT and reading.words[place] > 0:
                words = found.words[first : word + 1]
                totals[word] += _sequence_gain(model, reading, words, place, keys, wishes, hidden)
        steps = found.steps[found.first_step[number] : found.first_step[number + 1]]
        for step in steps:
            gain = totals[first + step.first_word] - totals[first + step.end_word]
            step.values[WORD_SEQUENCE] = gain
            if step.parent != ABSENT:
                steps[step.parent].values[WORD_SEQUENCE] -= gain
