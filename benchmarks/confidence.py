"""How well confidence sorts a set's sentences, and what explaining costs.

python -m benchmarks.confidence SET [--model DIR] [--quality fast]
python -m benchmarks.confidence SET... --fit      prints the weights for `confidence.py`
"""

import argparse
import math
import time
from collections import Counter
from pathlib import Path
from statistics import mode

import numpy as np
from benchmarks.common import job_of
from sacrebleu.metrics import CHRF

from tiaoxu.engine.model import LoadedModel
from tiaoxu.explain.confidence import word_features
from tiaoxu.explain.details import detailed_tree
from tiaoxu.formats.pairs import read_test_pairs
from tiaoxu.text.rendering import spelling
from tiaoxu.training.data import english


def examples(job, chinese, reference):
    """Each uncertain word's features, and whether the reference has the word."""
    sentences = job.sentences(chinese)
    unused = Counter(word.lower() for word in english.tokenize(reference)[0])
    for sentence, nbest in zip(sentences, job.search(sentences), strict=True):
        root = detailed_tree(nbest)
        features = word_features(root, sentence.tokens, list(nbest.weights))
        for word, own in zip(root.words(), features, strict=True):
            text = spelling(word, sentence.tokens).lower()
            copied = text != word.text or word.verbatim
            if own.bias != math.inf:
                yield own, text in reference.lower() if copied else unused[text] > 0
            unused[text] -= 1


def fit(model, pairs, quality):
    """Logistic regression, by Newton's method."""
    job = job_of(model, quality=quality)
    found = [each for pair in pairs for each in examples(job, *pair)]
    kind = mode(type(row) for row, _ in found)  # the network leaves a few sentences alone
    rows, answers = zip(*(each for each in found if type(each[0]) is kind), strict=True)
    features = np.array(rows, float)
    weights = np.zeros(features.shape[1])
    for _ in range(10):
        chances = 1 / (1 + np.exp(-features @ weights))
        curvature = features.T * (chances * (1 - chances)) @ features + np.eye(len(weights))
        weights += np.linalg.solve(curvature, features.T @ (answers - chances) - weights)
    print(kind(*weights.round(2).tolist()))


def report(model, pairs, quality):
    sure_job = job_of(model, quality=quality, confidence=True)
    rows = []
    for chinese, reference in pairs:
        english = sure_job.translate(chinese)
        sizes = [len(each["translation"]) for each in english.confidence]
        rows.append(
            (
                np.average([each["confidence"] for each in english.confidence], weights=sizes),
                english,
                reference,
            )
        )
    rows.sort()
    for number in range(4):
        sure, lines, references = zip(
            *rows[number * len(rows) // 4 : (number + 1) * len(rows) // 4], strict=True
        )
        score = CHRF(lowercase=True).corpus_score(lines, [references]).score
        print(f"quarter {number + 1}: confidence {np.mean(sure):.2f}, chrF {score:.1f}")
    job = job_of(model, quality=quality)
    seconds = Counter()
    for chinese, _ in pairs:
        for work in (
            (job.explain, job.translate) if len(chinese) % 2 else (job.translate, job.explain)
        ):
            start = time.perf_counter()
            work(chinese)
            seconds[work.__name__] += time.perf_counter() - start
    print(f"explaining takes {seconds['explain'] / seconds['translate']:.2f} times as long")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("--quality", default="best")
    arguments = parser.parse_args()
    pairs = [pair for path in arguments.sets for pair in read_test_pairs(path)]
    (fit if arguments.fit else report)(LoadedModel(arguments.model), pairs, arguments.quality)


if __name__ == "__main__":
    main()
