"""Tunes a decoder's weights: translate the dev set, optimise on the lists so far, and repeat."""

import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from tiaoxu.kernels import Array, offsets
from tiaoxu.manifest import Features
from tiaoxu.options import Options
from tiaoxu.planning import Planner
from tiaoxu.progress import bar, cores
from tiaoxu.sentence import SentenceSearch
from tiaoxu.system import System
from tiaoxu.text.document import Sentence
from tiaoxu.training import english, mert
from tiaoxu.training.pairs import Pair
from tiaoxu.translator import Translator

ROUNDS = 8
_LIST_SIZE = 100
_NOT_A_WORD = -1
_log = logging.getLogger(__name__)


class _Example(NamedTuple):
    sentences: list[Sentence]
    reference: Array
    # Every translation seen so far, by its features and words: those features, its BLEU statistics.
    candidates: dict[int, tuple[Array, Array]]


def _translate(search: SentenceSearch, example: _Example) -> Array:
    """Add a line's best translations to its candidates; return the statistics of the very best."""
    scores, features = np.zeros(1), np.zeros((1, len(search.planner.system.names)))
    texts = [np.empty(0, np.int32)]
    for result in search.run(example.sentences, _LIST_SIZE):
        found = result.found
        totals = np.add.outer(scores, found.scores)
        best = np.argsort(-totals, axis=None, kind="stable")[:_LIST_SIZE]
        earlier, latest = np.unravel_index(best, totals.shape)
        scores, features = totals[earlier, latest], features[earlier] + found.features[latest]
        words = np.split(found.words, found.first_word[1:-1])
        texts = [np.concatenate([texts[i], words[j]]) for i, j in zip(earlier, latest, strict=True)]
    keys = []
    for text, values in zip(texts, features.round(3).astype(np.float32), strict=True):
        keys.append(hash((text.tobytes(), values.tobytes())))
        if keys[-1] not in example.candidates:
            example.candidates[keys[-1]] = values, mert.bleu_statistics(text, example.reference)
    return example.candidates[keys[0]][1]


def _pool(examples: list[_Example]) -> mert.Pool:
    candidates = [each for example in examples for each in example.candidates.values()]
    features, statistics = (np.array(column) for column in zip(*candidates, strict=True))
    return mert.Pool(offsets([len(e.candidates) for e in examples], np.int64), features, statistics)


def tune(
    translator: Translator, pairs: list[Pair], decoder: str, reordering: str, seed: int = 0
) -> Features:
    """The weights of the round that translated `pairs` best, the starting ones included.

    BLEU is counted on the model's own tokens, which spares writing out every candidate.
    """
    job = translator.prepare(Options(decoder=decoder, reordering=reordering))
    system, examples = job.search.planner.system, []
    for chinese, reference in pairs:
        sentences = [part for part in job.read(chinese) if isinstance(part, Sentence)]
        words, _ = english.tokenize(reference, [t for each in sentences for t in each.tokens])
        numbers = [system.bundle.target.ids.get(word.lower(), _NOT_A_WORD) for word in words]
        examples.append(_Example(sentences, np.array(numbers, np.int32), {}))
    settings = job.search.planner.settings.model_copy(update={"clause_items": _LIST_SIZE // 2})
    names, weights = system.names, system.scoring.weights.copy()
    rounds: list[tuple[float, Features]] = []
    with bar("Tuning", ROUNDS + 1) as advance, ThreadPoolExecutor(cores()) as threads:
        for number in range(ROUNDS + 1):
            named = dict(zip(names, weights.round(6).tolist(), strict=True))
            planner = Planner(System(system.bundle, decoder, named), settings)
            search = replace(job.search, planner=planner, store=None)
            best = sum(threads.map(partial(_translate, search), examples))
            rounds.append((mert.bleu(np.asarray(best)), named))
            if number < ROUNDS:
                weights = mert.optimise(_pool(examples), weights, seed * ROUNDS + number)
            advance(1)
    _log.info("BLEU on the tuning pairs, by round: %s", " ".join(f"{s:.1f}" for s, _ in rounds))
    return max(rounds, key=lambda entry: entry[0])[1]
