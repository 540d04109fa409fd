"""Translation memories: whole sentences as a team has translated them, and how one is found."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Self

from tiaoxu.errors import LimitError, RequestError
from tiaoxu.text.english import uninflected
from tiaoxu.text.folding import LOOKALIKES
from tiaoxu.text.glossary import Glossary, term_key
from tiaoxu.text.markup.plain import LAYOUT
from tiaoxu.text.new_values import with_new_values
from tiaoxu.text.quantities.pieces import NUMERAL
from tiaoxu.text.spans import SLOT_PATTERN
from tiaoxu.text.terms import NUMBER_IN_DIGITS
from tiaoxu.text.tidying import tidy
from tiaoxu.text.tokenizer import tokenize
from tiaoxu.text.tokens import Token, TokenKind
from tiaoxu.util.checksums import PairsChecksum
from tiaoxu.util.validation import require_unicode

MAX_SENTENCE_LENGTH = 10_000  # of those that come in a request
_BELOW_ALL_TERMS = -1
_NEAR_MATCHES = 4  # that are tried, the latest first
_BREAK = re.compile(f"[{LAYOUT}]")
_VALUES = re.compile(rf"(?:{SLOT_PATTERN}|{NUMBER_IN_DIGITS}|{NUMERAL})++")


def memory_key(chinese: str) -> str:
    """Equal for texts that differ only in script, width, clutter or the kind of line break."""
    return "\n".join(filter(None, map(term_key, _BREAK.split(chinese))))


def without_layout(key: str, chinese: str, english: str) -> str:
    """A pair's English, less the layout that a request will bring of its own."""
    if chinese[:1].isspace():
        english = english.lstrip()
    if chinese[-1:].isspace():
        english = english.rstrip()
    if "\n" not in key and _BREAK.search(english):  # one line stays one line
        english = " ".join(english.split())
    return english


def entry_of(chinese: str, english: str) -> tuple[str, str]:
    """A pair as a memory holds it."""
    key = memory_key(chinese)
    return key, without_layout(key, chinese, english)


def check_sentence(chinese: str, english: str) -> None:
    """Refuse a pair that comes in a request, if it cannot be remembered."""
    name = f"the sentence {chinese[:20]!r}"
    if max(len(chinese), len(english)) > MAX_SENTENCE_LENGTH:
        raise LimitError(f"{name} passes the limit of {MAX_SENTENCE_LENGTH:,} characters")
    if not (chinese.strip() and english.strip()):
        raise RequestError(f"{name} needs both its Chinese and its English")
    for side in (chinese, english):
        require_unicode(side, name)


def by_current_keys(memory: dict[str, str]) -> dict[str, str]:
    """A memory that an earlier release keyed, before clutter and radicals were folded away."""
    stale = (key for key in memory if tidy(key).text != key or LOOKALIKES.search(key))
    return {memory_key(key): memory[key] for key in stale} | memory


def _shape(key: str) -> int | None:
    """Equal for keys that may differ only in their values. A hash takes less room than the text."""
    masked, count = _VALUES.subn("\0", key.replace(" ", ""))
    return hash(masked) if count else None


class Memory:
    """English by `memory_key`. A sentence gives way to a term of a higher rank that it contradicts.

    One thread may change it while others read.
    """

    def __init__(self, entries: Mapping[str, str] = {}, rank: float = _BELOW_ALL_TERMS) -> None:
        self._entries: dict[str, tuple[str, float]] = {}
        self.checksum = PairsChecksum()
        self._by_shape: dict[int, list[str]] = {}
        for key, english in entries.items():
            self.put(key, english, rank)

    @classmethod
    def of_request(cls, pairs: Mapping[str, str], rank: float) -> Self:
        """From Chinese as it was written."""
        for pair in pairs.items():
            check_sentence(*pair)
        return cls(dict(entry_of(*pair) for pair in pairs.items()), rank)

    def __len__(self) -> int:
        return len(self._entries)

    def put(self, key: str, english: str, rank: float) -> None:
        """Add a sentence, or replace it."""
        if known := self._entries.get(key):
            self.checksum.toggle(key, known[0])
        self.checksum.toggle(key, english)
        self._entries[key] = english, rank
        if (shape := _shape(key)) is not None:
            keys = self._by_shape.setdefault(shape, [])
            if known:
                keys.remove(key)
            keys.append(key)

    def remove(self, key: str) -> None:
        """A sentence that it has."""
        self.checksum.toggle(key, self._entries.pop(key)[0])
        if (shape := _shape(key)) is not None:
            self._by_shape[shape].remove(key)
            if not self._by_shape[shape]:
                del self._by_shape[shape]

    def get(self, key: str) -> tuple[str, float] | None:
        """A sentence's English and its rank."""
        return self._entries.get(key)

    def alike(self, shape: int) -> list[str]:
        """The keys of a few sentences of one shape."""
        return self._by_shape.get(shape, [])[: -_NEAR_MATCHES - 1 : -1]


class Recall(NamedTuple):
    """Finds a request's sentences in its memories."""

    memories: Sequence[Memory]  # the first wins, but any exact match comes before a near one
    glossaries: Sequence[Glossary]
    segmentation: str

    def english(self, text: str, tokens: Sequence[Token] | None = None) -> str | None:
        """The team's translation of a text, whose `tokens` may be known already."""
        for english, rank in self._matches(text):
            tokens = tokens or tokenize(text, self.segmentation, self.glossaries)
            if not any(self._contradicts(english, rank, token) for token in tokens):
                return english
        return None

    def _matches(self, text: str) -> Iterator[tuple[str, float]]:
        key = memory_key(text)
        yield from filter(None, (memory.get(key) for memory in self.memories))
        if (shape := _shape(key)) is None:
            return
        tokens = None
        for memory in self.memories:
            for other in memory.alike(shape):
                if entry := memory.get(other):
                    tokens = tokens or tokenize(text, self.segmentation)
                    old = tokenize(other, self.segmentation)
                    if english := with_new_values(entry[0], old, tokens):
                        yield english, entry[1]

    def _contradicts(self, english: str, rank: float, token: Token) -> bool:
        """Whether a token is a term of a higher rank, and the English has no form of it."""
        if token.kind != TokenKind.GLOSSARY:
            return False
        ranks = (glossary.rank_of(token.word) for glossary in self.glossaries)
        if not any(each is not None and each > rank for each in ranks):
            return False
        return uninflected(token.literal or "") not in uninflected(english)
