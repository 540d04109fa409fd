"""Source tokens, target words, and the classes that stand in for text which must not change.

Rules and the language model see only a token's class, so they learn where such text goes; the text
itself is put back at the end. No user text can spell a class, since its brackets are symbols.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import NamedTuple

NAME = "⟦name⟧"  # words in other scripts, identifiers, versions
LINK = "⟦link⟧"  # URLs, e-mail addresses, paths
SLOT = "⟦slot⟧"  # placeholders
SYMBOL = "⟦symbol⟧"  # emoji, emoticons, and symbols that join words
WALL = "⟦wall⟧"  # tags and other symbols: nothing moves across them
NUMBER = "⟦number⟧"
ONE = "⟦one⟧"
ORDINAL = "⟦ordinal⟧"
SHARE = "⟦share⟧"
MONEY = "⟦money⟧"
YEAR = "⟦year⟧"
DECADE = "⟦decade⟧"
MONTH = "⟦month⟧"
DATE = "⟦date⟧"
TIME = "⟦time⟧"

PROTECTED_CLASSES = frozenset({NAME, LINK, SLOT, SYMBOL, WALL})
NUMBER_CLASSES = frozenset({NUMBER, ONE, ORDINAL, SHARE, MONEY, YEAR, DECADE, MONTH, DATE, TIME})
CLASSES = PROTECTED_CLASSES | NUMBER_CLASSES

HAN = "\u2e80-\u2fdf\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
HAN_CHARACTER = re.compile(f"[{HAN}]")

OPENERS = {"(": ")", "[": "]", "“": "”", "《": "》"}
CLOSERS = frozenset(OPENERS.values())
SENTENCE_MARKS = frozenset("。!?")
# What each mark becomes where no rule says otherwise.
ENGLISH_MARKS = {mark: mark for mark in (*",;:!?()[]“”—", "...")} | {
    "。": ".",
    "、": ",",
    "《": "“",
    "》": "”",
    "·": "·",
}


class TokenKind(StrEnum):
    """What a token is, as `/explain` names it."""

    WORD = auto()
    NUMBER = auto()
    PROTECTED = auto()
    GLOSSARY = auto()
    SPLIT = auto()  # a known part of an unknown word
    ROMANISED = auto()
    UNKNOWN = auto()
    MEMORY = auto()  # a whole sentence that the team has translated
    VERBATIM = auto()  # a whole passage with no Chinese


@dataclass(slots=True)
class Token:
    """A source token, with its offsets in the text."""

    word: str  # what rules match: a simplified word, a mark or a class
    start: int
    end: int
    kind: TokenKind = TokenKind.WORD
    literal: str | None = None  # the English, where no rule decides it
    value: str = ""  # what a number means, however it is written; the shape of a protected span
    joins_left: bool = False  # written with no space before it
    joins_right: bool = False


class Word(NamedTuple):
    """A target word, and the source tokens that it is aligned to."""

    text: str
    sources: tuple[int, ...]
    verbatim: bool = False  # written as it stands, with no change of case
    capital: float | None = None  # the log odds that it starts with one, if the network has read it
    # These are worked out only for explanations.
    posterior: float = 1.0
    values: Mapping[str, float] | None = None  # its features and clues under `quality: best`


class Tag(NamedTuple):
    """An inline tag among the target words."""

    text: str
    opening: bool
