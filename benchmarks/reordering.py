"""The two tables of the paper on neural reordering.

python -m benchmarks.reordering accuracy CORPUS... [--work DIR]
python -m benchmarks.reordering bleu SET... --dev FILE... [--model DIR] [--decoder D] [--runs 3]

`accuracy` trains the classifiers on a corpus as `tiaoxu train` does, reusing the steps in `--work`,
and tests them on the pairs that their training leaves out. `bleu` tunes each reordering afresh in
each run, on a sample of each tuning file, from the model's weights.
"""

import argparse
import random
import time
from pathlib import Path

import numpy as np
from benchmarks.common import SCORER, bleu_scores, row, translate

from tiaoxu.engine.model import LoadedModel
from tiaoxu.features.reordering.classifier import Classifier, classifier_file
from tiaoxu.features.reordering.neural import Neural
from tiaoxu.features.reordering.patterns import (
    BLOCKS,
    ONE_VARIABLE,
    POSSIBLE,
    SOURCE_PATTERNS,
    target_patterns,
)
from tiaoxu.formats.pairs import read_test_pairs
from tiaoxu.model import layout
from tiaoxu.model.manifest import SystemName
from tiaoxu.training.data import sources
from tiaoxu.training.models import classifiers, examples
from tiaoxu.training.models.networks.reordering import train_neural
from tiaoxu.training.recipe import Recipe
from tiaoxu.training.rules.scoring import TABLE
from tiaoxu.training.stages import Stages
from tiaoxu.training.trainers import decoder_classifiers
from tiaoxu.training.tuning import loop as tuning
from tiaoxu.util.arrays import frozen

EACH = 200
RESAMPLINGS = 1000
ROUNDS = 2
TUNING_PAIRS = 400
FEW = 50_000
VARIANTS = {"Adam": {}, "L-BFGS": {"lbfgs": True}, "the paper's layers": {"plain": True}}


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


def accuracy(arguments):
    recipe = Recipe(corpora=arguments.corpus, dev=arguments.dev, mono=arguments.mono)
    stages = Stages(recipe, arguments.work, sources.corpus_folder(recipe, arguments.work))
    folder = decoder_classifiers(stages, "hiero", ["neural", "maxent"])
    phrases = stages.phrases
    trie = layout.map_table(stages.rules / TABLE).trie
    sides = frozen(phrases.source), frozen(phrases.target)
    tests = list(balanced_test(phrases, trie))
    row("", *SOURCE_PATTERNS[:BLOCKS], "mean")
    row("examples", *(len(found) for _, found in tests), "")

    def report(name, model, full=True):
        scores = []
        for orders, found in tests:
            logits = model.logits(found, *sides, full)
            scores.append(100 * np.mean(orders[logits[:, orders].argmax(1)] == found["label"]))
        row(name, *scores, np.mean(scores))

    for name in ("maxent", "neural"):
        model = Classifier(name, folder / classifier_file(SystemName("hiero", name)))
        report(name, model)
        report(f"{name}, source alone", model, full=False)
    sample = classifiers.draw_examples(phrases, trie, "hiero", stages.budget)[0]
    for name, options in VARIANTS.items():
        start = time.process_time()
        scorer = train_neural(
            sample.instances[:FEW], *sides, sample.log_shares(drawn=True), **options
        )
        model = Neural({part: frozen(values) for part, values in scorer.export().items()})
        report(f"{FEW:,} examples, {name}, {time.process_time() - start:.0f} s", model)


def resampled_bleu(runs, sets):
    """The mean BLEU over runs and sets, on the same resamplings of the sentences at every call."""
    chance = np.random.default_rng(0)
    scores = []
    for number, pairs in enumerate(sets):
        weights = chance.multinomial(len(pairs), np.full(len(pairs), 1 / len(pairs)), RESAMPLINGS)
        for outputs in runs:
            counts = SCORER._extract_corpus_statistics(outputs[number], [[en for _, en in pairs]])
            scores.append(
                [
                    SCORER._compute_score_from_stats(each).score
                    for each in (weights @ counts).tolist()
                ]
            )
    return np.mean(scores, axis=0)


def bleu(arguments):
    dev, sets = (
        [read_test_pairs(path) for path in paths] for paths in (arguments.dev, arguments.sets)
    )
    model = LoadedModel(arguments.model)
    manifest = model.bundle.manifest
    resampled = {}
    row(
        "reordering",
        *(path.stem for path in arguments.sets),
        "mean",
        "its range",
        "p against those above",
    )
    for reordering in reversed(manifest.decoders[arguments.decoder].weights):
        system = SystemName(arguments.decoder, reordering)
        runs = []
        for run in range(arguments.runs):
            pairs = [random.Random(run).sample(each, min(len(each), TUNING_PAIRS)) for each in dev]
            weights = tuning.tune(model, pairs, system, rounds=ROUNDS)
            tuned = LoadedModel(arguments.model)
            tuned.bundle.manifest = manifest.with_weights(system, weights)
            runs.append(translate(tuned, sets, quality="fast", **system._asdict()))
        scores = np.array([bleu_scores(outputs, sets) for outputs in runs])
        own = resampled_bleu(runs, sets)
        chances = [
            f"{name}: {(1 + np.sum(own <= other)) / (1 + RESAMPLINGS):.3f}"
            for name, other in resampled.items()
        ]
        row(
            reordering,
            *scores.mean(axis=0),
            np.ptp(scores[:, -1]),
            ", ".join(chances),
        )
        resampled[reordering] = own


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    first, second = commands.add_parser("accuracy"), commands.add_parser("bleu")
    first.add_argument("corpus", nargs="+", type=Path)
    first.add_argument("--dev", nargs="+", type=Path, default=[])
    first.add_argument("--mono", nargs="+", type=Path, default=[])
    first.add_argument("--work", type=Path, required=True)
    first.set_defaults(run=accuracy)
    second.add_argument("--dev", nargs="+", type=Path, required=True)
    second.add_argument("sets", nargs="+", type=Path)
    second.add_argument("--model", type=Path)
    second.add_argument("--decoder", default="hiero")
    second.add_argument("--runs", type=int, default=3)
    second.set_defaults(run=bleu)
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
