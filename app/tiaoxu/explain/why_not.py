"""Why not this? The derivation of the user's own translation and why it lost, or what stands
in its way."""

from collections.abc import Callable
from dataclasses import replace
from itertools import groupby
from typing import Literal

from tiaoxu.engine.executor import PlanExecutor
from tiaoxu.engine.nbest import NBest
from tiaoxu.engine.plan import Plan
from tiaoxu.explain import answers
from tiaoxu.explain.forced_decoding import ForcedDecoder
from tiaoxu.explain.intersection import Coverage, Intersector
from tiaoxu.explain.schema import AlignedCandidate, Reachable, Unreachable
from tiaoxu.explain.target import Span, Target
from tiaoxu.text import boundaries
from tiaoxu.text.document import Sentence

_ROUNDING = 1e-4
_QUOTES = " \"'”’"  # these may follow a sentence's closing mark


def comparison(best: AlignedCandidate, own: AlignedCandidate) -> Reachable:
    """Why the user's `own` translation, which has a derivation, is not the `best`."""
    losses = {
        name: feature["weight"] * (feature["value"] - own["features"][name]["value"])
        for name, feature in best["features"].items()
    }
    largest_first = sorted(losses.items(), key=lambda entry: -entry[1])
    losses = {name: loss for name, loss in largest_first if abs(loss) > _ROUNDING}
    behind = best["score"] - own["score"]
    if own["translation"] == best["translation"]:
        message = answers.SAME
    elif own["checks"]:
        message = answers.about_check(own)
    elif behind > _ROUNDING:
        message = answers.about_score(best, own, behind)
    else:
        message = answers.MISSED
    return Reachable(reachable=True, message=message, behind=behind, losses=losses, candidate=own)


def _unreached(coverage: Coverage, tokens: int) -> list[list[int]]:
    covered = {token for start, end in coverage.reached for token in range(start, end)}
    runs = groupby(range(tokens), covered.__contains__)
    return [[run[0], run[-1] + 1] for run in (list(each) for reached, each in runs if not reached)]


def _swaps_clauses(coverage: Coverage, clauses: list[Span]) -> bool:
    """Whether the longest stretches that the clauses can spell come in another order."""
    starts = []
    for first, last in clauses:
        spans = [
            span
            for (start, end), span in coverage.reached.items()
            if first <= start and end <= last
        ]
        starts += [max(spans, key=lambda span: span[1] - span[0])[0]] if spans else []
    return starts != sorted(starts)


def _answer(
    executor: PlanExecutor,
    sentence: Sentence,
    best: AlignedCandidate,
    expected: str,
    explain: Callable[[NBest], AlignedCandidate],
) -> Reachable | Unreachable:
    planner = executor.planner
    vocabulary = planner.system.bundle.target
    target = Target(expected, vocabulary)

    def force(plan: Plan) -> tuple[NBest | None, Coverage]:
        intersector = Intersector(vocabulary, sentence.tokens, target, executor.cancellation)
        decoder = ForcedDecoder(planner.system, executor.options, intersector)
        return decoder.decode(plan), intersector.coverage

    nbest, coverage = force(planner.plan(sentence, 1))
    if nbest := nbest or force(executor.mended_plan(sentence))[0]:
        return comparison(best, explain(nbest))

    missing = [
        word
        for word, span in target.written_words()
        if not coverage.written.issuperset(range(*span))
    ]
    spans = _unreached(coverage, len(sentence.tokens))
    marks = planner.settings.clause_marks
    clauses = [] if planner.tree else boundaries.clauses(sentence.tokens, marks)
    unsplit = replace(planner, settings=planner.settings.model_copy(update={"clause_marks": ""}))
    obstacle: Literal["words", "order", "clause split"]
    if message := answers.about_corrections(sentence, expected):
        obstacle = "words"
    elif len(clauses) > 1 and (
        (not missing and _swaps_clauses(coverage, clauses)) or force(unsplit.plan(sentence, 1))[0]
    ):
        obstacle = "clause split"
        message = answers.CLAUSE_SPLIT
    elif missing or spans:
        obstacle = "words"
        message = answers.about_words(sentence, missing, spans)
    else:
        obstacle = "order"
        message = answers.ORDER
    return Unreachable(
        reachable=False,
        message=message,
        obstacle=obstacle,
        missingWords=missing,
        unreachedSpans=spans,
    )


def why_not(
    executor: PlanExecutor,
    sentence: Sentence,
    best: AlignedCandidate,
    expected: str,
    explain: Callable[[NBest], AlignedCandidate],
) -> Reachable | Unreachable:
    """Why a sentence's translation is `best`, and not the `expected` text."""
    answer = _answer(executor, sentence, best, expected, explain)
    mark = best["translation"].rstrip(_QUOTES)[-1:]
    words = expected.rstrip(_QUOTES)
    if not answer["reachable"] and mark in answers.CLOSING_MARKS and words[-1:].isalnum():
        # The mark is easily forgotten, and says nothing of the words, so they get an answer too.
        closed = words + mark + expected.removeprefix(words)
        with_mark = _answer(executor, sentence, best, closed, explain)
        answer["message"] = answers.about_closing_mark(mark, with_mark["message"])
    return answer
