"""Why not this? The derivation of the user's own translation and why it lost, or what stands
in its way."""

from collections.abc import Callable
from dataclasses import replace
from itertools import groupby
from typing import Literal

from tiaoxu.engine.executor import PlanExecutor
from tiaoxu.engine.nbest import NBest
from tiaoxu.engine.plan import Plan
from tiaoxu.explain.forced_decoding import ForcedDecoder
from tiaoxu.explain.intersection import Coverage, Intersector
from tiaoxu.explain.schema import AlignedCandidate, Candidate, Reachable, Unreachable
from tiaoxu.explain.target import Span, Target
from tiaoxu.text import boundaries
from tiaoxu.text.document import Sentence

_ROUNDING = 1e-4


def comparison(best: Candidate, own: AlignedCandidate) -> Reachable:
    """Why the user's `own` translation, which has a derivation, is not the `best`."""
    losses = {
        name: feature["weight"] * (feature["value"] - own["features"][name]["value"])
        for name, feature in best["features"].items()
    }
    largest_first = sorted(losses.items(), key=lambda entry: -entry[1])
    losses = {name: loss for name, loss in largest_first if abs(loss) > _ROUNDING}
    behind = best["score"] - own["score"]
    if own["translation"] == best["translation"]:
        message = "That is the translation, but for case and spacing."
    elif own["checks"]:
        message = f"The rules can make it, but it fails a check. {own['checks'][0]['message']}"
    elif behind > _ROUNDING:
        worst = next(iter(losses), "rounding")
        message = f"The rules can make it, but it scores {behind:.2f} less, above all for {worst}."
    else:
        message = "It scores at least as well, and the search missed it; try a larger beam."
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


def _about_words(sentence: Sentence, missing: list[str], spans: list[list[int]]) -> str:
    lines = []
    if missing:
        lines.append(f"No rule for this sentence writes: {', '.join(dict.fromkeys(missing))}.")
    if spans:
        untranslated = ["".join(token.word for token in sentence.tokens[a:b]) for a, b in spans]
        lines.append(f"No rule gives any part of it for: {', '.join(untranslated)}.")
    return " ".join(lines)


def why_not(
    executor: PlanExecutor,
    sentence: Sentence,
    best: Candidate,
    expected: str,
    explain: Callable[[NBest], AlignedCandidate],
) -> Reachable | Unreachable:
    """Why a sentence's translation is `best`, and not the `expected` text."""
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
        word for word, span in target.pieces if not coverage.written.issuperset(range(*span))
    ]
    spans = _unreached(coverage, len(sentence.tokens))
    marks = planner.settings.clause_marks
    clauses = [] if planner.tree else boundaries.clauses(sentence.tokens, marks)
    unsplit = replace(planner, settings=planner.settings.model_copy(update={"clause_marks": ""}))
    obstacle: Literal["words", "order", "clause split"]
    if len(clauses) > 1 and (
        (not missing and _swaps_clauses(coverage, clauses)) or force(unsplit.plan(sentence, 1))[0]
    ):
        obstacle = "clause split"
        message = "It moves words across a clause mark, and each clause is translated alone."
    elif missing or spans:
        obstacle = "words"
        message = _about_words(sentence, missing, spans)
    else:
        obstacle = "order"
        message = "Rules have each word, but no derivation has exactly these words in this order."
    return Unreachable(
        reachable=False,
        message=message,
        obstacle=obstacle,
        missingWords=missing,
        unreachedSpans=spans,
    )
