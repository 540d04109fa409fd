"""Tunes the weights under which the network searches, and its proposals compete."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from tiaoxu.engine.cache import MemoryStore
from tiaoxu.engine.model import LoadedModel
from tiaoxu.formats.pairs import Pair
from tiaoxu.grammar.vocabulary import Vocabulary
from tiaoxu.job import Job
from tiaoxu.model.bundle import read_manifest, write_manifest
from tiaoxu.model.manifest import NetworkSettings
from tiaoxu.options import Options
from tiaoxu.proposals.candidates import NAMES, Feature
from tiaoxu.proposals.contest import Contest
from tiaoxu.proposals.proposer import Proposer, Ranked
from tiaoxu.search.grammars import UNLISTED
from tiaoxu.training.tuning import lists, risk
from tiaoxu.util.arrays import Array, offsets
from tiaoxu.util.parallel import CORES
from tiaoxu.util.progress import bar

ROUNDS = 3
_LIST_SIZE = 20
_STORE_BYTES = 500_000_000  # so that the rules search each line only once
# However little BLEU cares, a word with no evidence must cost this many of the network's nats.
_LEAST_COSTS = {Feature.INVENTED: 0.2, Feature.REPEATED: 0.5, Feature.DROPPED: 0.5}
_log = logging.getLogger(__name__)


def _translations(ranked: Ranked, vocabulary: Vocabulary) -> lists.Translations:
    """A sentence that the network left alone has one translation, which no weight bears on."""
    scores, features = np.zeros(1), np.zeros((1, len(NAMES)))
    if isinstance(ranked, Contest):
        scores, features = ranked.scores, ranked.features
    english = [
        [part for word in ranked.tree(rank).words() for part in word.text.lower().split()]
        for rank in range(len(scores))
    ]
    numbers = [vocabulary.ids.get(word, UNLISTED) for words in english for word in words]
    starts = offsets(list(map(len, english)))
    return lists.Translations(scores, features, starts, np.array(numbers, np.int32))


def _translate(job: Job, proposer: Proposer, example: lists.Example) -> Array:
    vocabulary = job.executor.planner.system.bundle.target
    found = proposer.run(job.executor, example.sentences, _LIST_SIZE, from_rules=1)
    return example.add([_translations(ranked, vocabulary) for ranked in found], _LIST_SIZE)


def _bounded(weights: Array) -> Array:
    """In the network's nats, which its search counts in."""
    weights = weights / max(weights[Feature.NETWORK], 0.01 * np.abs(weights).sum())
    weights[Feature.NETWORK] = 1
    for feature, cost in _LEAST_COSTS.items():
        weights[feature] = min(weights[feature], -cost)
    return np.asarray(weights.round(3))


def tune(model: LoadedModel, sets: Sequence[list[Pair]], rounds: int = ROUNDS) -> NetworkSettings:
    """Better settings for a model's network with its default system, or else those that it has."""
    job = Job.create(model, Options(), store=MemoryStore(_STORE_BYTES)).without_memory()
    assert job.proposer
    groups = [lists.examples(job, pairs, len(NAMES)) for pairs in sets]
    weights = job.proposer.weights
    tried = []
    with bar("Tuning the network", rounds + 1) as advance, ThreadPoolExecutor(CORES) as threads:
        for _ in range(rounds + 1):
            named = frozendict(zip(NAMES, weights.tolist(), strict=True))
            settings = job.proposer.settings.model_copy(update={"weights": named})
            translate = partial(
                _translate, job, Proposer(model.bundle, job.proposer.network, settings)
            )
            totals = [np.asarray(sum(threads.map(translate, group))) for group in groups]
            tried.append((lists.mean_bleu(totals), settings))
            weights = _bounded(risk.optimise(list(map(lists.pool, groups)), weights))
            advance(1)
    _log.info("BLEU with the network, by round: %s", " ".join(f"{s:.2f}" for s, _ in tried))
    return max(tried, key=lambda each: each[0])[1]


def tune_in_place(folder: Path, sets: Sequence[list[Pair]]) -> None:
    """Tune a model's network, if it has one. The rules guide it, so they are tuned first."""
    manifest = read_manifest(folder)
    if manifest.network:
        settings = tune(LoadedModel(folder), sets)
        write_manifest(folder, manifest.model_copy(update={"network": settings}))
