"""The word model: how much likelier an English word is in its context than its source word alone
makes it. The context is the source words around, and when reranking the English words before."""

from collections.abc import Sequence
from typing import NamedTuple, override

import numpy as np

from tiaoxu.features.base import ClauseFeature
from tiaoxu.features.steps import share_out
from tiaoxu.model.bundle import Bundle
from tiaoxu.model.manifest import SystemName
from tiaoxu.nn.batches import add_products
from tiaoxu.nn.layers import assign, dot, rectify, row_of
from tiaoxu.nn.weights import load_weights
from tiaoxu.search.derivations import Derivations
from tiaoxu.search.grammars import Grammar, is_word
from tiaoxu.search.hypergraph import (
    ABSENT,
    LINKED_POSITIONS,
    Hypergraph,
    find_frontier,
    first_linked,
)
from tiaoxu.util.arrays import Array
from tiaoxu.util.hashing import mix, number_distinct
from tiaoxu.util.kernels import allocating, inlined, subroutine

WORD_MODEL = "words.npz"
REACH = 4  # source words on each side
HISTORY = 3  # English words before
NULL_WORD = 0  # outside the clause, or what a dropped source word becomes
_NAMES = ("word_choice", "word_drop", "word_sequence")
_CHOICE = _NAMES.index("word_choice")
_DROP = _NAMES.index("word_drop")
_SEQUENCE = _NAMES.index("word_sequence")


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
    projections: Array  # into the space of the target words' vectors


@subroutine
def _projected(model: WordModel, head: int, hidden: Array) -> Array:
    active = np.empty_like(hidden)
    projections = np.empty((len(hidden), model.targets.shape[1]), np.float32)
    for row in range(len(hidden)):
        assign(active[row], hidden[row])
        rectify(active[row])
        assign(projections[row], model.output_biases[head])
    add_products(projections, active, model.outputs[head])
    return projections


@inlined
def _gain(model: WordModel, projection: Array, word: int) -> float:
    row = row_of(word, len(model.targets))
    return float(dot(projection, model.targets[row]) + model.target_biases[row])


@allocating
def read_words(model: WordModel, words: Array) -> tuple[Array, Array]:
    """The hidden layer and its projection at each source word."""
    hidden = np.empty((len(words), len(model.hidden_biases)), np.float32)
    vectors = np.empty((len(words), model.sources.shape[1]), np.float32)
    for place in range(len(words)):
        assign(hidden[place], model.hidden_biases)
        assign(vectors[place], model.sources[row_of(words[place], len(model.sources))])
    for offset in range(-REACH, REACH + 1):
        first, end = max(-offset, 0), max(len(words) - max(offset, 0), 0)
        layer = model.source_layers[REACH + offset]
        add_products(hidden[first:end], vectors[first + offset :], layer)
    return hidden, _projected(model, 0, hidden)


@inlined
def _choice(model: WordModel, reading: Reading, memo: Array, place: int, word: int) -> float:
    """`memo` holds a word and its gain in each slot, with slots of its own for each place."""
    if place == ABSENT or reading.words[place] <= 0:
        return 0.0
    slot = memo[place, word & (memo.shape[1] - 1)]
    if slot[0] != word:
        slot[0], slot[1] = word, _gain(model, reading.projections[place], word)
    return float(slot[1])


@inlined
def _score_rule(
    model: WordModel,
    reading: Reading,
    memo: Array,
    grammar: Grammar,
    rule: int,
    frontier: Array,
    values: Array,
    entry: int,
) -> None:
    place = ABSENT
    linked = 0
    # A word with no link goes with the word after it.
    for position in range(grammar.first_symbol[rule + 1] - 1, grammar.first_symbol[rule] - 1, -1):
        symbol = grammar.symbols[position]
        links = grammar.links[position]
        if not is_word(symbol):
            place = ABSENT
            continue
        place = first_linked(links, frontier) if links else place
        linked = linked | links
        values[_CHOICE, entry] += _choice(model, reading, memo, place, symbol)
    for position in range(len(frontier)):
        if not linked >> position & 1:
            values[_DROP, entry] += _choice(model, reading, memo, frontier[position], NULL_WORD)


@allocating
def _score_edges(
    model: WordModel,
    reading: Reading,
    graph: Hypergraph,
    grammars: tuple[Grammar, ...],
    entries: Array,
    values: Array,
) -> None:
    memo = np.full((len(reading.words), 128, 2), -1.0)
    frontier = np.empty(LINKED_POSITIONS, np.int32)
    for node in graph.nodes[: graph.size[0].nodes]:
        for edge in graph.edges[node.first_edge : node.end_edge]:
            grammar = grammars[edge.grammar]
            if not grammar.per_edge:
                continue
            places = frontier[: find_frontier(graph, node, edge, frontier)]
            for entry in range(edge.first_rule, edge.end_rule):
                rule = entries[entry].rule
                _score_rule(model, reading, memo, grammar, rule, places, values, entry)


@allocating
def _sequence_gains(
    model: WordModel, reading: Reading, words: Array, places: Array, histories: Array
) -> Array:
    """Of each word that has a place, after as many of those before it as `histories` says. Many
    words have the same context, which is read once."""
    keys = np.zeros(len(words), np.uint64)
    for word in range(len(words)):
        keys[word] = mix(np.uint64(0), places[word])
        for back in range(histories[word]):
            keys[word] = mix(keys[word], words[word - 1 - back])
    contexts, firsts = number_distinct(keys)

    hidden = np.empty((len(firsts), reading.hidden.shape[1]), np.float32)
    before = np.zeros((HISTORY, len(firsts), model.histories.shape[1]), np.float32)
    for context in range(len(firsts)):
        word = firsts[context]
        assign(hidden[context], reading.hidden[places[word]])
        for back in range(histories[word]):
            row = row_of(words[word - 1 - back], len(model.histories))
            assign(before[back, context], model.histories[row])
    for back in range(HISTORY):
        add_products(hidden, before[back], model.history_layers[back])
    projections = _projected(model, 1, hidden)

    gains = np.zeros(len(words))
    for word in range(len(words)):
        if places[word] != ABSENT:
            gains[word] = _gain(model, projections[contexts[word]], words[word])
    return gains


@allocating
def _contexts(source: Array, found: Derivations) -> tuple[Array, Array]:
    """The `places` and `histories` of all the derivations' words."""
    places = np.full(len(found.words), ABSENT, np.int32)
    histories = np.zeros(len(found.words), np.int32)
    for number in range(len(found.scores)):
        first = found.first_word[number]
        place = ABSENT
        for word in range(found.first_word[number + 1] - 1, first - 1, -1):
            place = place if found.places[word] == ABSENT else found.places[word]
            if place != ABSENT and source[place] > 0:
                places[word] = place
                histories[word] = min(HISTORY, word - first)
    return places, histories


def load_word_model(bundle: Bundle) -> WordModel:
    """A model's word model."""
    return bundle.load(WORD_MODEL, lambda path: WordModel(**load_weights(path)))


class Lexical(ClauseFeature[Reading]):
    """The word model's log ratios."""

    names = _NAMES
    starting_weights = frozendict(word_choice=0.12, word_drop=0.2, word_sequence=0.09)
    reranks = True
    trainer = "tiaoxu.training.trainers:word_model"

    def __init__(self, bundle: Bundle, system: SystemName) -> None:
        super().__init__(bundle, system)
        self._model = load_word_model(bundle)

    @override
    @classmethod
    def files(cls, system: SystemName) -> Sequence[str]:
        return [WORD_MODEL]

    @override
    def read(self, source: Array) -> Reading:
        return Reading(source, *read_words(self._model, source))

    @override
    def score_edges(
        self,
        reading: Reading,
        graph: Hypergraph,
        grammars: tuple[Grammar, ...],
        entries: Array,
        values: Array,
    ) -> None:
        _score_edges(self._model, reading, graph, grammars, entries, values)

    @override
    def rescore(
        self, reading: Reading, found: Derivations, grammars: tuple[Grammar, ...], values: Array
    ) -> None:
        gains = _sequence_gains(self._model, reading, found.words, *_contexts(reading.words, found))
        share_out(found, gains, values[_SEQUENCE])
