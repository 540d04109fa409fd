"""Tunes a decoder's weights: translate the dev set, optimise on the lists so far, and repeat."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from statistics import geometric_mean
from typing import Literal

import numpy as np

from tiaoxu.engine.executor import PlanExecutor
from tiaoxu.engine.model import LoadedModel
from tiaoxu.engine.plan import Planner
from tiaoxu.engine.system import System
from tiaoxu.formats.pairs import Pair
from tiaoxu.grammar.runs import gather_runs
from tiaoxu.job import Job
from tiaoxu.model.manifest import FeatureRoles, SystemName, Weights
from tiaoxu.options import Options
from tiaoxu.text.document import Sentence
from tiaoxu.training.data import english
from tiaoxu.training.tuning import mert, risk
from tiaoxu.util.arrays import Array, offsets
from tiaoxu.util.kernels import allocating
from tiaoxu.util.parallel import CORES
from tiaoxu.util.progress import bar

ROUNDS = 4
type Method = Literal["risk", "mert"]
_LIST_SIZE = 100
_CLAUSE_ITEMS = 20
_CHANCE = 0.15  # in BLEU
_LENGTH_STEPS = 3
_LENGTH_STEP = 0.3  # for each word, in nats of the language model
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


def _translate(executor: PlanExecutor, size: int, example: _Example) -> Array:
    """Add a line's best translations to its candidates; return the statistics of the very best."""
    scores = np.zeros(1)
    features = np.zeros((1, example.features.shape[1]))
    parts = np.zeros((1, 0), np.int64)
    words = [np.empty(0, np.int32)]
    lengths = list[int]()
    for nbest in executor.run(example.sentences, size):
        found = nbest.found
        totals = np.add.outer(scores, found.scores)
        best = np.argsort(-totals, axis=None, kind="stable")[:size]
        earlier, latest = np.unravel_index(best, totals.shape)
        scores = totals[earlier, latest]
        features = features[earlier] + found.features[latest]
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
    system = job.executor.planner.system
    examples = []
    for chinese, reference in pairs:
        sentences = job.sentences(chinese)
        words, _ = english.tokenize(reference, [t for each in sentences for t in each.tokens])
        numbers = [system.bundle.target.ids.get(word.lower(), _NOT_A_WORD) for word in words]
        nothing = (
            np.empty((0, len(system.feature_names)), np.float32),
            np.empty((0, mert.REFERENCE + 1), np.int32),
        )
        examples.append(_Example(sentences, np.array(numbers, np.int32), *nothing))
    return examples


def _mean_bleu(totals: list[Array]) -> float:
    return geometric_mean([max(mert.bleu(each), 1e-9) for each in totals])


def _lengthened(
    best: tuple[float, Weights], roles: FeatureRoles, measure: Callable[[Weights], list[Array]]
) -> tuple[float, Weights]:
    """Favour longer output for as long as that gains. A list holds few of the longer translations
    that a new search would find, so optimising on lists stops short."""
    for _ in range(_LENGTH_STEPS):
        weights = best[1]
        lowered = weights[roles.words] - _LENGTH_STEP * abs(weights[roles.lm])
        longer = {**weights, roles.words: round(lowered, 6)}
        if (score := _mean_bleu(measure(longer))) <= best[0]:
            break
        best = score, longer
    return best


def tune(
    model: LoadedModel,
    sets: Sequence[list[Pair]],
    name: SystemName,
    start: Weights | None = None,
    rounds: int = ROUNDS,
    method: Method = "risk",
) -> Weights:
    """Better weights for a system, or else those that it starts from: the model's,
    with any of them that are in `start` replaced.

    BLEU is counted on the model's own tokens, which spares writing out every candidate.
    """
    options = Options(decoder=name.decoder, reordering=name.reordering)
    job = Job.create(model, options).without_memory()
    system = model.system(name)
    groups = [_examples(job, pairs) for pairs in sets]
    settings = model.bundle.manifest.text.model_copy(update={"clause_items": _CLAUSE_ITEMS})
    current = model.bundle.manifest.weights(name)
    weights = np.array([(start or {}).get(feature, value) for feature, value in current.items()])
    tried: list[tuple[float, Weights]] = []
    with (
        bar(f"Tuning {'/'.join(name)}", rounds + 2) as advance,
        ThreadPoolExecutor(CORES) as threads,
    ):

        def measure(named: Weights, size: int) -> list[Array]:
            planner = Planner(System(system.bundle, name, named), settings)
            translate = partial(_translate, replace(job.executor, planner=planner), size)
            return [np.asarray(sum(threads.map(translate, group))) for group in groups]

        for number in range(rounds + 1):
            named = dict(zip(system.feature_names, weights.round(6).tolist(), strict=True))
            tried.append((_mean_bleu(measure(named, _LIST_SIZE)), named))
            if number < rounds and method == "mert":
                weights = mert.optimise(_pool([*chain(*groups)]), weights, number)
            elif number < rounds:
                weights = risk.optimise([_pool(group) for group in groups], weights)
            advance(1)
        # Among rounds that differ only by chance, the later has seen more.
        least = max(max(score for score, _ in tried) - _CHANCE, tried[0][0])
        chosen = [each for each in tried if each[0] >= least][-1]
        tried.append(_lengthened(chosen, system.settings.roles, partial(measure, size=1)))
        advance(1)
    _log.info("BLEU on the tuning pairs, by round: %s", " ".join(f"{s:.2f}" for s, _ in tried))
    return tried[-1][1]
