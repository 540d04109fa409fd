"""A foreign name with a *gloss*, as in 约翰·格兰特（John Grant）, is written as its gloss."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import takewhile

from tiaoxu.text import names
from tiaoxu.text.segmenter import part_of_speech
from tiaoxu.text.sounds import likeness
from tiaoxu.text.tokens import NAME, Token, TokenKind

_SPELLING = re.compile(r"[^\W\d_]++(?:(?:[-'’ ]|\. ?)[^\W\d_]++){0,6}")
_JOINERS = ("·", "-")
_MOST_TOKENS = 12
_LEAST_LIKENESS = 0.7
type Translations = Callable[[Sequence[str]], Collection[str]]  # of some words, by the rules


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


def sounding_alike(before: Sequence[Token], spelling: str) -> int:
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


def translated_alike(translations: Translations, before: Sequence[Token], spelling: str) -> int:
    """How few of the last tokens have a spelling as one of their translations, if any do."""
    words: list[str] = []
    for token in takewhile(lambda each: each.kind == TokenKind.WORD, reversed(before)):
        words.insert(0, token.word)
        if spelling.lower() in translations(words):
            return len(words)
    return 0


def with_glosses(
    tokens: Sequence[Token],
    cuts: Iterable[int],
    name_length: Callable[[Sequence[Token], str], int],
) -> list[Token]:
    """Each name and its gloss as one token, unless a tag stands among them. `name_length` is one of
    the two functions above."""
    cuts = frozenset(cuts)
    joined: list[Token] = []
    for token in tokens:
        joined.append(token)
        if token.word != ")" or not _is_gloss(joined[-3:]):
            continue
        spelling = joined[-2].literal or ""
        length = name_length(joined[-_MOST_TOKENS - 4 : -3], spelling)
        first = len(joined) - 3 - length
        if length and cuts.isdisjoint(range(joined[first].start + 1, token.end)):
            start = joined[first].start
            joined[first:] = [Token(NAME, start, token.end, TokenKind.PROTECTED, spelling)]
    return joined
