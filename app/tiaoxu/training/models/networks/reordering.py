"""Trains the classifiers that read autoencoders: reconstruction error and cross-entropy together,
through the trees."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar, override

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tiaoxu.features.reordering.neural import Layers
from tiaoxu.features.reordering.patterns import (
    CLASS_LABELS,
    NO_RULE,
    RULE_STRINGS,
    SOURCE_PATTERNS,
    SOURCE_STRINGS,
    STRINGS,
)
from tiaoxu.training.models.maxent import SMOOTHING
from tiaoxu.training.models.networks.autoencoder import Encoder, Trees
from tiaoxu.training.models.networks.descent import array, descend, embedding, mixed_precision
from tiaoxu.util.arrays import Array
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
_TARGET_STRINGS = STRINGS - SOURCE_STRINGS
_OUTPUTS = len(SOURCE_PATTERNS) * CLASS_LABELS  # a softmax for each source pattern


class Scorer(nn.Module, ABC):
    """An autoencoder for each language, under layers that a subclass adds. Those end in
    `softmaxes`: a head for the source alone, and one for both sides."""

    source_strings: ClassVar[tuple[int, int]] = (0, SOURCE_STRINGS)  # the range that it reads
    softmaxes: nn.ModuleList

    def __init__(self, words: tuple[int, int], size: int = _VECTOR) -> None:
        super().__init__()
        self.source, self.target = (Encoder(count, size) for count in words)

    @abstractmethod
    def inputs(self, source: Tensor, target: Tensor, patterns: Tensor) -> tuple[Tensor, Tensor]:
        """What each head reads, from the vectors [instance, string, the whole or its first or
        last word]."""

    @abstractmethod
    def layers(self) -> dict[str, Tensor]:
        """The weights above the autoencoders, as the kernels take them."""

    def trees(self, instances: Array, source: Array, target: Array) -> tuple[Trees, Trees]:
        """Those of the source's strings, and of the target's."""
        return (
            self.source.trees(instances, source, *self.source_strings),
            self.target.trees(instances, target, SOURCE_STRINGS, STRINGS),
        )

    def forward(self, instances: Array, trees: tuple[Trees, Trees]) -> tuple[Tensor, Tensor]:
        """The logits of both heads, and the reconstruction error."""
        source, source_error = self.source(trees[0])
        target, target_error = self.target(trees[1])
        patterns = torch.from_numpy(instances["pattern"].astype(np.int64))
        with mixed_precision(self):
            heads = zip(self.softmaxes, self.inputs(source, target, patterns), strict=True)
            logits = torch.stack([softmax(read) for softmax, read in heads], 1)
        places = patterns[:, None, None] * CLASS_LABELS + torch.arange(CLASS_LABELS)
        own = logits.gather(2, places.expand(-1, 2, -1))
        return own.to(source.dtype), source_error + target_error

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

    def by_pattern(self, parameter: str) -> list[Tensor]:
        """Each head's "weight" or "bias": by pattern first, and by label last."""
        shape = len(SOURCE_PATTERNS), CLASS_LABELS
        parts = (head.get_parameter(parameter).unflatten(0, shape) for head in self.softmaxes)
        padding = 0, _PADDED_LABELS - CLASS_LABELS
        return [functional.pad(part.movedim(1, -1), padding) for part in parts]

    def export(self) -> dict[str, Array]:
        """The arrays of a classifier's file."""
        arrays = {name: array(weights) for name, weights in self.layers().items()}
        for side, encoder in (("source", self.source), ("target", self.target)):
            arrays |= {f"{side}_{name}": part for name, part in encoder.export()._asdict().items()}
        return arrays


class PublishedScorer(Scorer):
    """`autoencoder`: a softmax over the vectors of the rule's strings, and nothing else."""

    source_strings = RULE_STRINGS

    def __init__(self, words: tuple[int, int], size: int = _VECTOR) -> None:
        super().__init__(words, size)
        own = len(range(*RULE_STRINGS))
        self.softmaxes = nn.ModuleList(
            nn.Linear(strings * size, _OUTPUTS) for strings in (own, own + _TARGET_STRINGS)
        )

    @override
    def inputs(self, source: Tensor, target: Tensor, patterns: Tensor) -> tuple[Tensor, Tensor]:
        alone = source[:, :, 0].flatten(1)
        return alone, torch.cat([alone, target[:, :, 0].flatten(1)], 1)

    @override
    def layers(self) -> dict[str, Tensor]:
        alone, full = self.by_pattern("weight")
        biases = torch.stack(self.by_pattern("bias"))
        return {"source_softmaxes": alone, "full_softmaxes": full, "softmax_biases": biases}


class NeuralScorer(Scorer):
    """`neural`: it also reads the context and each string's ends, through a hidden layer."""

    def __init__(self, words: tuple[int, int], size: int = _VECTOR, hidden: int = _HIDDEN) -> None:
        super().__init__(words, size)
        self.from_source = nn.Linear(SOURCE_STRINGS * 3 * size, hidden, bias=False)
        self.from_target = nn.Linear(_TARGET_STRINGS * 3 * size, hidden, bias=False)
        self.hidden_biases = embedding(len(SOURCE_PATTERNS), hidden)
        self.softmaxes = nn.ModuleList(nn.Linear(hidden, _OUTPUTS) for _ in range(2))

    @override
    def inputs(self, source: Tensor, target: Tensor, patterns: Tensor) -> tuple[Tensor, Tensor]:
        alone = self.from_source(source.flatten(1)) + self.hidden_biases(patterns)
        return alone.relu(), (alone + self.from_target(target.flatten(1))).relu()

    @override
    def layers(self) -> dict[str, Tensor]:
        strings = torch.cat([self.from_source.weight.T, self.from_target.weight.T])
        layers = (
            strings.unflatten(0, (STRINGS, 3, -1)),
            self.hidden_biases.weight,
            torch.stack(self.by_pattern("weight")),
            torch.stack(self.by_pattern("bias")),
        )
        return dict(zip(Layers._fields, layers, strict=True))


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


def train_scorer(
    kind: type[Scorer],
    instances: Array,
    source: Array,
    target: Array,
    shares: Array,
    lbfgs: bool = False,
    epochs: float = EPOCHS,
) -> Scorer:
    """`shares` are the log shares of the labels among the examples, which are shuffled."""
    torch.manual_seed(0)
    words = min(_WORDS[0], max(source.max(), 0) + 2), min(_WORDS[1], max(target.max(), 0) + 2)
    scorer = kind(words)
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
