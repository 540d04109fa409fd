"""Negation: as many in the English as in the Chinese."""

import re
from collections.abc import Collection, Container, Sequence
from enum import IntEnum
from typing import NamedTuple

from tiaoxu.checks.claims import Doubt, Kind, added
from tiaoxu.checks.senses import Sense, Senses
from tiaoxu.text.english import stem_of
from tiaoxu.text.segmenter import part_of_speech

NEGATIVE_CHARACTER = re.compile("[不没未无非别勿莫否毋甭禁忌]")
# The closed class of negators. Any other word is negative if the corpus says so.
NEGATOR = re.compile(
    "(?:[并绝决从毫永尚还也都请切]|千万)?(?:不|没有?|未|勿|无法|不[是能会要可得应再]|未能|非)|千万别|别|无"
)
_FORBIDDING = {
    **dict.fromkeys(
        "莫 莫要 切莫 甭 毋 休要 忌 切忌 不许 不准 不要 别 勿 请勿 切勿 千万别".split(), "do not"
    ),
    **dict.fromkeys(("禁", "禁止", "严禁", "无"), "no"),
    "免": "no",
    "不宜": "should not",
    "休想": "will never",
    "禁用": "must not use",
}
_PEOPLE = tuple("妇童者儿女人")
_WAIVING = tuple(map(stem_of, ("free", "exempt", "exemption", "waive", "spare")))
# These ask, and so negate nothing, though their English may: "isn't it?"
_ASKING = frozenset(("是不是", "有没有", "好不好", "对不对", "行不行"))
_MAY_NEGATE = re.compile("[不没未无]")  # unlike the 非 of 非常
_NEGATED_ENDING = re.compile("..+不.")
_WANTING = tuple(map(stem_of, ("out", "loss", "poor", "bad", "weak", "low")))
_MAY_BE_NEGATIVE = re.compile(f"{NEGATOR.pattern}|{_NEGATED_ENDING.pattern}")
_WHETHER = frozenset(("是否", "能否", "可否", "与否"))

_REACH = 2  # English words after a "not", that it surely negates
_PLAIN = re.compile(r"not|never|cannot|no|\w+n't")
_ABSOLUTE = re.compile("none|nothing|nobody|nowhere|neither|without")
_HYPHENATED = re.compile(r"(?:no|non|not)-.+|.+-free")
REFUSING = re.compile(r"(?:fail|lack|avoid|prevent|refus|prohibit|forb[ia]d|den[yi]|refrain)\w*")
_IMPLIED = re.compile(
    "nor|unless|until|hardly|barely|rather|instead|except|dont|cant|ban(?:s|ned|ning)?"
    rf"|miss(?:es|ed|ing)?|(?:stop|absen|wrong)\w*|{REFUSING.pattern}"
)
PLAIN_NEGATIONS = (
    "not never cannot no don't doesn't didn't isn't aren't wasn't weren't can't couldn't won't "
    "wouldn't shouldn't hasn't haven't hadn't mustn't needn't ain't"
).split()


class Negativity(IntEnum):
    """How negative an English word is."""

    NONE = 0
    IMPLIED = 1  # "fail" can translate a negation, and needs none
    LEXICAL = 2  # "unable", "without"
    PLAIN = 3  # "not"


def negativity(word: str, affixed: Container[str]) -> Negativity:
    """`affixed` are the words whose prefix or suffix negates."""
    if _PLAIN.fullmatch(word):
        return Negativity.PLAIN
    if _IMPLIED.fullmatch(word):
        return Negativity.IMPLIED
    if word in affixed or _ABSOLUTE.fullmatch(word) or _HYPHENATED.fullmatch(word):
        return Negativity.LEXICAL
    return Negativity.NONE


def licence_of(word: str, degree: Negativity) -> str:
    """The name under which a negative English word is licensed."""
    return "not" if degree == Negativity.PLAIN else stem_of(word)


def _forbids(words: Sequence[str], place: int) -> bool:
    """别 is also "other", 莫 spells names, and 禁用 is mostly "disable"."""
    following = words[place + 1] if place + 1 < len(words) else "的"
    match words[place]:
        case "别":
            return following != "的"
        case "莫" | "免":
            return part_of_speech(following).startswith(("v", "a"))
        case "禁用":
            return place > 0 and words[place - 1].endswith(_PEOPLE) and not following.isalpha()
    return words[place] in _FORBIDDING


def _of_ending(word: str, senses: Senses) -> Sense | None:
    """A noun with a negated quality, though a corpus may have 内存不足 as "out of memory"."""
    if not (_NEGATED_ENDING.fullmatch(word) and part_of_speech(word[:-2]).startswith(("n", "vn"))):
        return None
    ending = senses.negative.get(word[-2:], Sense("", ()))
    return Sense("", (*ending.equivalents, *_WANTING))


def _sense(words: Sequence[str], place: int, senses: Senses) -> Sense | None:
    word = words[place]
    # A dictionary's other senses of one character are not in use.
    listed = (senses.negative.get(word) or _of_ending(word, senses)) if len(word) > 1 else None
    if _forbids(words, place):
        other_words = listed.equivalents if listed and word != "禁用" else ()
        return Sense(_FORBIDDING[word], _WAIVING if word == "免" else other_words)
    if word in _ASKING or word in _WHETHER or (word in _FORBIDDING and word != "禁用"):
        return None
    if listed or not NEGATOR.fullmatch(word):
        return listed
    return senses.negative.get(" ".join(words[place : place + 2])) or Sense("not", ())


class Polarity(NamedTuple):
    """The negations of a clause."""

    words: Sequence[str]
    needed: dict[int, Sense]  # by place
    claimed: Collection[int]
    senses: Senses

    @classmethod
    def read(cls, words: Sequence[str], senses: Senses, claimed: Collection[int]) -> Polarity:
        """A negation that is part of a bound, as in 不超过, is `claimed` already."""
        places = [
            place
            for place, word in enumerate(words)
            if place not in claimed
            and (word in senses.negative or word in _FORBIDDING or _MAY_BE_NEGATIVE.fullmatch(word))
        ]
        needed = {place: sense for place in places if (sense := _sense(words, place, senses))}
        return cls(words, needed, claimed, senses)

    def doubts(self, english: Sequence[str], degrees: Sequence[Negativity]) -> list[Doubt]:
        """`degrees` are those of the English words."""
        negatives = [
            (word, degree)
            for place, (word, degree) in enumerate(zip(english, degrees, strict=True))
            if degree and (word != "not" or english[place - 1] != "or" or place == 0)
        ]
        lost = self._lost(english, len(negatives))
        return lost or self._added(negatives) or self._doubled(english, degrees)

    def _doubled(self, english: Sequence[str], degrees: Sequence[Negativity]) -> list[Doubt]:
        """As "poor" says 不佳 already, "not poor" reverses it."""
        if len(self.needed) != 1:  # with more, that "not" may be another's
            return []
        strong = [place for place, degree in enumerate(degrees) if degree > Negativity.IMPLIED]
        negated = [word for place in strong for word in english[place + 1 : place + 1 + _REACH]]
        return [
            Doubt(
                Kind.NEGATION,
                place,
                place + 1,
                f'The English may reverse {self.words[place]}, by negating "{word}".',
                banned=[word],
            )
            for place, sense in self.needed.items()
            for word in negated
            if stem_of(word) in sense.equivalents
        ]

    def _lost(self, english: Sequence[str], negatives: int) -> list[Doubt]:
        if negatives:  # one "not" serves for all that "or" joins
            negatives += english.count("or")
        if negatives >= len(self.needed):
            return []
        stems = set(map(stem_of, english))
        unsaid = [
            place for place, sense in self.needed.items() if stems.isdisjoint(sense.equivalents)
        ]
        if negatives >= len(unsaid):
            return []
        return [
            Doubt(
                Kind.NEGATION,
                place,
                place + 1,
                f"The English may lack the negation in {self.words[place]}.",
                {place: plain} if (plain := self.needed[place].plain) else {},
            )
            for place in unsaid
        ]

    def _added(self, negatives: list[tuple[str, Negativity]]) -> list[Doubt]:
        strong = [(word, degree) for word, degree in negatives if degree > Negativity.IMPLIED]
        if len(strong) <= len(self.needed):
            return []
        spare = 0
        for place, chinese in enumerate(self.words):
            licences = self.senses.licences.get(chinese, ())
            marked = chinese in _ASKING or _MAY_NEGATE.search(chinese)
            licensed = [each for each in strong if licence_of(*each) in licences]
            if place in self.claimed:  # 不无 may be "not without"
                spare += len(_MAY_NEGATE.findall(chinese))
            elif licensed and place not in self.needed:
                strong.remove(licensed[0])
            elif marked or place in self.needed:
                spare += 1
        if len(strong) <= spare:
            return []
        word, degree = min(strong, key=lambda each: each[1])
        if degree != Negativity.PLAIN:
            return [added(Kind.NEGATION, word, self.words, [word])]
        # With every "not" banned, those that are needed must be forced.
        forced = {place: sense.plain for place, sense in self.needed.items() if sense.plain}
        return [added(Kind.NEGATION, word, self.words, PLAIN_NEGATIONS)._replace(forced=forced)]
