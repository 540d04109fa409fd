"""The user's terms, and where they occur in a text."""

import re
from collections.abc import Iterable, Mapping, Sequence

from tiaoxu.errors import RequestError
from tiaoxu.text.folding import fold_width, narrow, simplify
from tiaoxu.text.tokens import SURROGATE

MAX_TERM_LENGTH = 500
_SPACE = re.compile(r"\s+")


def term_key(term: str) -> str:
    """Equal for spellings of a term that differ only in script or width."""
    return narrow(simplify(fold_width(_SPACE.sub(" ", term)))).strip()


class Glossary:
    """Terms and their translations. It never changes once made."""

    def __init__(self, terms: Mapping[str, str]) -> None:
        self.terms: dict[str, str] = {}
        lengths: dict[str, set[int]] = {}
        for term, translation in terms.items():
            if not isinstance(term, str) or not isinstance(translation, str):
                raise RequestError(f"the glossary entry for {term!r} must map text to text")
            if max(len(term), len(translation)) > MAX_TERM_LENGTH:
                raise RequestError(
                    f"the glossary entry for {term[:20]!r} passes the limit of "
                    f"{MAX_TERM_LENGTH} characters"
                )
            if SURROGATE.search(term + translation):
                raise RequestError(f"the glossary entry for {term!r} has half a surrogate pair")
            key, translation = term_key(term), translation.strip()
            if not key or len(translation.splitlines()) != 1:
                raise RequestError(f"the glossary entry for {term!r} needs one line on each side")
            if self.terms.setdefault(key, translation) != translation:
                raise RequestError(
                    f"the glossary gives {term!r} two translations, "
                    f"{self.terms[key]!r} and {translation!r}"
                )
            lengths.setdefault(key[0], set()).add(len(key))
        self._lengths = lengths

    def occurrences(self, text: str) -> Iterable[tuple[int, int, str]]:
        for start, character in enumerate(text):
            for length in self._lengths.get(character, ()):
                if start + length <= len(text):
                    translation = self.terms.get(text[start : start + length])
                    if translation is not None:
                        yield start, start + length, translation


def find_terms(
    text: str, glossaries: Sequence[Glossary], uncuttable: bytearray, reserved: bytearray
) -> list[tuple[int, int, str]]:
    """Terms that do not overlap: the longest wins, then the leftmost, then the first glossary.

    No term starts or ends at an `uncuttable` offset, or covers a `reserved` character.
    """
    text = narrow(text)
    found = [
        (start, end, translation)
        for glossary in glossaries
        for start, end, translation in glossary.occurrences(text)
        if not uncuttable[start] and not uncuttable[end]
    ]
    chosen, taken = [], bytearray(reserved)
    for start, end, translation in sorted(found, key=lambda term: (term[0] - term[1], term[0])):
        if taken.find(1, start, end) < 0:
            taken[start:end] = b"\1" * (end - start)
            chosen.append((start, end, translation))
    return chosen
