"""Gendered pronouns. English needs more of them than Chinese has, and must not guess wrongly."""

import re
from collections.abc import Iterator, Sequence
from enum import Flag, auto

from tiaoxu.checks.claims import Doubt, Kind, added
from tiaoxu.text.names import looks_like_name
from tiaoxu.text.segmenter import part_of_speech
from tiaoxu.text.tokens import NAME, Token, TokenKind


class Gender(Flag):
    """Those that a pronoun may have."""

    MALE = auto()
    FEMALE = auto()


_NEITHER = Gender(0)
_ENGLISH = {
    Gender.MALE: ("he", "him", "his", "himself", "he'd", "he'll"),
    Gender.FEMALE: ("she", "her", "hers", "herself", "she'd", "she'll"),
}
_POSSESSIVES = {Gender.MALE: "his", Gender.FEMALE: "her"}
WORDS = frozenset(word for words in _ENGLISH.values() for word in words)
_PRONOUNS = {
    Gender.MALE: re.compile("(?<![其吉利排维])[他祂](?![们人乡国])"),
    Gender.FEMALE: re.compile("她(?!们)"),
}
_NOUNS = {
    Gender.MALE: re.compile(
        "[爸爹哥弟兄男叔伯爷舅婿汉]|父(?![母级类])|先生|丈夫|老公|儿子|孙子|王子|国王|皇帝|小伙|上帝|教皇|^Mr\\.|^Uncle"
    ),
    Gender.FEMALE: re.compile(
        "[妈娘姐妹妻婆姨姑嫂妇媳婶]|(?<![父字酵航])母|(?<![子儿男])女|奶奶|太太|夫人|公主|[王皇太]后|^Mr?s\\.|^Miss|^Aunt"
    ),
}


def _found(patterns: dict[Gender, re.Pattern[str]], words: Sequence[str]) -> Gender:
    genders = _NEITHER
    for gender, pattern in patterns.items():
        if any(map(pattern.search, words)):
            genders |= gender
    return genders


def _is_name(token: Token) -> bool:
    if token.word == NAME or token.kind in (TokenKind.ROMANISED, TokenKind.GLOSSARY):
        return True
    tag = part_of_speech(token.word)
    return len(token.word) > 1 and (
        tag.startswith("nr") or (not tag and looks_like_name(token.word))
    )


def _spelt(tokens: Sequence[Token]) -> list[str]:
    """A name that is written with a title shows its gender there."""
    return [(token.literal or "") if token.word == NAME else token.word for token in tokens]


def _owns_someone(words: Sequence[str], place: int) -> bool:
    """Whether a pronoun only says whose relative someone is, as in 他妻子."""
    following = [word for word in words[place + 1 : place + 3] if word != "的"][:1]
    return words[place] in ("他", "她") and bool(_found(_NOUNS, following))


def unsupported(clause: Sequence[Token], sentence: Sequence[Token]) -> list[str]:
    """The pronouns that a clause's English may not have. Its own decide, or else the sentence's."""
    words = _spelt(clause)
    if not _found(_PRONOUNS, words):
        words = _spelt(sentence)
    subjects = [word for place, word in enumerate(words) if not _owns_someone(words, place)]
    supported = _found(_PRONOUNS, subjects) | _found(_NOUNS, words)
    if not supported and any(map(_is_name, sentence)):  # a bare name may be anyone's
        return []
    owned = [_POSSESSIVES[gender] for gender in _found(_PRONOUNS, words)]
    return [word for gender in ~supported for word in _ENGLISH[gender] if word not in owned]


def additions(
    words: Sequence[str], english: Sequence[str], banned: Sequence[str]
) -> Iterator[Doubt]:
    """The first of the `banned` pronouns that the English has."""
    if said := next((word for word in english if word in banned), None):
        yield added(Kind.GENDER, said, words, banned)
