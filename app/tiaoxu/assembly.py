"""Puts a text's translation together from its pieces, wherever they were translated."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple


class Piece(NamedTuple):
    """A translated sentence, or text that was copied."""

    text: str
    others: Sequence[tuple[float, str]] = ()  # best first: the score that each loses, its text
    details: str = ""  # JSON: the sentence explained, or how sure it is


class Translation(str):
    """The English text. When they were asked for, `alternatives` holds others, best first, and
    `confidence` says how sure each sentence and word is."""

    alternatives: Sequence[str] = ()
    confidence: Sequence[dict[str, Any]] = ()


def assemble(pieces: Sequence[Piece], alternatives: int) -> Translation:
    """The alternatives are the best whole texts that swapping some sentences gives."""
    swaps = [
        (loss, place, text) for place, piece in enumerate(pieces) for loss, text in piece.others
    ]
    best: list[tuple[float, dict[int, str]]] = [(0.0, {})]
    for loss, place, text in sorted(swaps, key=lambda swap: swap[0])[:alternatives]:
        best += [(total + loss, made | {place: text}) for total, made in best if place not in made]
        best = sorted(best, key=lambda entry: entry[0])[: alternatives + 1]
    written = [piece.text for piece in pieces]
    texts = []
    for _, made in best:
        texts.append(
            "".join(
                [made.get(place, text) for place, text in enumerate(written)] if made else written
            )
        )
    translation = Translation(texts[0])
    translation.alternatives = list(dict.fromkeys(texts))[1:]
    translation.confidence = [json.loads(piece.details) for piece in pieces if piece.details]
    return translation


def explanation_json(pieces: Sequence[Piece], signature: str) -> str:
    """The body of `/explain`."""
    text = "".join(piece.text for piece in pieces)
    head = json.dumps({"translatedText": text, "signature": signature}, ensure_ascii=False)
    sentences = ", ".join(piece.details for piece in pieces if piece.details)
    return f'{head[:-1]}, "sentences": [{sentences}]}}'
