"""Finds the quantities in a text: at each place, the first reader that has something to say."""

import re
from collections.abc import Iterator

from tiaoxu.text import tokens
from tiaoxu.text.quantities import amounts, clock, dates, numbered, shares
from tiaoxu.text.quantities.numerals import in_english, parse
from tiaoxu.text.quantities.pieces import NUMERAL, SCALE, Reader, Reading
from tiaoxu.text.segmenter import MEASURE_WORD, starts_near
from tiaoxu.text.tokens import Token, TokenKind

_AS_WRITTEN = Reader(
    r"\d++(?:(?:[-~./:]|,(?=\d{3}(?!\d)))\d++)*+[²³¹⁰-⁹]*+[%‰]?",
    lambda found: Reading(tokens.NUMBER, found[0], found[0]),
)
_KINDS = (dates, clock, shares, numbered, amounts)
_READERS = [
    (re.compile(pattern), read)
    for pattern, read in (*(reader for kind in _KINDS for reader in kind.READERS), _AS_WRITTEN)
]
_OPENINGS = "|".join(kind.OPENINGS for kind in _KINDS)
# 一 is the commonest numeral by far, and mostly a word like any other.
_AFTER_ONE = (
    "[月点时成折元块毛角美欧英港韩至到斤亩里丈尺寸度号倍幺]|季度|日[元币圆]"
    f"|.{{1,3}}[半多]|{NUMERAL}"
)
_START = re.compile(
    rf"\d|幺|半[斤亩]|(?!一){NUMERAL}|一(?={_AFTER_ONE})|(?<=[第周期])一|{dates.WORDS}"
    rf"|{numbered.AFTER_LISTED}一|(?:{_OPENINGS})(?= ?(?:\d|{NUMERAL}|{_OPENINGS}))"
)
_NUMERAL_RUN = re.compile(f"{NUMERAL}{{25,}}")
_MEASURE = re.compile(f"{MEASURE_WORD}|世纪|[分{numbered.NUMBERED}]")
_SURE = re.compile("分之|^第|幺")
_MULTIPLIER = re.compile(f" ?((?:{SCALE}){{1,3}})")


def _stands_alone(text: str, start: int, end: int) -> bool:
    """Whether a match is made of whole words, unlike the numerals of 一五一十 or 统一时."""
    written = text[start:end]
    sure_start = written[0].isdecimal()
    measure = _MEASURE.match(text, end)
    weak_end = written[-1] == "半" or (written[-1] == "多" and not measure)  # 半导体, 多云
    sure_end = not weak_end and any(map(str.isdecimal, written))
    if (sure_start and sure_end) or _SURE.search(written) or amounts.is_weekly(text, start):
        return True
    starts = starts_near(text, start, end)
    begins = sure_start or start in starts or text[start - 1] in "第于达约近共为"
    counts = measure is not None and (measure.end() in starts or written[-1] == "多")
    return begins and (sure_end or end in starts or counts)


def _read(text: str, start: int, end: int) -> Token | None:
    for pattern, read in _READERS:
        found = pattern.match(text, start, end)
        if found and (reading := read(found)) and _stands_alone(text, *found.span()):
            word = reading.word or found[0].replace(" ", "")
            return Token(word, start, found.end(), TokenKind.NUMBER, reading.literal, reading.value)
    return None


def find_quantities(text: str, start: int, end: int) -> Iterator[Token]:
    """The quantities in `text[start:end]`, which is simplified and width folded."""
    while candidate := _START.search(text, start, end):
        first = candidate.start()
        if run := _NUMERAL_RUN.match(text, first, end):
            start = run.end()
        elif token := _read(text, first, end):
            start = token.end
            yield token
        else:
            start = first + 1


def read_multiplier(text: str, start: int, end: int) -> Token | None:
    """The scale, and any unit, of an amount whose digits are out of reach, as in `{n}万元`."""
    found = _MULTIPLIER.match(text, start, end)
    if not found or found[1] == "十" or (scale := parse("一" + found[1])) is None:
        return None
    first = found.start(1)
    whole = _read(text, first, end)
    if whole is None and not _stands_alone(text, first, found.end()):
        return None
    token = whole or Token(tokens.NUMBER, first, found.end(), TokenKind.NUMBER, in_english(scale))
    token.literal = f"× {token.literal}"
    return token
