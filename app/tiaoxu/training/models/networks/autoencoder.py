"""The recursive autoencoder in torch. The kernel that serves finds each string's greedy tree, and
torch then merges a batch level by level."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tiaoxu.features.reordering.autoencoder import LONGEST, Autoencoder, Scratch, encode, leaf
from tiaoxu.features.reordering.patterns import string_of
from tiaoxu.training.models.networks.descent import array, embedding
from tiaoxu.util.arrays import Array, frozen
from tiaoxu.util.kernels import allocating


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
        """A vector for each of the trees' `parts`, and the mean reconstruction error."""
        leaves, children, parts = map(torch.from_numpy, (trees.leaves, trees.children, trees.parts))
        nodes = functional.pad(functional.normalize(self.words(leaves)), (0, 0, 1, 0))
        error = nodes.new_zeros(())
        for level in children.split(trees.level_sizes.tolist()) if len(children) else ():
            pairs = functional.embedding(level, nodes).flatten(1)
            parents = functional.normalize(self.merging(pairs).tanh())
            rebuilt = self.splitting(parents).tanh()
            error = error + functional.mse_loss(rebuilt, pairs, reduction="sum") / 2
            nodes = torch.cat([nodes, parents])
        return functional.embedding(parts, nodes, 0), error / max(len(children), 1)
