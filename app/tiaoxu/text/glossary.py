"""The user's terms, and where they occur in a text."""

import heapq
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import product

from tiaoxu.errors import LimitError, RequestError
from tiaoxu.text.folding import LOOKALIKES, fold, narrow
from tiaoxu.text.tidying import tidy
from tiaoxu.util.validation import require_unicode

MAX_TERM_LENGTH = 500
_SPACE = re.compile(r"\s+")

# Whether a term may stand between two offsets of the text, given its English.
type Fits = Callable[[int, int, str], bool]


def term_key(term: str) -> str:
    """Equal for spellings of a term that differ only in script, width or clutter."""
    return fold(tidy(_SPACE.sub(" ", term)).text).strip()


def by_current_keys(memory: dict[str, str]) -> dict[str, str]:
    """A memory that an earlier release keyed, before clutter and radicals were folded away."""
    stale = (key for key in memory if tidy(key).text != key or LOOKALIKES.search(key))
    return {term_key(key): memory[key] for key in stale} | memory


class Glossary:
    """Terms and their translations. It never changes once made."""

    def __init__(self, terms: Mapping[str, str]) -> None:
        self.terms: dict[str, str] = {}
        spelt: dict[str, str] = {}
        lengths: dict[str, set[int]] = {}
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
            self.terms[key] = spelt.get(key, translation)
            lengths.setdefault(key[0], set()).add(len(key))
        self._lengths = {first: sorted(found, reverse=True) for first, found in lengths.items()}

    def longest(self, text: str, start: int, limit: int, fits: Fits) -> str:
        """The longest term that begins at `start` and ends by `limit`, or nothing."""
        for length in self._lengths.get(text[start], ()):
            end = start + length
            english = self.terms.get(text[start:end]) if end <= limit else None
            if english and fits(start, end, english):
                return text[start:end]
        return ""


def find_terms(text: str, glossaries: Sequence[Glossary], fits: Fits) -> list[tuple[int, int, str]]:
    """Terms that do not overlap: the longest wins, then the leftmost, then the first glossary."""
    text = narrow(text)
    chosen = []
    taken = bytearray(len(text))
    waiting: list[tuple[int, int, int]] = []  # only one term for each start, to bound the memory

    def offer(start: int, limit: int, number: int) -> None:
        if term := glossaries[number].longest(text, start, limit, fits):
            heapq.heappush(waiting, (-len(term), start, number))

    for start, number in product(range(len(text)), range(len(glossaries))):
        offer(start, len(text), number)
    while waiting:
        negated_length, start, number = heapq.heappop(waiting)
        end = start - negated_length
        if (blocked := taken.find(1, start, end)) < 0:
            taken[start:end] = b"\1" * (end - start)
            chosen.append((start, end, glossaries[number].terms[text[start:end]]))
        elif blocked > start:
            offer(start, blocked, number)
    return chosen
