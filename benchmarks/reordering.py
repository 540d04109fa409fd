"""The two tables of the paper on neural reordering.

python -m benchmarks.reordering accuracy CORPUS... --work DIR [--dictionary FILE...] [--dev FILE...]
python -m benchmarks.reordering bleu SET... [--model DIR] [--decoder D]

`accuracy` trains each classifier on the same examples of the model's rules in a corpus, reusing the
steps in `--work`, and tests them on the pairs that their training leaves out. `bleu` compares the
model's reorderings, with their lengths, by paired bootstrap.
"""

import argparse
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np
import torch
from benchmarks.common import SCORER, row, translate

from tiaoxu.engine.model import LoadedModel
from tiaoxu.features.reordering.maxent import USUAL_TEMPLATES, WIDE_TEMPLATES, Maxent
from tiaoxu.features.reordering.neural import Neural
from tiaoxu.features.reordering.patterns import (
    BLOCKS,
    ONE_VARIABLE,
    POSSIBLE,
    SOURCE_PATTERNS,
    target_patterns,
)
from tiaoxu.features.reordering.published import Published
from tiaoxu.formats.pairs import read_test_pairs
from tiaoxu.training.data import sources
from tiaoxu.training.models import classifiers, examples
from tiaoxu.training.models.maxent import train_maxent
from tiaoxu.training.models.networks.autoencoder import Trees
from tiaoxu.training.models.networks.reordering import NeuralScorer, PublishedScorer, train_scorer
from tiaoxu.training.recipe import Recipe
from tiaoxu.training.rules.scoring import TABLE
from tiaoxu.training.stages import Stages
from tiaoxu.util.arrays import frozen

EACH = 200
RESAMPLINGS = 1000


def balanced_test(text, trie):
    """For each pattern, its orders that have a word, and up to `EACH` instances of each."""
    pairs = classifiers.split_pairs(text).test
    chance = np.random.default_rng(0)
    counts = examples.draw(text, trie, pairs, np.zeros(POSSIBLE.shape), 0).counts
    found = examples.draw(text, trie, pairs, 3 * EACH / (counts + 1), 10**6).instances
    found = found[chance.permutation(len(found))]
    for pattern in range(BLOCKS):
        orders = [
            n
            for n, name in target_patterns(pattern).items()
            if pattern < ONE_VARIABLE or "E" in name
        ]
        own = found[found["pattern"] == pattern]
        yield np.array(orders), np.concatenate([own[own["label"] == n][:EACH] for n in orders])


class WithoutAutoencoder(NeuralScorer):
    """Of each string it reads only the first and the last word."""

    def trees(self, instances, source, target):
        return tuple(
            Trees(own.leaves, own.children[:0], own.level_sizes[:0], own.parts * [0, 1, 1])
            for own in super().trees(instances, source, target)
        )

    def layers(self):
        layers = super().layers()
        return layers | {"strings": layers["strings"] * torch.tensor([0, 1, 1])[:, None, None]}


def trained(sample, held_out, sides):
    """Each classifier by its name, all from the same examples."""
    shares = sample.log_shares(drawn=True)
    for name, templates in (("maxent", USUAL_TEMPLATES), ("maxent, same context", WIDE_TEMPLATES)):
        arrays = train_maxent(sample.instances, held_out, *sides, shares, templates)
        yield name, Maxent(arrays, templates)
    for name, kind, served, own in (
        ("autoencoder", PublishedScorer, Published, sample.of_rules()),
        ("neural, no autoencoder", WithoutAutoencoder, Neural, sample),
        ("neural", NeuralScorer, Neural, sample),
    ):
        arrays = train_scorer(kind, own.instances, *sides, own.log_shares(drawn=True)).export()
        yield name, served({part: frozen(values) for part, values in arrays.items()})


def accuracy(arguments):
    bundle = LoadedModel(arguments.model).bundle
    recipe = Recipe(corpora=arguments.corpus, dictionaries=arguments.dictionary, dev=arguments.dev)
    text = sources.corpus_folder(recipe, arguments.work, bundle)
    stages = Stages(recipe, arguments.work, text)
    phrases = stages.phrases
    trie = bundle.table(TABLE).trie
    sides = frozen(phrases.source), frozen(phrases.target)
    tests = list(balanced_test(phrases, trie))
    sample, held_out = classifiers.draw_examples(phrases, trie, "hiero", stages.budget)
    sample = sample._replace(instances=sample.instances[: arguments.examples])
    row("", *SOURCE_PATTERNS[:BLOCKS], "mean", "from the source alone")
    row("examples", *(len(found) for _, found in tests), "", "")

    def scores(model, full):
        for orders, found in tests:
            logits = model.logits(found, *sides, full)
            yield 100 * np.mean(orders[logits[:, orders].argmax(1)] == found["label"])

    for name, model in trained(sample, held_out, sides):
        full = list(scores(model, True))
        row(name, *full, np.mean(full), np.mean(list(scores(model, False))))


def resampled_bleu(lines, pairs):
    """On the same resamplings of the sentences at every call."""
    chances = np.full(len(pairs), 1 / len(pairs))
    weights = np.random.default_rng(0).multinomial(len(pairs), chances, RESAMPLINGS)
    counts = SCORER._extract_corpus_statistics(lines, [[english for _, english in pairs]])
    return np.array(
        [SCORER._compute_score_from_stats(n).score for n in (weights @ counts).tolist()]
    )


def bleu(arguments):
    model = LoadedModel(arguments.model)
    names = reversed(model.bundle.manifest.decoders[arguments.decoder].weights)
    resampled = defaultdict(dict)
    row("set", "reordering", "BLEU", "length", "without brevity penalty", "95% of gains over")
    for path, name in product(arguments.sets, names):
        pairs = read_test_pairs(path)
        options = {"decoder": arguments.decoder, "reordering": name, "quality": "fast"}
        (lines,) = translate(model, [pairs], **options)
        score = SCORER.corpus_score(lines, [[english for _, english in pairs]])
        own = resampled[path][name] = resampled_bleu(lines, pairs)
        gains = [
            "{}: {:+.2f} to {:+.2f}".format(other, *np.percentile(own - scores, [2.5, 97.5]))
            for other, scores in resampled[path].items()
            if other != name
        ]
        row(path.stem, name, score.score, f"{score.ratio:.3f}", score.score / score.bp, *gains)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    first, second = commands.add_parser("accuracy"), commands.add_parser("bleu")
    first.add_argument("corpus", nargs="+", type=Path)
    first.add_argument("--dev", nargs="+", type=Path, default=[])
    first.add_argument("--dictionary", nargs="+", type=Path, default=[])
    first.add_argument("--examples", type=int, default=1_000_000)
    first.add_argument("--model", type=Path)
    first.add_argument("--work", type=Path, required=True)
    first.set_defaults(run=accuracy)
    second.add_argument("sets", nargs="+", type=Path)
    second.add_argument("--model", type=Path)
    second.add_argument("--decoder", default="hiero")
    second.set_defaults(run=bleu)
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
