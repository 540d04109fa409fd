"""Where two translations of a sentence differ, and what each difference costs."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from tiaoxu.explain.schema import AlignedCandidate, RuleNode


class Difference(NamedTuple):
    """The user's words in place of ours. One side may be empty."""

    ours: str
    own: str
    cost: float


def _nodes(node: RuleNode) -> Iterator[RuleNode]:
    yield node
    for child in node["children"]:
        yield from _nodes(child)


def _word_scores(candidate: AlignedCandidate) -> list[float]:
    """Each rule's score, shared among the words that it writes, or else among all under it."""
    features = candidate["features"]
    scores = [0.0] * len(candidate["words"])
    for node in _nodes(candidate["derivation"]):
        score = sum(value * features[name]["weight"] for name, value in node["features"].items())
        under = set(range(*node["targetSpan"]))
        written = under.difference(*(range(*child["targetSpan"]) for child in node["children"]))
        for place in (places := written or under):
            scores[place] += score / len(places)
    return scores


def _text(candidate: AlignedCandidate, start: int, end: int) -> str:
    words = candidate["words"][start:end]
    return candidate["translation"][words[0]["start"] : words[-1]["end"]] if words else ""


def differences(best: AlignedCandidate, own: AlignedCandidate) -> list[Difference]:
    """The costliest first."""
    best_scores = _word_scores(best)
    own_scores = _word_scores(own)
    matcher = SequenceMatcher(None, best["targetTokens"], own["targetTokens"], autojunk=False)
    found = [
        Difference(
            ours=_text(best, start, end),
            own=_text(own, own_start, own_end),
            cost=sum(best_scores[start:end]) - sum(own_scores[own_start:own_end]),
        )
        for change, start, end, own_start, own_end in matcher.get_opcodes()
        if change != "equal"
    ]
    return sorted((each for each in found if each.ours != each.own), key=lambda each: -each.cost)
