"""What a clause claims, and the doubts that a translation of it can raise."""

import re
from collections.abc import Mapping, Sequence
from enum import StrEnum, auto
from typing import NamedTuple

NOT = r"(?:\b(?:not?|never|cannot|without|none)\b|n't\b)"
_MOST_PARTS = 3  # of a phrase


class Kind(StrEnum):
    """What may have changed, as `checks` names it."""

    NEGATION = auto()
    BOUND = auto()
    DIRECTION = auto()
    QUANTITY = auto()
    UNIT = auto()
    CURRENCY = auto()
    GENDER = auto()
    VERB = auto()
    OBSCENITY = auto()
    PLACEHOLDERS = auto()


class Claim(NamedTuple):
    """Some of a clause's words, and what any faithful English has for them."""

    kind: Kind
    start: int
    end: int
    pattern: re.Pattern[str]  # in lower-case words with spaces between them
    plain: Sequence[str]  # for each word, English that is safe, if rough


class Wording(NamedTuple):
    """What a phrase's English must match, and its plain English."""

    pattern: re.Pattern[str]
    plain: str


def worded(chinese: str, pattern: str | re.Pattern[str], plain: str) -> dict[str, Wording]:
    """The same wording for each of some phrases, which spaces divide."""
    return dict.fromkeys(chinese.split(), Wording(re.compile(pattern), plain))


def phrase_claim(
    kind: Kind, words: Sequence[str], start: int, phrases: Mapping[str, Wording]
) -> Claim | None:
    """For the phrase that starts there, whether or not the segmenter has cut it up."""
    for end in range(start + 1, min(start + _MOST_PARTS, len(words)) + 1):
        if wording := phrases.get("".join(words[start:end])):
            plain = wording.plain.split(maxsplit=end - start - 1)
            return Claim(kind, start, end, wording.pattern, plain)
    return None


class Doubt(NamedTuple):
    """Something that a translation lost or added, and how another search could mend it."""

    kind: Kind
    start: int  # the words of the clause that it is about
    end: int
    message: str
    forced: Mapping[int, str] = frozendict()  # English for some of the clause's words
    banned: Sequence[str] = ()  # English words that no rule is to write


def lost(claim: Claim, words: Sequence[str]) -> Doubt:
    """The doubt for a claim that the English lacks."""
    chinese = "".join(words[claim.start : claim.end])
    forced = {claim.start + place: plain for place, plain in enumerate(claim.plain) if plain}
    return Doubt(claim.kind, claim.start, claim.end, f"The English may lack {chinese}.", forced)


def added(kind: Kind, english: str, words: Sequence[str], banned: Sequence[str]) -> Doubt:
    """The doubt for English that nothing in the clause supports."""
    message = f'Nothing in the Chinese supports "{english}".'
    return Doubt(kind, 0, len(words), message, banned=banned)


def any_word(alternatives: str) -> re.Pattern[str]:
    """Matches any of some words, which spaces divide. A last `*` stands for any ending."""
    return re.compile(
        rf"\b(?:{'|'.join(alternatives.split()).replace('*', r'\w*')})\b".replace("_", " ")
    )
