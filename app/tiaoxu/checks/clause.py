"""All checks of one clause together."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache

from tiaoxu.checks import (
    bounds,
    comparisons,
    direction,
    gender,
    limits,
    measures,
    negated_phrases,
    obscenity,
    verb,
)
from tiaoxu.checks.claims import Doubt, Kind, added, lost
from tiaoxu.checks.polarity import Negativity, Polarity, negativity
from tiaoxu.checks.senses import Senses
from tiaoxu.text.tokens import Token

_WATCHED = bounds.WORDS | measures.WORDS | gender.WORDS
_REMEMBERED_WORDS = 1 << 16


class Checker:
    """What the checks know of one model's words. Safe to share between threads."""

    def __init__(self, senses: Senses) -> None:
        self.senses = senses
        affixed = frozenset(senses.affixed)
        self.negativity = lru_cache(_REMEMBERED_WORDS)(lambda word: negativity(word, affixed))
        self.is_obscene = lru_cache(_REMEMBERED_WORDS)(obscenity.OBSCENE.search)

    def must_be_split(self, word: str) -> bool:
        """Whether a Chinese word is negative and has no English that says so. Its parts may."""
        sense = self.senses.negative.get(word)
        return sense is not None and not sense.plain and len(word) > 1

    def plain_english(self, word: str, following: str) -> str:
        """For a negation or a bound that a model lacks, whose parts would not say the same."""
        if word in self.senses.bounds and measures.is_quantity(following):
            return self.senses.bounds[word]
        sense = self.senses.negative.get(word)
        return sense.plain if sense and len(word) > 1 else ""

    def is_watched(self, word: str) -> bool:
        """Whether an English word could add something to a clause that claims nothing."""
        negates = self.negativity(word) > Negativity.IMPLIED
        return negates or word in _WATCHED or bool(self.is_obscene(word))


class ClauseCheck:
    """One clause's claims, against which any number of translations can be held."""

    def __init__(
        self, checker: Checker, words: list[str], own: Sequence[Token], sentence: Sequence[Token]
    ) -> None:
        """`words` are those that rules translate, with a class in place of anything else. `own`
        are the clause's tokens."""
        self._checker = checker
        self._words = words
        self._own = own
        self.sentence = sentence
        bounding = list(bounds.claims(words, checker.senses.bounds))
        self._bounded = bool(bounding)
        negating = [*bounding, *negated_phrases.claims(words)]
        self._claims = [*negating, *direction.claims(words, checker.senses)]
        for kind in (measures, comparisons, limits, verb):
            self._claims += kind.claims(words)
        claimed = {place for claim in negating for place in range(claim.start, claim.end)}
        self._polarity = Polarity.read(words, checker.senses, claimed)

    def could_fail(self, english: Iterable[str]) -> bool:
        """Whether any translation that is made of these words could."""
        claims = self._claims or self._polarity.needed
        return bool(claims) or any(map(self._checker.is_watched, english))

    @cached_property
    def _wrong_pronouns(self) -> list[str]:
        return gender.unsupported(self._own, self.sentence)

    def doubts(self, english: list[str]) -> list[Doubt]:
        """What a translation, as words in lower case, may have lost or added."""
        words = self._words
        text = " ".join(english)
        doubts = [lost(claim, words) for claim in self._claims if not claim.pattern.search(text)]
        degrees = list(map(self._checker.negativity, english))
        if self._polarity.needed or any(degrees):
            doubts += self._polarity.doubts(english, degrees)
        if not _WATCHED.isdisjoint(english):
            doubts += () if self._bounded else bounds.additions(words, text)
            doubts += measures.additions(words, english)
            if not gender.WORDS.isdisjoint(english):
                doubts += gender.additions(words, english, self._wrong_pronouns)
        if obscene := obscenity.unsupported(words, filter(self._checker.is_obscene, english)):
            doubts.append(added(Kind.OBSCENITY, obscene[0], words, obscene))
        return doubts
