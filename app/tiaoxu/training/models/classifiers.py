"""Trains the reordering classifiers of one decoder, all on the same examples."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tiaoxu.decoders.specs import DECODERS
from tiaoxu.features.reordering.classifier import classifier_file
from tiaoxu.grammar.table import Trie
from tiaoxu.model.manifest import SystemName
from tiaoxu.nn.weights import save_weights
from tiaoxu.training.budget import Budget
from tiaoxu.training.models import examples
from tiaoxu.training.models.maxent import train_maxent
from tiaoxu.training.rules.phrases import Phrases
from tiaoxu.util.arrays import Array
from tiaoxu.util.progress import bar
lazy from tiaoxu.training.models.networks.reordering import (
    NeuralScorer,
    PublishedScorer,
    train_scorer,
)

_RULE_EXAMPLES = 6_000_000
_BLOCK_EXAMPLES = 3_000_000
_HELD_OUT = 40  # every so-manyth pair chooses the regularisation, and the one after it is for tests


class Split(NamedTuple):
    """The numbers of the pairs in each part."""

    training: Array
    held_out: Array
    test: Array


def split_pairs(text: Phrases) -> Split:
    """The same split on every run."""
    pairs = np.arange(len(text.source_starts) - 1)
    lots = pairs % _HELD_OUT - (_HELD_OUT - 2)
    return Split(pairs[lots < 0], pairs[lots == 0], pairs[lots == 1])


def draw_examples(
    text: Phrases, trie: Trie, decoder: str, budget: Budget
) -> tuple[examples.Sample, Array]:
    """The training examples, shuffled, and held-out ones that are drawn in the same way."""
    split = split_pairs(text)
    blocks = DECODERS[decoder].joins_blocks
    most = _BLOCK_EXAMPLES if blocks else _RULE_EXAMPLES
    size = budget.examples(min(most, 2 * len(text.source)))
    with bar("Sampling reorderings"):
        rates = examples.balancing_rates(text, trie, split.training, size, blocks)
        sample = examples.draw(text, trie, split.training, rates, 2 * size, blocks)
        held_out = examples.draw(text, trie, split.held_out, rates, size // 10, blocks).instances
    order = np.random.default_rng(0).permutation(len(sample.instances))
    return sample._replace(instances=sample.instances[order]), held_out


def train_classifiers(
    text: Phrases,
    trie: Trie,
    decoder: str,
    names: Collection[str],
    budget: Budget,
    lbfgs: bool,
    folder: Path,
) -> None:
    """Write each of the classifiers that are named into `folder`."""
    sample, held_out = draw_examples(text, trie, decoder, budget)
    sides = (text.source, text.target)
    for name in names:
        own = sample.of_rules() if name == "autoencoder" else sample  # the paper has no cohesion
        shares = own.log_shares(drawn=True)
        arrays = {"log_priors": own.log_shares(drawn=False)}
        if name == "maxent":
            with bar("Maxent reordering"):
                arrays |= train_maxent(own.instances, held_out, *sides, shares)
        elif name in ("neural", "autoencoder"):
            kind = NeuralScorer if name == "neural" else PublishedScorer
            arrays |= train_scorer(kind, own.instances, *sides, shares, lbfgs).export()
        save_weights(folder / classifier_file(SystemName(decoder, name)), arrays, levels=63)
