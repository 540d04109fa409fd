"""A foreign name with a *gloss*, as in 约翰·格兰特（John Grant）, is written as its gloss."""

import re
from collections.abc import Sequence

from tiaoxu.text import names
from tiaoxu.text.segmenter import part_of_speech
from tiaoxu.text.sounds import likeness
from tiaoxu.text.tokens import NAME, Token, TokenKind

_SPELLING = re.compile(r"[^\W\d_]++(?:(?:[-'’ ]|\. ?)[^\W\d_]++){0,6}")
_JOINERS = ("·", "-")
_MOST_TOKENS = 12
_LEAST_LIKENESS = 0.7


def _is_gloss(tokens: Sequence[Token]) -> bool:
    """An abbreviation in capitals is no spelling of the words before it."""
    if [token.word for token in tokens] != ["(", NAME, ")"]:
        return False
    text = tokens[1].literal or ""
    written = tokens[1].kind == TokenKind.PROTECTED and _SPELLING.fullmatch(text)
    return bool(written) and text[0].isupper() and not text.isupper()


def _is_joiner(token: Token) -> bool:
    return (token.literal or token.word) in _JOINERS


def _is_sound(token: Token) -> bool:
    if token.kind != TokenKind.WORD or not names.may_be_name(token.word):
        return False
    return names.spells_sounds(token.word) or part_of_speech(token.word).startswith("nr")


def _name_length(before: Sequence[Token], spelling: str) -> int:
    """How many of the last tokens sound most like a spelling, if any sound enough like it."""
    best, length = _LEAST_LIKENESS, 0
    for count, token in enumerate(reversed(before[-_MOST_TOKENS:]), 1):
        if count > 1 and _is_joiner(token):
            continue
        if not _is_sound(token):
            break
        is_whole = count == len(before) or not _is_joiner(before[-count - 1])
        name = "".join(each.word for each in before[-count:] if not _is_joiner(each))
        if is_whole and (alike := likeness(name, spelling)) > best:
            best, length = alike, count
    return length


def with_glosses(tokens: Sequence[Token], cuts: frozenset[int]) -> list[Token]:
    """Each such name and its gloss as one token, unless a tag stands among them."""
    joined: list[Token] = []
    for token in tokens:
        joined.append(token)
        if token.word != ")" or not _is_gloss(joined[-3:]):
            continue
        spelling = joined[-2].literal or ""
        length = _name_length(joined[-_MOST_TOKENS - 4 : -3], spelling)
        first = len(joined) - 3 - length
        if length and cuts.isdisjoint(range(joined[first].start + 1, token.end)):
            start = joined[first].start
            joined[first:] = [Token(NAME, start, token.end, TokenKind.PROTECTED, spelling)]
    return joined
