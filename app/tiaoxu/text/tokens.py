"""Source tokens, and the classes that stand in for text which must come through unchanged.

Rules and the language model see only a token's class, so they learn where such text goes; the text
itself is put back at the end. No user text can spell a class, since its brackets are symbols.
"""

import re
from dataclasses import dataclass

NAME = "⟦name⟧"  # words in other scripts, identifiers, versions
LINK = "⟦link⟧"  # URLs, e-mail addresses, paths
SLOT = "⟦slot⟧"  # placeholders
SYMBOL = "⟦symbol⟧"  # emoji, emoticons, and symbols that join words
WALL = "⟦wall⟧"  # tags and other symbols: nothing moves across them
NUMBER, ONE, ORDINAL, SHARE, MONEY = "⟦number⟧", "⟦one⟧", "⟦ordinal⟧", "⟦share⟧", "⟦money⟧"
YEAR, DECADE, MONTH, DATE, TIME = "⟦year⟧", "⟦decade⟧", "⟦month⟧", "⟦date⟧", "⟦time⟧"

PROTECTED_CLASSES = frozenset({NAME, LINK, SLOT, SYMBOL, WALL})
NUMBER_CLASSES = frozenset({NUMBER, ONE, ORDINAL, SHARE, MONEY, YEAR, DECADE, MONTH, DATE, TIME})
CLASSES = PROTECTED_CLASSES | NUMBER_CLASSES

HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
HAN_CHARACTER = re.compile(f"[{HAN}]")
SURROGATE = re.compile("[\ud800-\udfff]")  # JSON can spell one, and UTF-8 cannot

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


@dataclass(slots=True)
class Token:
    word: str  # what rules match: a simplified word, a mark or a class
    start: int
    end: int
    # word, protected, number, glossary; for an unknown word: split, romanised or unknown
    kind: str = "word"
    literal: str | None = None  # the English, where no rule decides it
    value: str = ""  # what a number means, however it is written; the shape of a protected span
    joins_left: bool = False  # written with no space before it
    joins_right: bool = False
