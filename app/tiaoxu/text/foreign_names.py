"""Foreign names that the rules lack. The segmenter cuts most of them into words that mean something
else, as 马普切 into "horse" and 普切; here they are joined again, and spelt."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, product

from tiaoxu.text import names
from tiaoxu.text.glosses import Translations
from tiaoxu.text.segmenter import part_of_speech
from tiaoxu.text.speller import LONGEST_NAME, Speller
from tiaoxu.text.tokens import Token, TokenKind

_SHORTEST = 3  # characters; two are too often a word, or a Chinese name
_MOST_TRIMMED = 2  # tokens at each end of a run that may be words of their own
_NAME_LOG10 = -1.2  # what it costs to take words for a name; with less, two names become one
_LEAST_FOREIGN_LOG10 = -6.7  # a rarer name that starts with a Chinese surname is Chinese: 马丽华
_RAREST = 1_000_000  # the rank of an unknown word
_COMMONEST_LOG10 = -1.1  # by Zipf's law, a word's chance is this one's over its rank
_COMMON = 400  # a character of this rank or less keeps its meaning, as 因 and 约 do
_NAME_TAGS = ("nr", "ns", "nz")  # the segmenter's, for people, places and other names
_THAN = "比"  # which is common, and yet ends many names


def _may_be_compared(word: str) -> bool:
    """Whether a word could follow "than". A mark, a particle or a verb such as 说 could not."""
    if len(word) > 1:
        return True
    return word.isalpha() and not part_of_speech(word).startswith(("u", "p", "c", "v", "d"))


@dataclass(frozen=True)
class ForeignNames:
    """Those of one model."""

    speller: Speller
    ranks: Mapping[str, int]  # of its Chinese words, by frequency

    def _may_be_part(self, token: Token, following: str) -> bool:
        word = token.word
        if token.kind != TokenKind.WORD or not self.speller.can_spell(word):
            return False
        if word == _THAN:
            return not _may_be_compared(following)
        if len(word) == 1:
            return self.ranks.get(word, _RAREST) > _COMMON and names.may_be_name(word)
        return (part_of_speech(word) or "nr").startswith(_NAME_TAGS) and names.may_be_name(word)

    def _odds(self, words: Sequence[str]) -> float:
        """Of some words being one name, against their being what they seem; as a log10."""
        name = "".join(words)
        sounds = sum(map(names.spells_sounds, name))
        if sounds < max(_SHORTEST, len(name) - 1) or not self.speller.can_spell(name):
            return -math.inf
        ranks = (self.ranks.get(word, _RAREST) for word in words)
        as_words = sum(_COMMONEST_LOG10 - math.log10(rank + 1) for rank in ranks)
        return _NAME_LOG10 + self.speller.spell(name).log10 - as_words

    def _in_run(self, run: list[Token], translations: Translations) -> list[Token]:
        if not 1 < len(run) <= LONGEST_NAME:
            return run
        words = [token.word for token in run]
        edges = product(range(_MOST_TRIMMED + 1), range(len(run) - _MOST_TRIMMED, len(run) + 1))
        found = [(self._odds(words[a:b]), a, b) for a, b in edges if b - a > 1]
        odds, start, end = max(found, default=(0, 0, 0))
        around = product(range(start + 1), range(end, len(run) + 1))
        if odds <= 0 or any(translations(words[a:b]) for a, b in around):
            return run
        name = "".join(words[start:end])
        return [*run[:start], self._token(name, run[start].start, run[end - 1].end), *run[end:]]

    def _token(self, name: str, start: int, end: int) -> Token:
        english, log10 = self.speller.spell(name)
        if names.surname_of(name) and log10 < _LEAST_FOREIGN_LOG10:
            english = names.romanise(name, personal=True)
        return Token(name, start, end, TokenKind.ROMANISED, english)

    def joined(
        self, tokens: Sequence[Token], cuts: Sequence[int], translations: Translations
    ) -> Iterator[Token]:
        """With one token for each name that was cut up. None lies across one of `cuts`."""
        nexts = [*(token.word for token in tokens[1:]), ""]
        flagged = zip(tokens, map(self._may_be_part, tokens, nexts, strict=False), strict=True)
        runs = groupby(flagged, lambda each: (each[1], bisect_right(cuts, each[0].start)))
        for (is_part, _), group in runs:
            run = [token for token, _ in group]
            yield from self._in_run(run, translations) if is_part else run

    def spelt(self, token: Token) -> Token | None:
        """An unknown word as a foreign name, if it has the form of one."""
        word = token.word
        if len(word) < _SHORTEST or not names.is_foreign(word) or not self.speller.can_spell(word):
            return None
        return self._token(word, token.start, token.end)
