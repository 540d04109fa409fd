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
from functools import partial
from pathlib import Path

import numpy as np
from benchmarks.common import SCORER, bleu_scores, row, translate

from tiaoxu import Translator, components
from tiaoxu.kernels import frozen
from tiaoxu.reordering.classifier import Classifier
from tiaoxu.reordering.neural import Neural
from tiaoxu.reordering.patterns import BLOCKS, ONE_VARIABLE, PATTERNS, POSSIBLE, order_names
from tiaoxu.training import classifiers, defaults, instances, reading, tuning
from tiaoxu.training.networks.reordering import train_neural
from tiaoxu.training.pairs import read_test_pairs
from tiaoxu.training.parts import Parts
from tiaoxu.training.pipeline import corpus_inputs
from tiaoxu.training.recipe import Recipe
from tiaoxu.training.steps import step

EACH, RESAMPLINGS, ROUNDS, TUNING_PAIRS = 200, 1000, 2, 400
FEW = 50_000
VARIANTS = {"Adam": {}, "L-BFGS": {"lbfgs": True}, "the paper's layers": {"plain": True}}


def balanced_test(text, trie):
    """For each pattern, its orders that have a word, and up to `EACH` instances of each."""
    pairs, chance = classifiers.split_pairs(text).test, np.random.default_rng(0)
    counts = instances.draw(text, trie, pairs, np.zeros(POSSIBLE.shape), 0).counts
    found = instances.draw(text, trie, pairs, 3 * EACH / (counts + 1), 10**6).instances
    found = found[chance.permutation(len(found))]
    for pattern in range(BLOCKS):
        orders = [
            n for n, name in order_names(pattern).items() if pattern < ONE_VARIABLE or "E" in name
        ]
        own = found[found["pattern"] == pattern]
        yield np.array(orders), np.concatenate([own[own["answer"] == n][:EACH] for n in orders])


def accuracy(arguments):
    recipe = Recipe(arguments.corpus, arguments.dev, arguments.mono)
    text = step(
        arguments.work, "corpus", corpus_inputs(recipe), partial(reading.read_corpus, recipe)
    )
    parts = Parts(recipe, arguments.work, text)
    folder, phrases = parts.classifiers("hiero", ["neural", "maxent"]), parts.material[0].phrases
    trie, sides = (
        components.map_table(parts.rules / defaults.TABLE).trie,
        (frozen(phrases.source), frozen(phrases.target)),
    )
    tests = list(balanced_test(phrases, trie))
    row("", *PATTERNS[:BLOCKS], "mean")
    row("examples", *(len(found) for _, found in tests), "")

    def report(name, model, full=True):
        scores = []
        for orders, found in tests:
            logits = model.logits(found, *sides, full)
            scores.append(100 * np.mean(orders[logits[:, orders].argmax(1)] == found["answer"]))
        row(name, *scores, np.mean(scores))

    for name in ("maxent", "neural"):
        model = Classifier(name, folder / components.classifier_file("hiero", name))
        report(name, model)
        report(f"{name}, source alone", model, full=False)
    sample = classifiers.draw_examples(phrases, trie, "hiero", parts.budget)[0]
    for name, options in VARIANTS.items():
        start = time.process_time()
        scorer = train_neural(
            sample.instances[:FEW], *sides, sample.log_shares(drawn=True), **options
        )
        model = Neural({part: frozen(values) for part, values in scorer.export().items()})
        report(f"{FEW:,} examples, {name}, {time.process_time() - start:.0f} s", model)


def resampled_bleu(runs, sets):
    """The mean BLEU over runs and sets, on the same resamplings of the sentences at every call."""
    chance, scores = np.random.default_rng(0), []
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
    translator, resampled = Translator(arguments.model, cache=False), {}
    manifest = translator.bundle.manifest
    row(
        "reordering",
        *(path.stem for path in arguments.sets),
        "mean",
        "its range",
        "p against those above",
    )
    for reordering in reversed(manifest.decoders[arguments.decoder].weights):
        choice, runs = (arguments.decoder, reordering), []
        for run in range(arguments.runs):
            pairs = [random.Random(run).sample(each, min(len(each), TUNING_PAIRS)) for each in dev]
            tuned = Translator(arguments.model, cache=False)
            tuned.bundle.manifest = manifest.with_weights(
                *choice, tuning.tune(translator, pairs, choice, rounds=ROUNDS)
            )
            runs.append(translate(tuned, sets, decoder=choice[0], reordering=choice[1]))
        scores, own = (
            np.array([bleu_scores(outputs, sets) for outputs in runs]),
            resampled_bleu(runs, sets),
        )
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
    second.add_argument("--model")
    second.add_argument("--decoder", default="hiero")
    second.add_argument("--runs", type=int, default=3)
    second.set_defaults(run=bleu)
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
