"""The parser: stacked bidirectional LSTMs that score tags, arcs and relations."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tiaoxu.nn.layers import add, add_product, affine, dot, normalise, rectify, squash
from tiaoxu.nn.weights import load_weights, text_lines
from tiaoxu.syntax.eisner import best_trees
from tiaoxu.syntax.trees import ROOT, Tree
from tiaoxu.text import tokens
from tiaoxu.text.segmenter import part_of_speech
from tiaoxu.text.tokenizer import tokenize
from tiaoxu.util.arrays import Array, frozen
from tiaoxu.util.kernels import allocating, inlined

FARTHEST = 12  # arcs of this length or more share a bias
_HAN_WORD = re.compile(f"[{tokens.HAN}]+")


class Network(NamedTuple):
    """The parser's weights."""

    features: Array
    # [layer, direction]. Gates come in the order input, forget, output, cell, and the first
    # three are halved, since a sigmoid is computed as a tanh.
    inputs: Array
    recurrences: Array
    gate_biases: Array
    # From a word's state to its views as a dependent and as a head, and then its tags' scores.
    views: Array
    view_biases: Array
    pairing: Array
    head_priors: Array
    root: Array
    distances: Array
    relations: Array


class Analysis(NamedTuple):
    """What the network says of a clause."""

    tags: Array
    scores: Array  # the log probability of each word's heads, as `eisner` takes them
    views: Array


def features_of(word: str) -> list[str]:
    """What the parser reads of a word. A treebank's numbers and marks are read as ours."""
    if word not in tokens.CLASSES and not _HAN_WORD.fullmatch(word):
        word = "".join(token.word for token in tokenize(word[:50], "coarse")) or word
    if word.startswith("⟦"):
        return [f"word {word}", f"first {word[:4]}", f"last {word[-1]}", "tag class", "", "", ""]
    return [
        f"word {word}",
        f"first {word[0]}",
        f"last {word[-1]}",
        f"tag {part_of_speech(word)}",
        f"has {word[0]}",
        f"has {word[-1]}",
        f"length {min(len(word), 4)}",
    ]


@inlined
def _sweep(network: Network, layer: int, way: int, below: Array, above: Array, work: Array) -> None:
    size = above.shape[1] // 2
    gates = work[: 4 * size]
    cell = work[4 * size : 5 * size]
    state = work[5 * size :]
    work[:] = 0
    half = np.float32(0.5)
    for step in range(len(below)):
        word = len(below) - 1 - step if way else step
        affine(gates, below[word], network.inputs[layer, way], network.gate_biases[layer, way])
        add_product(gates, state, network.recurrences[layer, way])
        squash(gates)
        for unit in range(size):
            kept = (half * gates[size + unit] + half) * cell[unit]
            state[unit] = cell[unit] = kept + (half * gates[unit] + half) * gates[3 * size + unit]
        squash(state)
        for unit in range(size):
            state[unit] *= half * gates[2 * size + unit] + half
            above[word, way * size + unit] = state[unit]


@allocating
def analyse(network: Network, features: Array) -> Analysis:
    """Run the network over each word's feature numbers."""
    length = len(features)
    size = network.recurrences.shape[2]
    view = len(network.root)
    states = np.zeros((length, network.features.shape[1]), np.float32)
    for word in range(length):
        for feature in features[word]:
            add(states[word], network.features[feature])
    work = np.empty(6 * size, np.float32)
    for layer in range(len(network.inputs)):
        below = states
        states = np.empty((length, 2 * size), np.float32)
        for way in range(2):
            _sweep(network, layer, way, below, states, work)
    views = np.empty((length, len(network.view_biases)), np.float32)
    tags = np.empty(length, np.int32)
    scores = np.empty((length, length))
    for word in range(length):
        affine(views[word], states[word], network.views, network.view_biases)
        rectify(views[word, : 2 * view])
        tags[word] = np.argmax(views[word, 2 * view :])
    seeking = np.empty(view, np.float32)
    for word in range(length):
        affine(seeking, views[word, :view], network.pairing, network.head_priors)
        for head in range(length):
            scores[word, head] = dot(seeking, views[head, view : 2 * view])
        scores[word, word] = dot(seeking, network.root)
        for head in range(length):
            distance = min(max(head - word, -FARTHEST), FARTHEST)
            scores[word, head] += network.distances[FARTHEST + distance]
        normalise(scores[word])
    return Analysis(tags, scores, views)


class Parser:
    """Safe to share between threads."""

    def __init__(self, path: Path) -> None:
        arrays = load_weights(path)  # the file calls a word's features its signs
        self._numbers = {
            feature: n for n, feature in enumerate(text_lines(arrays.pop("sign_names")))
        }
        self._relations = text_lines(arrays.pop("relation_names"))
        self.network = Network(features=arrays.pop("signs"), **arrays)
        self.features = lru_cache(1 << 15)(self._features)

    def _features(self, word: str) -> list[int]:
        """Number 0 is any feature that the parser has not seen."""
        return [self._numbers.get(feature, 0) for feature in features_of(word)]

    def analyse(self, words: Sequence[str]) -> Analysis:
        """A clause's tags, and the scores of all its possible arcs."""
        return analyse(self.network, frozen([self.features(word) for word in words], np.int32))

    def trees(self, words: Sequence[str], count: int = 1) -> list[tuple[float, Tree]]:
        """The best trees, with their relations, each after its score."""
        tags, scores, views = self.analyse(words)
        view = len(self.network.root)
        found = []
        for heads, score in zip(*best_trees(scores, count), strict=True):
            pairs = np.hstack([views[:, :view], views[heads, view : 2 * view]])
            relations = [self._relations[n] for n in (pairs @ self.network.relations).argmax(1)]
            relations[heads.tolist().index(ROOT)] = "root"
            found.append((score, Tree(words, tags.tolist(), heads.tolist(), relations)))
        return found
