"""Tunes a decoder's weights: translate the dev set, optimise on the lists so far, and repeat."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Literal

import numpy as np

from tiaoxu.engine.executor import PlanExecutor
from tiaoxu.engine.model import LoadedModel
from tiaoxu.engine.plan import Planner
from tiaoxu.engine.system import System
from tiaoxu.formats.pairs import Pair
from tiaoxu.job import Job
from tiaoxu.model.manifest import FeatureRoles, SystemName, Weights
from tiaoxu.options import Options
from tiaoxu.training.tuning import lists, mert, risk
from tiaoxu.util.arrays import Array
from tiaoxu.util.parallel import CORES
from tiaoxu.util.progress import bar

ROUNDS = 4
type Method = Literal["risk", "mert"]
_LIST_SIZE = 100
_CLAUSE_ITEMS = 20
_CHANCE = 0.15  # in BLEU
_LENGTH_STEPS = 3
_LENGTH_STEP = 0.3  # for each word, in nats of the language model
_log = logging.getLogger(__name__)


def _translate(executor: PlanExecutor, size: int, example: lists.Example) -> Array:
    return example.add([nbest.found for nbest in executor.run(example.sentences, size)], size)


def _lengthened(
    best: tuple[float, Weights], roles: FeatureRoles, measure: Callable[[Weights], list[Array]]
) -> tuple[float, Weights]:
    """Favour longer output for as long as that gains. A list holds few of the longer translations
    that a new search would find, so optimising on lists stops short."""
    for _ in range(_LENGTH_STEPS):
        weights = best[1]
        lowered = weights[roles.words] - _LENGTH_STEP * abs(weights[roles.lm])
        longer = {**weights, roles.words: round(lowered, 6)}
        if (score := lists.mean_bleu(measure(longer))) <= best[0]:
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
    groups = [lists.examples(job, pairs, len(system.weights)) for pairs in sets]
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
            tried.append((lists.mean_bleu(measure(named, _LIST_SIZE)), named))
            if number < rounds and method == "mert":
                weights = mert.optimise(lists.pool([*chain(*groups)]), weights, number)
            elif number < rounds:
                weights = risk.optimise([lists.pool(group) for group in groups], weights)
            advance(1)
        # Among rounds that differ only by chance, the later has seen more.
        least = max(max(score for score, _ in tried) - _CHANCE, tried[0][0])
        chosen = [each for each in tried if each[0] >= least][-1]
        tried.append(_lengthened(chosen, system.settings.roles, partial(measure, size=1)))
        advance(1)
    _log.info("BLEU on the tuning pairs, by round: %s", " ".join(f"{s:.2f}" for s, _ in tried))
    return tried[-1][1]
