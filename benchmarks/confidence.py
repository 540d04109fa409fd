"""How well confidence sorts a set's sentences, and what explaining costs.

python -m benchmarks.confidence SET [--model DIR]
python -m benchmarks.confidence SET... --fit      prints the weights for `confidence.py`
"""

import argparse
import math
import time
from collections import Counter
from pathlib import Path

import numpy as np
from sacrebleu.metrics import CHRF

from tiaoxu import Translator
from tiaoxu.confidence import signs_of
from tiaoxu.options import Options
from tiaoxu.text.document import Sentence
from tiaoxu.text.rendering import spelling
from tiaoxu.training import english
from tiaoxu.training.pairs import read_test_pairs


def fit(translator, pairs):
    """Logistic regression, by Newton's method."""
    job, signs, answers = translator.prepare(Options()), [], []
    for chinese, reference in pairs:
        sentences = [part for part in job.read(chinese) if isinstance(part, Sentence)]
        unused = Counter(word.lower() for word in english.tokenize(reference)[0])
        for sentence, result in zip(sentences, job.search.run(sentences), strict=True):
            root = result.node(0, detailed=True)
            for word, own in zip(
                root.words(), signs_of(root, sentence.tokens, result.system.names), strict=True
            ):
                text = spelling(word, sentence.tokens).lower()
                if own.always != math.inf:
                    signs.append(own)
                    answers.append(
                        text in reference.lower()
                        if text != word.text or word.verbatim
                        else unused[text] > 0
                    )
                unused[text] -= 1
    signs, weights = np.array(signs, float), np.zeros(len(signs[0]))
    for _ in range(10):
        chances = 1 / (1 + np.exp(-signs @ weights))
        curvature = signs.T * (chances * (1 - chances)) @ signs + np.eye(len(weights))
        weights += np.linalg.solve(curvature, signs.T @ (answers - chances) - weights)
    print(weights.round(2).tolist())


def report(translator, pairs):
    rows = []
    for chinese, reference in pairs:
        english = translator.translate(chinese, confidence=True)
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
    job, seconds = translator.prepare(Options()), Counter()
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
    parser.add_argument("--model")
    parser.add_argument("--fit", action="store_true")
    arguments = parser.parse_args()
    pairs = [pair for path in arguments.sets for pair in read_test_pairs(path)]
    (fit if arguments.fit else report)(Translator(arguments.model, cache=False), pairs)


if __name__ == "__main__":
    main()
