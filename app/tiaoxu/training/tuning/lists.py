"""The translations that tuning has seen of each line, with their features and BLEU statistics."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np

from tiaoxu.formats.pairs import Pair
from tiaoxu.grammar.runs import gather_runs
from tiaoxu.job import Job
from tiaoxu.search.derivations import Derivations
from tiaoxu.text.document import Sentence
from tiaoxu.training.data import english
from tiaoxu.training.tuning import mert
from tiaoxu.util.arrays import Array, offsets
from tiaoxu.util.kernels import allocating

_NOT_A_WORD = -1


class Translations(NamedTuple):
    """Those of one sentence, best first: all that tuning needs of `Derivations`."""

    scores: Array
    features: Array
    first_word: Array
    words: Array


@dataclass
class Example:
    """A line to tune on."""

    sentences: list[Sentence]
    reference: Array
    # Of every translation seen so far.
    features: Array
    statistics: Array
    seen: set[int] = field(default_factory=set)

    def add(self, lists: Iterable[Derivations | Translations], size: int) -> Array:
        """Add the best translations that a list for each sentence gives. Returns the statistics of
        the very best."""
        scores = np.zeros(1)
        features = np.zeros((1, self.features.shape[1]))
        parts = np.zeros((1, 0), np.int64)
        words = [np.empty(0, np.int32)]
        lengths = list[int]()
        for found in lists:
            totals = np.add.outer(scores, found.scores)
            best = np.argsort(-totals, axis=None, kind="stable")[:size]
            earlier, latest = np.unravel_index(best, totals.shape)
            scores = totals[earlier, latest]
            features = features[earlier] + found.features[latest]
            parts = np.column_stack([parts[earlier], len(lengths) + latest])
            words.append(found.words)
            lengths += np.diff(found.first_word).tolist()
        statistics = _measure(np.concatenate(words), offsets(lengths), parts, self.reference)
        features = features.round(3).astype(np.float32)
        keys = [hash(row.tobytes()) for row in features]
        fresh = [key not in self.seen for key in keys]
        self.seen.update(keys)
        self.features = np.concatenate([self.features, features[fresh]])
        self.statistics = np.concatenate([self.statistics, statistics[fresh]])
        return np.asarray(statistics[0])


@allocating
def _measure(words: Array, starts: Array, parts: Array, reference: Array) -> Array:
    """The BLEU statistics of texts that are each a row of `parts`: runs of `words`."""
    statistics = np.empty((len(parts), mert.REFERENCE + 1), np.int32)
    for number in range(len(parts)):
        statistics[number] = mert.bleu_statistics(
            gather_runs(words, starts, parts[number]), reference
        )
    return statistics


def examples(job: Job, pairs: list[Pair], features: int) -> list[Example]:
    """With no translations yet."""
    ids = job.executor.planner.system.bundle.target.ids
    found = []
    for chinese, reference in pairs:
        sentences = job.sentences(chinese)
        words, _ = english.tokenize(reference, [t for each in sentences for t in each.tokens])
        numbers = np.array([ids.get(word.lower(), _NOT_A_WORD) for word in words], np.int32)
        nothing = np.empty((0, features), np.float32), np.empty((0, mert.REFERENCE + 1), np.int32)
        found.append(Example(sentences, numbers, *nothing))
    return found


def pool(lines: Sequence[Example]) -> mert.Pool:
    """Some lines' translations, as the optimisers take them."""
    return mert.Pool(
        offsets([len(example.features) for example in lines], np.int64),
        np.concatenate([example.features for example in lines]),
        np.concatenate([example.statistics for example in lines]),
    )


def mean_bleu(totals: list[Array]) -> float:
    """From the summed statistics of each set."""
    return geometric_mean([max(mert.bleu(each), 1e-9) for each in totals])
