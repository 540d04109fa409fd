"""What the readers of quantities share: the patterns of numerals, and the form of a result."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from tiaoxu.text.quantities.numerals import DIGIT_CHARACTERS, UNIT_CHARACTERS

DIGIT = f"[{DIGIT_CHARACTERS}]"
POWER = f"[{UNIT_CHARACTERS}]"  # of ten
NUMERAL = f"[{DIGIT_CHARACTERS}{UNIT_CHARACTERS}]"
ARABIC = r"\d{1,15}+(?:,\d{3}(?!\d)){0,5}+(?:\.\d{1,9}+)?(?!\d)"
# A power that starts a word of its own (千克, 百分点) is no part of the number before it, and nor
# is the 一 of 一年 ("a year") or the 两 that weighs silver.
SCALE = rf"(?!千[克米瓦卡焦帕赫伏兆字]|百分|[百万]帕|万维){POWER}"
_PLACE = rf"(?!(?<=[百千万亿])(?:一[年个天次斤件套]|两(?!{POWER}))){DIGIT}"
_DECIMALS = rf"点{DIGIT}{{1,9}}+(?![十点刻])(?:{SCALE}){{0,2}}"
CHINESE = rf"(?:{_PLACE}|{SCALE}){{1,24}}+(?:{_DECIMALS})?"
SCALED = rf"(?:\d{{1,15}}+点\d{{1,9}}+|{ARABIC}) ?(?:{SCALE}){{1,3}}"
_MIXED = rf"{SCALED}(?: ?零?\d{{1,4}} ?(?:{SCALE}){{1,2}}){{0,3}}(?:零?\d{{1,4}}(?![\d.%]))?"
_SPOKEN_POINT = r"\d{1,15}+点(?:\d|\d{1,9}+(?=[元米倍吨斤克升]|公[里斤]|[美欧]元))(?!\d)"
AMOUNT = f"(?:{_MIXED}|{_SPOKEN_POINT}|{ARABIC}|{CHINESE})"
SMALL = r"(?:\d{1,2}(?!\d)|[零一二两三四五六七八九十]{1,3}+)"
TO = " ?[-~至到] ?"

PHRASE = ""  # in place of a class: English that the language model reads word by word
_CUE_REACH = 8


class Reading(NamedTuple):
    """What a stretch of Chinese says."""

    word: str  # its class
    literal: str  # its English
    value: str = ""  # by which training pairs it with an English number


class Reader(NamedTuple):
    """A pattern, and what a match of it says. A match that says nothing is passed over."""

    pattern: str
    read: Callable[[re.Match[str]], Reading | None]


def text_before(found: re.Match[str]) -> str:
    """The few characters before a match, where a cue to its sense may be."""
    return found.string[max(found.start() - _CUE_REACH, 0) : found.start()].rstrip()


def character_after(found: re.Match[str]) -> str:
    """The one that follows a match, if any does."""
    return found.string[found.end() : found.end() + 1]


def any_of(words: Iterable[str]) -> str:
    """A pattern for some words, which tries the longest first."""
    return f"(?:{'|'.join(sorted(words, key=len, reverse=True))})"
