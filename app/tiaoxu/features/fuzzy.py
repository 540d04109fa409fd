"""Fuzzy matches: the team's own clauses that are most like the one being translated.

A rule's score is the same in every sentence, but a team words like sentences alike. So an English
n-gram is rewarded if a fuzzy match has it, and the more the closer that match is.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, override

import numpy as np

from tiaoxu.features.base import ClauseFeature
from tiaoxu.features.steps import share_out
from tiaoxu.model.bundle import Bundle
from tiaoxu.model.manifest import SystemName
from tiaoxu.nn.weights import load_weights
from tiaoxu.search.derivations import Derivations
from tiaoxu.search.grammars import Grammar, is_word
from tiaoxu.search.hypergraph import Hypergraph
from tiaoxu.util.arrays import Array, frozen, offsets
from tiaoxu.util.hashing import Hash, bucket, mix
from tiaoxu.util.kernels import allocating, inlined, kernel, subroutine

CLAUSES = "clauses.npz"
_ORDER = 4
_NAMES = tuple(f"fuzzy_{n}" for n in range(1, _ORDER + 1))
_MOST_POSTINGS = 2000  # a word that more clauses have is too common to find matches by
_CANDIDATES = 64
_MATCHES = 16
_SLOTS = 1 << 14  # more than the matches can have n-grams


class Clauses(NamedTuple):
    """The team's clauses and their English as word numbers, end to end, the latest last."""

    source: Array
    source_lengths: Array
    target: Array
    target_lengths: Array


class _Index(NamedTuple):
    clauses: Clauses
    source_starts: Array
    target_starts: Array
    postings: Array  # for each word in turn, the clauses that have it
    first_posting: Array
    rarities: Array  # each word's inverse document frequency
    sizes: Array  # each clause's: the sum of its distinct words' rarities


class Rewards(NamedTuple):
    """A hash table of English n-grams."""

    keys: Array
    values: Array


def load_clauses(path: Path) -> Clauses:
    """Those in an adapted model's file."""
    return Clauses(**load_weights(path))


def index_clauses(clauses: Clauses, vocabulary_size: int) -> _Index:
    """An inverted index."""
    count = len(clauses.source_lengths)
    owners = np.repeat(np.arange(count), clauses.source_lengths)
    words, postings = np.divmod(np.unique(clauses.source.astype(np.int64) * count + owners), count)
    frequencies = np.bincount(words, minlength=vocabulary_size)
    rarities = np.log(1 + count / np.maximum(frequencies, 1))
    return _Index(
        clauses,
        offsets(clauses.source_lengths),
        offsets(clauses.target_lengths),
        frozen(postings, np.int32),
        offsets(frequencies),
        rarities,
        np.bincount(postings, rarities[words], count),
    )


@subroutine
def _candidates(index: _Index, words: Array, size: float) -> Array:
    """The clauses that share most with some distinct words, going by the rarer ones."""
    shared = np.zeros(len(index.sizes), np.float32)
    met = []
    for word in words:
        postings = index.postings[index.first_posting[word] : index.first_posting[word + 1]]
        for clause in postings if len(postings) <= _MOST_POSTINGS else postings[:0]:
            if not shared[clause]:
                met.append(clause)
            shared[clause] += index.rarities[word]
    clauses = np.array(met)
    if len(clauses) > _CANDIDATES:
        likeness = shared[clauses] / (size + index.sizes[clauses])
        clauses = clauses[np.argpartition(-likeness, _CANDIDATES)[:_CANDIDATES]]
    return np.sort(clauses)[::-1]  # of equals, the latest is taken


@inlined
def _slot(rewards: Rewards, key: Hash) -> int:
    slot = bucket(key, _SLOTS)
    while rewards.keys[slot] and rewards.keys[slot] != key:
        slot = (slot + 1) & (_SLOTS - 1)
    return slot


@inlined
def _enter(rewards: Rewards, english: Array, reward: float) -> None:
    for end in range(len(english)):
        key = np.uint64(0)
        for back in range(min(end + 1, _ORDER)):
            key = mix(key, english[end - back])
            slot = _slot(rewards, key)
            rewards.keys[slot] = key
            rewards.values[slot] = max(rewards.values[slot], reward)


@allocating
def find_rewards(index: _Index, source: Array) -> Rewards:
    """An n-gram's is the square of its closest match's likeness to a clause. That is the Dice
    coefficient of their words, weighted by rarity."""
    words = np.unique(source[source > 0])
    size = index.rarities[words].sum()
    clauses = _candidates(index, words, size)
    likeness = np.zeros(len(clauses))
    for number, clause in enumerate(clauses):
        theirs = index.clauses.source[index.source_starts[clause] : index.source_starts[clause + 1]]
        for word in words:
            likeness[number] += index.rarities[word] * (word in theirs)
        likeness[number] *= 2 / (size + index.sizes[clause])
    rewards = Rewards(np.zeros(_SLOTS, np.uint64), np.zeros(_SLOTS, np.float32))
    for number in np.argsort(-likeness, kind="mergesort")[:_MATCHES]:
        first, end = index.target_starts[clauses[number] : clauses[number] + 2]
        _enter(rewards, index.clauses.target[first:end], likeness[number] ** 2)
    return rewards


@inlined
def _add_rewards(rewards: Rewards, symbols: Array, sums: Array) -> None:
    """Add those of the n-grams that end with the last of `symbols`, by their length."""
    key = np.uint64(0)
    for back in range(min(len(symbols), _ORDER)):
        if not is_word(symbols[-1 - back]):
            break
        key = mix(key, symbols[-1 - back])
        reward = rewards.values[_slot(rewards, key)]
        if not reward:
            break
        sums[back] += reward


@kernel
def _score_edges(
    rewards: Rewards,
    graph: Hypergraph,
    grammars: tuple[Grammar, ...],
    entries: Array,
    values: Array,
) -> None:
    for edge in graph.edges[: graph.size[0].edges]:
        grammar = grammars[edge.grammar]
        for entry in range(edge.first_rule, edge.end_rule if grammar.per_edge else 0):
            first = grammar.first_symbol[entries[entry].rule]
            for last in range(first, grammar.first_symbol[entries[entry].rule + 1]):
                _add_rewards(rewards, grammar.symbols[first : last + 1], values[:, entry])


@allocating
def _rescore(rewards: Rewards, found: Derivations, values: Array) -> None:
    gains = np.zeros((_ORDER, len(found.words)))
    for number in range(len(found.scores)):
        first = found.first_word[number]
        for word in range(first, found.first_word[number + 1]):
            _add_rewards(rewards, found.words[first : word + 1], gains[:, word])
    for order in range(_ORDER):
        share_out(found, gains[order], values[order])


class FuzzyMatches(ClauseFeature[Rewards]):
    """The rewards of the English n-grams, by their length. The search sees those inside a rule,
    and reranking sees all."""

    names = _NAMES
    starting_weights = frozendict(fuzzy_1=0.2, fuzzy_2=0.1, fuzzy_3=0.05, fuzzy_4=0.05)
    reranks = True
    trainer = "tiaoxu.training.trainers:clauses"

    def __init__(self, bundle: Bundle, system: SystemName) -> None:
        super().__init__(bundle, system)
        self._index = bundle.load(
            CLAUSES, lambda path: index_clauses(load_clauses(path), len(bundle.source))
        )

    @override
    @classmethod
    def files(cls, system: SystemName) -> Sequence[str]:
        return [CLAUSES]

    @override
    def read(self, source: Array) -> Rewards:
        return find_rewards(self._index, source)

    @override
    def score_edges(
        self,
        reading: Rewards,
        graph: Hypergraph,
        grammars: tuple[Grammar, ...],
        entries: Array,
        values: Array,
    ) -> None:
        _score_edges(reading, graph, grammars, entries, values)

    @override
    def rescore(
        self, reading: Rewards, found: Derivations, grammars: tuple[Grammar, ...], values: Array
    ) -> None:
        _rescore(reading, found, values)
