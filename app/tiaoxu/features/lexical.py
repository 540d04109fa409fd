"""The word model: how much likelier an English word is in its context than its source word alone
makes it. The context is the source words around, and when reranking the English words before."""

from collections.abc import Sequence
from typing import NamedTuple, override

import numpy as np

from tiaoxu.features.base import ClauseFeature
from tiaoxu.features.steps import share_out
from tiaoxu.model.bundle import Bundle
from tiaoxu.model.manifest import SystemName
from tiaoxu.nn.layers import add_product, affine, assign, dot, rectify, row_of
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
from tiaoxu.util.hashing import bucket, mix
from tiaoxu.util.kernels import allocating, inlined, kernel

WORD_MODEL = "words.npz"
REACH = 4  # source words on each side
HISTORY = 3  # English words before
NULL_WORD = 0  # outside the clause, or what a dropped source word becomes
_SLOTS = 1 << 9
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


@inlined
def _project(model: WordModel, head: int, hidden: Array, projection: Array) -> None:
    rectify(hidden)
    affine(projection, hidden, model.outputs[head], model.output_biases[head])


@inlined
def _gain(model: WordModel, projection: Array, word: int) -> float:
    row = row_of(word, len(model.targets))
    return float(dot(projection, model.targets[row]) + model.target_biases[row])


@allocating
def read_words(model: WordModel, words: Array) -> tuple[Array, Array]:
    """The hidden layer and its projection at each source word."""
    hidden = np.empty((len(words), len(model.hidden_biases)), np.float32)
    projections = np.empty((len(words), model.targets.shape[1]), np.float32)
    for place in range(len(words)):
        assign(hidden[place], model.hidden_biases)
    for offset in range(-REACH, REACH + 1):
        layer = model.source_layers[REACH + offset]
        for place in range(max(-offset, 0), len(words) - max(offset, 0)):
            row = row_of(words[place + offset], len(model.sources))
            add_product(hidden[place], model.sources[row], layer)
    for place in range(len(words)):
        _project(model, 0, hidden[place].copy(), projections[place])
    return hidden, projections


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


@kernel
def _sequence_gain(
    model: WordModel,
    reading: Reading,
    words: Array,
    place: int,
    keys: Array,
    projections: Array,
    hidden: Array,
) -> float:
    """Of the last of `words`."""
    key = mix(np.uint64(0), place)
    earlier = min(HISTORY, len(words) - 1)
    for back in range(earlier):
        key = mix(key, words[-2 - back])
    slot = bucket(key, _SLOTS)
    if keys[slot] != key:
        assign(hidden, reading.hidden[place])
        for back in range(earlier):
            row = row_of(words[-2 - back], len(model.histories))
            add_product(hidden, model.histories[row], model.history_layers[back])
        _project(model, 1, hidden, projections[slot])
        keys[slot] = key
    return _gain(model, projections[slot], words[-1])


@allocating
def _score_sequences(model: WordModel, reading: Reading, found: Derivations, values: Array) -> None:
    """Set each step's `word_sequence`, for the words that it writes itself."""
    keys = np.zeros(_SLOTS, np.uint64)
    hidden = np.empty(len(model.hidden_biases), np.float32)
    projections = np.empty((_SLOTS, model.targets.shape[1]), np.float32)
    totals = np.zeros(len(found.words) + 1)  # of the gains from each word on
    for number in range(len(found.scores)):
        first = found.first_word[number]
        end = found.first_word[number + 1]
        place = ABSENT
        totals[end] = 0.0
        for word in range(end - 1, first - 1, -1):
            place = place if found.places[word] == ABSENT else found.places[word]
            totals[word] = totals[word + 1]
            if place != ABSENT and reading.words[place] > 0:
                words = found.words[first : word + 1]
                totals[word] += _sequence_gain(
                    model, reading, words, place, keys, projections, hidden
                )
        share_out(found, number, totals, values[_SEQUENCE])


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
        _score_sequences(self._model, reading, found, values)
