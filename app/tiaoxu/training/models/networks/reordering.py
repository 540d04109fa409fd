"""Trains the neural classifier: reconstruction error and cross-entropy together, through the trees.

The kernel that serves finds each string's greedy tree; torch then merges a batch level by level.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tiaoxu.features.reordering.autoencoder import LONGEST, Autoencoder, Scratch, encode, leaf
from tiaoxu.features.reordering.neural import Layers
from tiaoxu.features.reordering.patterns import (
    CLASS_LABELS,
    NO_RULE,
    SOURCE_PATTERNS,
    SOURCE_STRINGS,
    STRINGS,
    string_of,
)
from tiaoxu.training.models.maxent import SMOOTHING
from tiaoxu.training.models.networks.descent import array, descend, embedding, mixed_precision
from tiaoxu.util.arrays import Array, frozen
from tiaoxu.util.kernels import allocating
from tiaoxu.util.progress import bar

EPOCHS = 2
_WORDS = (20_000, 12_000)
_VECTOR = 32
_HIDDEN = 192
_RECONSTRUCTION = 0.1  # its weight in the loss
_BATCH = 2048
_FEWEST_STEPS = 60
_LBFGS_EXAMPLES = 100_000
LBFGS_ROUNDS = 20
_PADDED_LABELS = 32


class Trees(NamedTuple):
    """A batch's strings. Nodes are numbered: none, each distinct word, then merges by level."""

    leaves: Array
    children: Array
    level_sizes: Array
    parts: Array  # [instance, string, the whole or its first or last word]


@allocating
def _grow_trees(
    encoder: Autoencoder, scratch: Scratch, instances: Array, words: Array, first: int, end: int
) -> Trees:
    scratch.keys[:] = 0
    leaves = [0][:0]
    node_of = np.zeros(len(encoder.words), np.int64)
    merges = [(0, 0, 0)][:0]  # the level and both children; a merge is the complement of its place
    parts = np.zeros((len(instances), end - first, 3), np.int64)
    row = np.empty(LONGEST, np.int64)
    for number in range(len(instances)):
        for string in range(first, end):
            start, stop = string_of(instances[number], string)
            count = min(stop - start, LONGEST)
            part = parts[number, string - first]
            for place in range(count):
                word = leaf(words[start:stop], place, len(node_of))
                if not node_of[word]:
                    leaves.append(word)
                    node_of[word] = len(leaves)
                row[place] = node_of[word]
            if not count:
                continue
            part[1] = row[0]
            part[2] = row[count - 1]
            scratch.steps[0] = 0
            if count > 2:
                encode(encoder, scratch, words[start:stop], np.uint64(0))
            for step in range(count - 1):
                place = scratch.steps[step]
                level = 0
                for child in (row[place], row[place + 1]):
                    level = max(level, merges[~child][0] + 1 if child < 0 else 0)
                merges.append((level, row[place], row[place + 1]))
                row[place] = -len(merges)
                for later in range(place + 1, count - 1 - step):
                    row[later] = row[later + 1]
            part[0] = row[0]
    levels = np.array([merge[0] for merge in merges])
    numbers = np.empty(len(merges), np.int64)
    children = np.empty((len(merges), 2), np.int64)
    for place, merge in enumerate(np.argsort(levels, kind="mergesort")):
        numbers[merge] = 1 + len(leaves) + place
        for side, child in enumerate(merges[merge][1:]):
            children[place, side] = numbers[~child] if child < 0 else child
    for each in parts.reshape(-1, 3):
        each[0] = numbers[~each[0]] if each[0] < 0 else each[0]
    return Trees(np.array(leaves), children, np.bincount(levels), parts)


class Encoder(nn.Module):
    """One language's recursive autoencoder in torch."""

    def __init__(self, words: int, size: int) -> None:
        super().__init__()
        self.words = embedding(words, size)
        self.merging = nn.Linear(2 * size, size)
        self.splitting = nn.Linear(size, 2 * size)
        self._scratch = Scratch.allocate(size)

    def export(self) -> Autoencoder:
        """Its weights as the kernels take them."""
        layers = (
            self.merging.weight.T,
            self.merging.bias,
            self.splitting.weight.T,
            self.splitting.bias,
        )
        parts = functional.normalize(self.words.weight), *layers
        return Autoencoder(*(frozen(array(part), np.float32) for part in parts))

    @torch.no_grad()
    def trees(self, instances: Array, words: Array, first: int, end: int) -> Trees:
        """The greedy trees of each instance's strings `first:end`, under the current weights."""
        return _grow_trees(self.export(), self._scratch, instances, frozen(words), first, end)

    def forward(self, trees: Trees) -> tuple[Tensor, Tensor]:
        """Each instance's vectors, and the mean reconstruction error."""
        leaves, children, parts = map(torch.from_numpy, (trees.leaves, trees.children, trees.parts))
        nodes = functional.pad(functional.normalize(self.words(leaves)), (0, 0, 1, 0))
        error = nodes.new_zeros(())
        for level in children.split(trees.level_sizes.tolist()) if len(children) else ():
            pairs = functional.embedding(level, nodes).flatten(1)
            parents = functional.normalize(self.merging(pairs).tanh())
            rebuilt = self.splitting(parents).tanh()
            error = error + functional.mse_loss(rebuilt, pairs, reduction="sum") / 2
            nodes = torch.cat([nodes, parents])
        return functional.embedding(parts, nodes, 0).flatten(1), error / max(len(children), 1)


class Scorer(nn.Module):
    """A `plain` one is the paper's: a linear softmax over the strings' vectors alone."""

    def __init__(
        self,
        words: tuple[int, int],
        size: int = _VECTOR,
        hidden: int = _HIDDEN,
        plain: bool = False,
    ) -> None:
        super().__init__()
        self.plain = plain
        self.source, self.target = (Encoder(count, size) for count in words)
        self.from_source = nn.Linear(SOURCE_STRINGS * 3 * size, hidden, bias=False)
        self.from_target = nn.Linear((STRINGS - SOURCE_STRINGS) * 3 * size, hidden, bias=False)
        self.hidden_biases = embedding(len(SOURCE_PATTERNS), hidden)
        self.softmaxes = nn.ModuleList(
            nn.Linear(hidden, len(SOURCE_PATTERNS) * CLASS_LABELS) for _ in range(2)
        )

    def trees(self, instances: Array, source: Array, target: Array) -> tuple[Trees, Trees]:
        """Those of the source's strings, and of the target's."""
        return (
            self.source.trees(instances, source, 0, SOURCE_STRINGS),
            self.target.trees(instances, target, SOURCE_STRINGS, STRINGS),
        )

    def forward(self, instances: Array, trees: tuple[Trees, Trees]) -> tuple[Tensor, Tensor]:
        """The logits of both heads, and the reconstruction error."""
        if self.plain:
            trees = (
                trees[0]._replace(parts=trees[0].parts * [1, 0, 0]),
                trees[1]._replace(parts=trees[1].parts * [1, 0, 0]),
            )
        source, source_error = self.source(trees[0])
        target, target_error = self.target(trees[1])
        patterns = torch.from_numpy(instances["pattern"].astype(np.int64))
        with mixed_precision(self):
            alone = self.from_source(source) + self.hidden_biases(patterns)
            layers = zip(self.softmaxes, (alone, alone + self.from_target(target)), strict=True)
            logits = torch.stack([out(h if self.plain else h.relu()) for out, h in layers], 1)
        places = patterns[:, None, None] * CLASS_LABELS + torch.arange(CLASS_LABELS)
        return logits.gather(2, places.expand(-1, 2, -1)).to(
            source.dtype
        ), source_error + target_error

    def loss(self, instances: Array, trees: tuple[Trees, Trees], shares: Array) -> Tensor:
        """The logits are trained beside the labels' shares, so they come out balanced."""
        logits, error = self(instances, trees)
        labels = torch.from_numpy(instances["label"].astype(np.int64))
        common = torch.from_numpy(shares[instances["pattern"]])
        total = _RECONSTRUCTION * error
        for head, size in enumerate((CLASS_LABELS, NO_RULE)):
            wanted = functional.one_hot(labels, CLASS_LABELS)[:, :size] * (1 - SMOOTHING)
            wanted = wanted + SMOOTHING * common[:, :size].softmax(1) * (labels < size)[:, None]
            chances = (logits[:, head, :size] + common[:, :size]).log_softmax(1)
            total = total - (wanted * chances).sum() / len(labels)
        return total  # type: ignore[no-any-return]

    def export(self) -> dict[str, Array]:
        """The arrays of a classifier's file."""
        strings = torch.cat([self.from_source.weight.T, self.from_target.weight.T])

        def by_pattern(parts: list[Tensor]) -> Tensor:
            stacked = (
                torch.stack(parts).unflatten(1, (len(SOURCE_PATTERNS), CLASS_LABELS)).movedim(2, -1)
            )
            return functional.pad(stacked, (0, _PADDED_LABELS - CLASS_LABELS))

        layers = (
            strings.unflatten(0, (STRINGS, 3, -1)),
            self.hidden_biases.weight,
            by_pattern([out.get_parameter("weight") for out in self.softmaxes]),
            by_pattern([out.get_parameter("bias") for out in self.softmaxes]),
        )
        arrays = dict(zip(Layers._fields, map(array, layers), strict=True))
        for side, encoder in (("source", self.source), ("target", self.target)):
            arrays |= {f"{side}_{name}": part for name, part in encoder.export()._asdict().items()}
        return arrays


def _by_lbfgs(
    scorer: Scorer, instances: Array, source: Array, target: Array, shares: Array
) -> None:
    """The paper's way: all examples at each step, with the trees found afresh between rounds."""
    scorer.eval()  # line searches need full precision
    optimiser = torch.optim.LBFGS(
        scorer.parameters(), max_iter=5, max_eval=10, history_size=10, line_search_fn="strong_wolfe"
    )
    batches = np.array_split(instances, -(-len(instances) // (4 * _BATCH)))

    def total_loss() -> float:
        optimiser.zero_grad()
        total = 0.0
        for batch, found in zip(batches, trees, strict=True):
            loss = scorer.loss(batch, found, shares) / len(batches)
            loss.backward()
            total += loss.item()
        return total

    with bar("Neural reordering", LBFGS_ROUNDS) as advance:
        for _ in range(LBFGS_ROUNDS):
            trees = [scorer.trees(batch, source, target) for batch in batches]
            optimiser.step(total_loss)
            advance(1)


def train_neural(
    instances: Array,
    source: Array,
    target: Array,
    shares: Array,
    lbfgs: bool = False,
    plain: bool = False,
    epochs: float = EPOCHS,
) -> Scorer:
    """`shares` are the log shares of the labels among the examples, which are shuffled."""
    torch.manual_seed(0)
    words = min(_WORDS[0], max(source.max(), 0) + 2), min(_WORDS[1], max(target.max(), 0) + 2)
    scorer = Scorer(words, plain=plain)
    if not len(instances):
        return scorer
    if lbfgs:
        _by_lbfgs(scorer, instances[:_LBFGS_EXAMPLES], source, target, shares)
        return scorer
    batches = np.array_split(instances, -(-len(instances) // _BATCH))

    def losses() -> Iterator[Tensor]:
        while True:
            for batch in batches:
                yield scorer.loss(batch, scorer.trees(batch, source, target), shares)

    steps = max(math.ceil(epochs * len(batches)), _FEWEST_STEPS)
    descend("Neural reordering", scorer, losses(), steps, rate=8e-3, decay=0.02)
    return scorer
