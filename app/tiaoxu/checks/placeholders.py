"""Placeholders that are filled by their places. The search keeps their order; a user's own
translation may not."""

from collections.abc import Iterator, Sequence

from tiaoxu.checks.claims import Doubt, Kind
from tiaoxu.text.rendering import source_of
from tiaoxu.text.spans import is_positional
from tiaoxu.text.tokens import Token, Word


def doubts(english: Sequence[Word], tokens: Sequence[Token]) -> Iterator[Doubt]:
    """One, if any of a sentence's have changed places."""
    places = [
        word.sources[0]
        for word in english
        if (token := source_of(word, tokens)) and is_positional(token)
    ]
    if places != sorted(places):
        message = "Placeholders with no number have changed places."
        yield Doubt(Kind.PLACEHOLDERS, min(places), max(places) + 1, message)
