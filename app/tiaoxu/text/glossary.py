"""The user's terms, and where they occur in a text."""

import heapq
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import product

from tiaoxu.errors import LimitError, RequestError
from tiaoxu.text.folding import fold, narrow
from tiaoxu.text.tidying import tidy
from tiaoxu.util.checksums import PairsChecksum
from tiaoxu.util.validation import require_unicode

MAX_TERM_LENGTH = 500
_SPACE = re.compile(r"\s+")

# Whether a term may stand between two offsets of the text, given its English.
type Fits = Callable[[int, int, str], bool]


def term_key(term: str) -> str:
    """Equal for spellings of a term that differ only in script, width or clutter."""
    return fold(tidy(_SPACE.sub(" ", term)).text).strip()


class Glossary:
    """Terms and their translations. One thread may change it while others read.

    A term's rank decides whether it overrules a remembered sentence; see `Memory`.
    """

    def __init__(self, terms: Mapping[str, str] = {}, rank: float = 0) -> None:
        self.terms: dict[str, str] = {}
        self.checksum = PairsChecksum()
        self._ranks: dict[str, float] = {}
        self._lengths: dict[str, list[int]] = {}  # of the terms, by their first character
        spelt: dict[str, str] = {}
        for term, translation in terms.items():
            if not isinstance(term, str) or not isinstance(translation, str):
                raise RequestError(f"the glossary entry for {term!r} must map text to text")
            if max(len(term), len(translation)) > MAX_TERM_LENGTH:
                raise LimitError(
                    f"the glossary entry for {term[:20]!r} passes the limit of "
                    f"{MAX_TERM_LENGTH} characters"
                )
            for side in (term, translation):
                require_unicode(side, f"the glossary entry for {term!r}")
            key = term_key(term)
            translation = translation.strip()
            if not key or len(translation.splitlines()) != 1:
                raise RequestError(f"the glossary entry for {term!r} needs one line on each side")
            spelling = fold(_SPACE.sub(" ", term)).strip()
            if spelt.setdefault(spelling, translation) != translation:
                raise RequestError(
                    f"the glossary gives {term!r} two translations, "
                    f"{spelt[spelling]!r} and {translation!r}"
                )
            # Of terms that differ only in clutter, the clean one wins.
            self.put(key, spelt.get(key, translation), rank)

    def put(self, key: str, translation: str, rank: float) -> None:
        """Add a term by its `term_key`, or replace it."""
        if key in self.terms:
            self.checksum.toggle(key, self.terms[key])
        self.checksum.toggle(key, translation)
        self.terms[key] = translation
        self._ranks[key] = rank
        if len(key) not in (lengths := self._lengths.get(key[0], [])):
            self._lengths[key[0]] = sorted([*lengths, len(key)], reverse=True)

    def remove(self, key: str) -> None:
        """A term that it has."""
        self.checksum.toggle(key, self.terms.pop(key))
        del self._ranks[key]

    def rank_of(self, found: str) -> float | None:
        """That of a term as it was found in a text, if it is one of these."""
        return self._ranks.get(narrow(found))

    def longest(self, text: str, start: int, limit: int, fits: Fits) -> tuple[int, str] | None:
        """The length and English of the longest term that begins at `start` and ends by `limit`."""
        for length in self._lengths.get(text[start], ()):
            end = start + length
            english = self.terms.get(text[start:end]) if end <= limit else None
            if english and fits(start, end, english):
                return length, english
        return None


def find_terms(text: str, glossaries: Sequence[Glossary], fits: Fits) -> list[tuple[int, int, str]]:
    """Terms that do not overlap: the longest wins, then the leftmost, then the first glossary."""
    text = narrow(text)
    chosen = []
    taken = bytearray(len(text))
    waiting: list[tuple[int, int, int, str]] = []  # one term for each start, to bound the memory

    def offer(start: int, limit: int, number: int) -> None:
        if found := glossaries[number].longest(text, start, limit, fits):
            length, english = found
            heapq.heappush(waiting, (-length, start, number, english))

    for start, number in product(range(len(text)), range(len(glossaries))):
        offer(start, len(text), number)
    while waiting:
        negated_length, start, number, english = heapq.heappop(waiting)
        end = start - negated_length
        if (blocked := taken.find(1, start, end)) < 0:
            taken[start:end] = b"\1" * (end - start)
            chosen.append((start, end, english))
        elif blocked > start:
            offer(start, blocked, number)
    return chosen
