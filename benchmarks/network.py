"""The rules alone, the translation network alone, and both.

python -m benchmarks.network SET... [--model DIR] [--per-word NATS] [--walk] [--every N]

Alone, the network has no guide, shortlist, guards or check. It still carries numbers and protected
spans, and gains `--per-word` for each word, since it would stop short without. It takes the
rules' best translation only where it scores that above all of its own.

With `--walk`, the two ways to join it to the chart: its own proposals, and `benchmarks/walk`.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from statistics import mean
from unittest.mock import patch

from benchmarks.common import job_of, row, speeds
from benchmarks.walk.search import Walk

from tiaoxu.engine.model import LoadedModel
from tiaoxu.formats.pairs import read_test_pairs
from tiaoxu.network import shortlist
from tiaoxu.proposals import proposer
from tiaoxu.proposals.proposer import Proposer
from tiaoxu.proposals.rounds import Round
from tiaoxu.training.tuning.evaluation import evaluate


def unguided(model, per_word):
    job = job_of(model)
    settings = job.proposer.settings
    weights = dict.fromkeys(settings.weights, 0.0) | {"network": 1.0, "word_penalty": -per_word}
    settings = settings.model_copy(update={"weights": weights})
    return replace(job, proposer=Proposer(model.bundle, job.proposer.network, settings))


def unscreened(_round, candidates, _count):
    return [max(candidates, key=lambda each: each.score)]


def report(title, job, sets):
    reports = [evaluate(job, pairs) for pairs in sets]
    scores = [each["bleu"] for each in reports]
    row(title, *scores, mean(scores), mean(each["chrf"] for each in reports))


def compare_joins(model, sets):
    report("it proposes", job_of(model), sets)
    for title, walk in (("it walks", Walk()), ("both compete", Walk(proposes=True))):
        with patch.object(proposer, "Round", walk.round_class()):
            report(title, job_of(model), sets)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--per-word", type=float, default=1.0)
    parser.add_argument("--walk", action="store_true")
    parser.add_argument("--every", type=int, default=1, help="take only each nth line")
    arguments = parser.parse_args()
    model = LoadedModel(arguments.model)
    sets = [read_test_pairs(path)[:: arguments.every] for path in arguments.sets]
    jobs = {"rules alone": job_of(model, quality="fast"), "both": job_of(model)}
    row("system", *(path.stem for path in arguments.sets), "mean BLEU", "mean chrF")
    if arguments.walk:
        compare_joins(model, sets)
        return
    for title, job in jobs.items():
        report(title, job, sets)
    with patch.object(Round, "ranked", unscreened), patch.object(shortlist, "LEAST_LOG", -1e3):
        report("network alone", unguided(model, arguments.per_word), sets)
    lines = [chinese for pairs in sets for chinese, _ in pairs]
    row("words/s", *speeds(list(jobs.values()), lines[5::20], lines[::10]))


if __name__ == "__main__":
    main()
