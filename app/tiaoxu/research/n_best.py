"""The n-best list of a line of raw text, which may have many sentences and clauses."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from tiaoxu.engine.tokenized import n_best_line
from tiaoxu.job import Job, Part
from tiaoxu.text.document import Sentence
from tiaoxu.util.combinations import best_combinations

# While a list is too short, the search is widened. Its margin grows with the beam's logarithm.
_WIDER_BEAMS = (1, 10, 100, 1000)  # times the usual
_MOST_WORK = 2_000_000  # tokens times beam
_SPARE = 3  # derivations for each line, since some read the same, or fail the check


class _Candidate(NamedTuple):
    text: str
    features: Mapping[str, float]


def _searches(job: Job, size: int, tokens: int) -> Iterator[Job]:
    """The job itself, and then wider ones, in which each clause keeps `size` translations."""
    yield job
    executor = job.executor
    settings = executor.planner.settings
    settings = settings.model_copy(update={"clause_items": max(settings.clause_items, size)})
    planner = replace(executor.planner, settings=settings)
    for factor in _WIDER_BEAMS:
        beam = max(factor * (executor.options.beam or 0), size)
        if factor > 1 and tokens * beam > _MOST_WORK:
            return
        options = executor.options.model_copy(update={"beam": beam})
        # The cache's keys take a clause's items to be the model's.
        yield replace(job, executor=replace(executor, planner=planner, options=options, store=None))


def _searched(job: Job, sentence: Sentence, count: int) -> Iterator[tuple[float, _Candidate]]:
    (ranked,) = job.search([sentence], count)
    for rank, values in enumerate(ranked.features.tolist()):
        text = job.render(sentence, ranked.tree(rank)).text
        features = dict(zip(ranked.weights, values, strict=True))
        yield float(ranked.scores[rank]), _Candidate(text, features)


def _candidates(job: Job, part: Part, count: int) -> list[tuple[float, _Candidate]]:
    """Of one part of the line: its usual translation, and then others that score no more."""
    if not isinstance(part, Sentence):
        return [(0.0, _Candidate(part if isinstance(part, str) else part.text, {}))]
    found: dict[str, tuple[float, _Candidate]] = {}
    highest = math.inf
    for search in _searches(job, _SPARE * count, len(part.tokens)):
        for score, candidate in _searched(search, part, _SPARE * count):
            highest = highest if found else score
            if score <= highest:
                found.setdefault(candidate.text, (score, candidate))
        if len(found) >= count:
            break
    return sorted(found.values(), key=lambda entry: -entry[0])


def n_best_of_text(job: Job, number: int, line: str, count: int) -> Iterator[str]:
    """Moses's lines for `count` translations; fewer only if the search runs out."""
    lists = (_candidates(job, part, count) for part in job.read(line))
    for score, chosen in best_combinations(lists, count):
        text = "".join(each.text for each in chosen)
        totals: dict[str, float] = {}
        for each in chosen:
            totals |= {name: totals.get(name, 0) + value for name, value in each.features.items()}
        totals = totals or dict.fromkeys(job.executor.planner.system.weights, 0.0)
        yield n_best_line(number, text, totals.items(), score)
