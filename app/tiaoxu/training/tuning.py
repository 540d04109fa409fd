"""Tunes a decoder's weights: translate the dev set, optimise on the lists so far, and repeat."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from statistics import geometric_mean
from typing import Literal

import numpy as np

from tiaoxu.grammar.runs import gather_runs
from tiaoxu.job import Job
from tiaoxu.kernels import Array, allocating, offsets
from tiaoxu.manifest import Features
from tiaoxu.options import Options
from tiaoxu.planning import Planner
from tiaoxu.progress import bar, cores
from tiaoxu.sentence import SentenceSearch
from tiaoxu.system import System
from tiaoxu.text.document import Sentence
from tiaoxu.training import english, mert, risk
from tiaoxu.training.pairs import Pair
from tiaoxu.translator import Translator

ROUNDS = 4
Method = Literal["risk", "mert"]
_LIST_SIZE, _CLAUSE_ITEMS = 100, 20
_CHANCE = 0.15  # in BLEU
_NOT_A_WORD = -1
_log = logging.getLogger(__name__)


@dataclass
class _Example:
    sentences: list[Sentence]
    reference: Array
    # Of every translation seen so far.
    features: Array
    statistics: Array
    seen: set[int] = field(default_factory=set)


@allocating
def _measure(words: Array, starts: Array, parts: Array, reference: Array) -> Array:
    """The BLEU statistics of texts that are each a row of `parts`: runs of `words`."""
    statistics = np.empty((len(parts), mert.REFERENCE + 1), np.int32)
    for number in range(len(parts)):
        statistics[number] = mert.bleu_statistics(
            gather_runs(words, starts, parts[number]), reference
        )
    return statistics


def _translate(search: SentenceSearch, example: _Example) -> Array:
    """Add a line's best translations to its candidates; return the statistics of the very best."""
    scores, features = np.zeros(1), np.zeros((1, example.features.shape[1]))
    parts, words, lengths = np.zeros((1, 0), np.int64), [np.empty(0, np.int32)], list[int]()
    for result in search.run(example.sentences, _LIST_SIZE):
        found = result.found
        totals = np.add.outer(scores, found.scores)
        best = np.argsort(-totals, axis=None, kind="stable")[:_LIST_SIZE]
        earlier, latest = np.unravel_index(best, totals.shape)
        scores, features = totals[earlier, latest], features[earlier] + found.features[latest]
        parts = np.column_stack([parts[earlier], len(lengths) + latest])
        words.append(found.words)
        lengths += np.diff(found.first_word).tolist()
    statistics = _measure(np.concatenate(words), offsets(lengths), parts, example.reference)
    features = features.round(3).astype(np.float32)
    keys = [hash(row.tobytes()) for row in features]
    fresh = [key not in example.seen for key in keys]
    example.seen.update(keys)
    example.features = np.concatenate([example.features, features[fresh]])
    example.statistics = np.concatenate([example.statistics, statistics[fresh]])
    return np.asarray(statistics[0])


def _pool(examples: list[_Example]) -> mert.Pool:
    return mert.Pool(
        offsets([len(example.features) for example in examples], np.int64),
        np.concatenate([example.features for example in examples]),
        np.concatenate([example.statistics for example in examples]),
    )


def _examples(job: Job, pairs: list[Pair]) -> list[_Example]:
    system, examples = job.search.planner.system, []
    for chinese, reference in pairs:
        sentences = [part for part in job.read(chinese) if isinstance(part, Sentence)]
        words, _ = english.tokenize(reference, [t for each in sentences for t in each.tokens])
        numbers = [system.bundle.target.ids.get(word.lower(), _NOT_A_WORD) for word in words]
        nothing = (
            np.empty((0, len(system.names)), np.float32),
            np.empty((0, mert.REFERENCE + 1), np.int32),
        )
        examples.append(_Example(sentences, np.array(numbers, np.int32), *nothing))
    return examples


def tune(
    translator: Translator,
    sets: Sequence[list[Pair]],
    choice: tuple[str, str],
    start: Features | None = None,
    rounds: int = ROUNDS,
    method: Method = "risk",
) -> Features:
    """Better weights for a decoder and reordering, or else those that it starts from: the model's,
    with any of them that are in `start` replaced.

    BLEU is counted on the model's own tokens, which spares writing out every candidate.
    """
    job = translator.prepare(Options(decoder=choice[0], reordering=choice[1])).without_memory()
    system, groups = job.search.planner.system, [_examples(job, pairs) for pairs in sets]
    settings = job.search.planner.settings.model_copy(update={"clause_items": _CLAUSE_ITEMS})
    named = dict(zip(system.names, system.scoring.weights.tolist(), strict=True))
    weights = np.array([(start or {}).get(name, value) for name, value in named.items()])
    tried: list[tuple[float, Features]] = []
    with (
        bar(f"Tuning {'/'.join(choice)}", rounds + 1) as advance,
        ThreadPoolExecutor(cores()) as threads,
    ):
        for number in range(rounds + 1):
            named = dict(zip(system.names, weights.round(6).tolist(), strict=True))
            planner = Planner(System(system.bundle, *choice, named), settings)
            search = replace(job.search, planner=planner, store=None)
            totals = [sum(threads.map(partial(_translate, search), group)) for group in groups]
            tried.append(
                (geometric_mean([max(mert.bleu(np.asarray(each)), 1e-9) for each in totals]), named)
            )
            if number < rounds and method == "mert":
                weights = mert.optimise(_pool([*chain(*groups)]), weights, number)
            elif number < rounds:
                weights = risk.optimise([_pool(group) for group in groups], weights)
            advance(1)
    _log.info("BLEU on the tuning pairs, by round: %s", " ".join(f"{s:.2f}" for s, _ in tried))
    # Among rounds that differ only by chance, the later has seen more.
    top = max(score for score, _ in tried)
    return [named for score, named in tried if score >= max(top - _CHANCE, tried[0][0])][-1]
