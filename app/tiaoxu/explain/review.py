"""What a reviewer is told of a translation: how sure it is, and where it came from."""

from collections.abc import Sequence
from typing import NamedTuple

from tiaoxu.explain.schema import Check, Confidence
from tiaoxu.text.document import Sentence
from tiaoxu.text.markup.events import Nested
from tiaoxu.text.tokens import TokenKind


class Review(NamedTuple):
    """Of one stretch of a text. All offsets are into that text."""

    start: int
    end: int
    translation: str
    confidence: float
    checks: list[Check]
    remembered: bool


def review_of(sentence: Sentence, sure: Confidence) -> Review | None:
    """A sentence that is only copied needs none."""
    tokens = sentence.tokens
    if all(token.kind in (TokenKind.PROTECTED, TokenKind.VERBATIM) for token in tokens):
        return None
    return Review(
        start=tokens[0].start,
        end=tokens[-1].end,
        translation=sure["translation"],
        confidence=sure["confidence"],
        checks=sure["checks"],
        remembered=tokens[0].kind == TokenKind.MEMORY,
    )


def combined(start: int, end: int, translation: str, reviews: Sequence[Review]) -> Review:
    """Several sentences are as sure as the least sure of them."""
    return Review(
        start=start,
        end=end,
        translation=translation,
        confidence=min((review.confidence for review in reviews), default=1.0),
        checks=[check for review in reviews for check in review.checks],
        remembered=bool(reviews) and all(review.remembered for review in reviews),
    )


def moved(checks: Sequence[Check], distance: int) -> list[Check]:
    """With their offsets counted from another place."""
    return [
        {**check, "start": check["start"] + distance, "end": check["end"] + distance}
        for check in checks
    ]


def nested_review(nested: Nested, translation: str, reviews: Sequence[Review]) -> Review:
    """One for all of a nested text, as a part of the text around it."""
    review = combined(nested.start, nested.end, translation, reviews)
    return review._replace(checks=moved(review.checks, nested.start))
