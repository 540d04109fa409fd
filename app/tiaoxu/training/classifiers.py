"""Trains the reordering classifiers of one decoder, all on the same examples."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tiaoxu import components
from tiaoxu.grammar.table import Trie
from tiaoxu.kernels import Array
from tiaoxu.neural.weights import save_weights
from tiaoxu.progress import bar
from tiaoxu.training import instances
from tiaoxu.training.budget import Budget
from tiaoxu.training.maxent import train_maxent
from tiaoxu.training.phrases import Phrases

EXAMPLES = {"hiero": 6_000_000, "btg": 3_000_000}
_HELD_OUT = 40  # every so-manyth pair chooses the regularisation, and the one after it is for tests


class Split(NamedTuple):
    training: Array
    held_out: Array
    test: Array


def split_pairs(text: Phrases) -> Split:
    pairs = np.arange(len(text.source_starts) - 1)
    lots = pairs % _HELD_OUT - (_HELD_OUT - 2)
    return Split(pairs[lots < 0], pairs[lots == 0], pairs[lots == 1])


def draw_examples(
    text: Phrases, trie: Trie, decoder: str, budget: Budget
) -> tuple[instances.Sample, Array]:
    """The training examples, shuffled, and held-out ones that are drawn in the same way."""
    split, blocks = split_pairs(text), decoder == "btg"
    size = budget.examples(min(EXAMPLES[decoder], 2 * len(text.source)))
    with bar("Sampling reorderings"):
        rates = instances.balancing_rates(text, trie, split.training, size, blocks)
        sample = instances.draw(text, trie, split.training, rates, 2 * size, blocks)
        held_out = instances.draw(text, trie, split.held_out, rates, size // 10, blocks).instances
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
    sample, held_out = draw_examples(text, trie, decoder, budget)
    sides, shares = (text.source, text.target), sample.log_shares(drawn=True)
    for name in names:
        arrays = {"log_priors": sample.log_shares(drawn=False)}
        if name == "maxent":
            with bar("Maxent reordering"):
                arrays |= train_maxent(sample.instances, held_out, *sides, shares)
        elif name == "neural":
            from tiaoxu.training.networks.reordering import train_neural

            arrays |= train_neural(sample.instances, *sides, shares, lbfgs).export()
        save_weights(folder / components.classifier_file(decoder, name), arrays, levels=63)
