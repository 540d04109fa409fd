"""A remembered translation, for a sentence that differs only in its numbers or placeholders.

Both sentences are read as in translating, which gives each value its English. A piece of that
English is replaced only if the translation has it exactly as often as the Chinese. In any doubt
there is no match, since the rules will at least get the values right.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from tiaoxu.text.quantities.numerals import CARDINALS, parse
from tiaoxu.text.rendering import indefinite_article
from tiaoxu.text.spans import POSITIONAL, SLOT_PATTERN
from tiaoxu.text.terms import NUMBER_IN_DIGITS
from tiaoxu.text.tokens import NUMBER, ONE, SLOT, TIME, YEAR, Token

type _Run = tuple[str, ...]  # of pieces

_PIECE = re.compile(rf"{SLOT_PATTERN}|{NUMBER_IN_DIGITS}(?:st|nd|rd|th)?|[^\W\d_]++|\S")
_THOUSANDS = re.compile(r",(?=\d{3}(?!\d))")
_SMALL_NUMERALS = frozenset("二两三四五六七八九十")  # which the tokenizer leaves as words
# Not "one", which is often no number.
_AS_DIGITS = {word: str(value) for value, word in enumerate(CARDINALS) if value > 1}
_PLAIN_CLASSES = frozenset({NUMBER, ONE, YEAR, SLOT})
_COUNTED = re.compile(r" (?!(?:of|to) \d)[A-Z]*+[a-z]")  # but not a unit such as MB
_ARTICLE = re.compile(r"\b(a)n?( \W?)\Z", re.IGNORECASE)
_HALF_OF_DAY = re.compile(r"\d ?[ap]\.?m\b", re.IGNORECASE)


class _Value(NamedTuple):
    word: str  # its class
    english: str


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


def _value_of(token: Token) -> _Value | None:
    if token.word in _SMALL_NUMERALS:
        return _Value(NUMBER, CARDINALS[int(parse(token.word) or 0)])
    if token.literal is None:
        return None
    return _Value(NUMBER if token.word in _PLAIN_CLASSES else token.word, token.literal)


def _run_of(text: str) -> _Run:
    """Equal for "three" and "3", and for "1,000" and "1000"."""
    pieces = _PIECE.findall(text)
    return tuple(_AS_DIGITS.get(each.lower()) or _THOUSANDS.sub("", each) for each in pieces)


def _starts(run: _Run, among: _Run) -> list[int]:
    return [start for start in range(len(among)) if among[start : start + len(run)] == run]


def _paired_values(old: Sequence[Token], new: Sequence[Token]) -> list[tuple[_Value, str]] | None:
    """Each old value with the new one's English, if all else is the same."""
    if len(old) != len(new):
        return None
    pairs = []
    for first, second in zip(old, new, strict=True):
        before, after = _value_of(first), _value_of(second)
        if before and after and before.word == after.word:
            pairs.append((before, after.english))
        elif before or after or first.word != second.word:
            return None
    return pairs


def _differences(old: str, new: str) -> Iterator[tuple[_Run, str]]:
    """Piece by piece where that can be done, so that a date keeps the team's own order."""
    before, after = _run_of(old), _run_of(new)
    if len(before) != len(after):
        yield before, new
        return
    for was, now, written in zip(before, after, _PIECE.findall(new), strict=True):
        if was != now:
            yield (was,), written


def _edits(english: str, values: list[tuple[_Value, str]]) -> list[_Edit] | None:
    """Where each changed value is in the translation, if that is certain."""
    changes = defaultdict(list)
    for old, new in values:
        for run, text in _differences(old.english, new):
            changes[run].append(text)
    in_chinese = _run_of(" ; ".join(old.english for old, _ in values))
    in_english = _run_of(english)
    spans = [piece.span() for piece in _PIECE.finditer(english)]
    edits = []
    for run, texts in changes.items():
        starts = _starts(run, in_english)
        new = texts[0]
        if set(texts) != {new} or not len(texts) == len(starts) == len(_starts(run, in_chinese)):
            return None
        for first in starts:
            start, end = spans[first][0], spans[first + len(run) - 1][1]
            in_digits = english[start].isdecimal()  # as the team's "Mk2" must stay
            edits.append(_Edit(start, end, _AS_DIGITS.get(new, new) if in_digits else new))
    edits.sort()
    return None if any(a.end > b.start for a, b in pairwise(edits)) else edits


def _changes_plural(english: str, edit: _Edit) -> bool:
    """As from "3 files" to "1 files"."""
    has_one = {"1", "one"} & {english[edit.start : edit.end], edit.text}
    return bool(has_one and _COUNTED.match(english, edit.end))


def _may_pass_noon(english: str, old: _Value, new: str) -> bool:
    """As from "10:30 am" to "15:30 am"."""
    is_time = old.word == TIME or ":" in old.english
    added = _HALF_OF_DAY.search(english) and not _HALF_OF_DAY.search(old.english)
    return bool(is_time and added and old.english != new)


def _edited(english: str, edits: list[_Edit]) -> str:
    parts = []
    done = 0
    for start, end, text in edits:
        before = english[done:start]
        if text[0].isalnum() and (article := _ARTICLE.search(before)):
            before = before[: article.end(1)] + indefinite_article(text)[1:] + article[2]
        opens = not english[:start].strip() and english[start].isupper()
        parts += [before, text[0].upper() + text[1:] if opens else text]
        done = end
    return "".join(parts) + english[done:]


def with_new_values(english: str, old: Sequence[Token], new: Sequence[Token]) -> str | None:
    """The translation of the `new` sentence, given that of the `old` one."""
    values = _paired_values(old, new)
    if values is None or any(_may_pass_noon(english, *pair) for pair in values):
        return None
    edits = _edits(english, values)
    if edits is None or any(_changes_plural(english, edit) for edit in edits):
        return None
    result = _edited(english, edits)
    # A program fills these in by their order.
    wanted = POSITIONAL.findall(" ".join(text for _, text in values))
    return result if POSITIONAL.findall(result) == wanted else None
