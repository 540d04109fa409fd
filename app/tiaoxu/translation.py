"""Puts a text's translation together from its pieces, wherever they were translated."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tiaoxu.explain.review import Review
from tiaoxu.explain.schema import Confidence


class Piece[Details](NamedTuple):
    """A translated sentence, or text that was copied."""

    text: str
    others: Sequence[tuple[float, str]] = ()  # best first: the score that each loses, its text
    details: Details | None = None  # how sure the sentence is, or its explanation
    review: Review | None = None


class Translation(str):
    """The English text. When they were asked for, `alternatives` holds others, best first, and
    `confidence` says how sure each sentence and word is."""

    alternatives: Sequence[str] = ()
    confidence: Sequence[Confidence] = ()


def text_of(pieces: Sequence[Piece[Any]]) -> str:
    """The best translation."""
    return "".join([piece.text for piece in pieces])


def details_of[Details](pieces: Sequence[Piece[Details]]) -> list[Details]:
    """Those of each sentence."""
    return [piece.details for piece in pieces if piece.details is not None]


def reviews_of(pieces: Sequence[Piece[Any]]) -> list[Review]:
    """Those of each sentence, if the job made them."""
    return [piece.review for piece in pieces if piece.review is not None]


def _best_swaps(pieces: Sequence[Piece[Any]], count: int) -> list[dict[int, str]]:
    """The `count` sets of other sentences, each by its place, that lose the least score."""
    swaps = [
        (loss, place, text) for place, piece in enumerate(pieces) for loss, text in piece.others
    ]
    best: list[tuple[float, dict[int, str]]] = [(0.0, {})]
    for loss, place, text in sorted(swaps, key=lambda swap: swap[0])[:count]:
        best += [(total + loss, made | {place: text}) for total, made in best if place not in made]
        best = sorted(best, key=lambda entry: entry[0])[: count + 1]
    return [made for _, made in best if made]


def assemble(pieces: Sequence[Piece[Confidence]], alternatives: int) -> Translation:
    """The alternatives are the best whole texts that swapping some sentences gives."""
    translation = Translation(text_of(pieces))
    others = [
        "".join([made.get(place, piece.text) for place, piece in enumerate(pieces)])
        for made in _best_swaps(pieces, alternatives)
    ]
    translation.alternatives = [text for text in dict.fromkeys(others) if text != translation]
    translation.confidence = details_of(pieces)
    return translation
