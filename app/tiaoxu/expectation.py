"""Why not this? The derivation of the user's own translation and why it lost, or what stands
in its way."""

from collections.abc import Callable
from dataclasses import replace
from itertools import groupby

from tiaoxu.explanation import Json
from tiaoxu.forcing import Forcing, Span, Wanted
from tiaoxu.result import Result
from tiaoxu.sentence import SentenceSearch
from tiaoxu.text import boundaries
from tiaoxu.text.document import Sentence

_ROUNDING = 1e-4


def _comparison(best: Json, own: Json) -> Json:
    losses = {
        name: feature["weight"] * (feature["value"] - own["features"][name]["value"])
        for name, feature in best["features"].items()
    }
    losses = {
        name: loss
        for name, loss in sorted(losses.items(), key=lambda e: -e[1])
        if abs(loss) > _ROUNDING
    }
    behind = best["score"] - own["score"]
    if own["translation"] == best["translation"]:
        message = "That is the translation, but for case and spacing."
    elif behind > _ROUNDING:
        worst = next(iter(losses), "rounding")
        message = f"The rules can make it, but it scores {behind:.2f} less, above all for {worst}."
    else:
        message = "It scores at least as well, and the search missed it; try a larger beam."
    return {
        "reachable": True,
        "message": message,
        "behind": behind,
        "losses": losses,
        "candidate": own,
    }


def _unreached(forcing: Forcing) -> list[list[int]]:
    covered = {token for start, end in forcing.reached for token in range(start, end)}
    runs = groupby(range(len(forcing.tokens)), covered.__contains__)
    return [[run[0], run[-1] + 1] for run in (list(each) for reached, each in runs if not reached)]


def _swaps_clauses(forcing: Forcing, clauses: list[Span]) -> bool:
    """Whether the longest stretches that the clauses can spell come in another order."""
    starts = []
    for first, last in clauses:
        spans = [
            span for (start, end), span in forcing.reached.items() if first <= start and end <= last
        ]
        starts += [max(spans, key=lambda span: span[1] - span[0])[0]] if spans else []
    return starts != sorted(starts)


def why_not(
    search: SentenceSearch,
    sentence: Sentence,
    best: Json,
    text: str,
    explain: Callable[[Result], Json],
) -> Json:
    planner, system = search.planner, search.planner.system
    wanted = Wanted(text, system.bundle.target)
    forcing = Forcing(system, sentence.tokens, wanted, search.cancellation)
    if result := forcing.run(planner.plan(sentence, 1)):
        return _comparison(best, explain(result))
    missing = [word for word, span in wanted.pieces if not forcing.written.issuperset(range(*span))]
    spans = _unreached(forcing)
    clauses = (
        [] if planner.tree else boundaries.clauses(sentence.tokens, planner.settings.clause_marks)
    )
    unsplit = replace(planner, settings=planner.settings.model_copy(update={"clause_marks": ""}))
    again = Forcing(system, sentence.tokens, wanted, search.cancellation)
    if len(clauses) > 1 and (
        (not missing and _swaps_clauses(forcing, clauses)) or again.run(unsplit.plan(sentence, 1))
    ):
        obstacle = "clause split"
        message = "It moves words across a clause mark, and each clause is translated alone."
    elif missing or spans:
        obstacle = "words"
        untranslated = ["".join(token.word for token in sentence.tokens[a:b]) for a, b in spans]
        message = " ".join(
            [f"No rule for this sentence writes: {', '.join(dict.fromkeys(missing))}."]
            * bool(missing)
            + [f"No rule gives any part of it for: {', '.join(untranslated)}."] * bool(spans)
        )
    else:
        obstacle = "order"
        message = "Rules have each word, but no derivation has exactly these words in this order."
    return {
        "reachable": False,
        "message": message,
        "obstacle": obstacle,
        "missingWords": missing,
        "unreachedSpans": spans,
    }
