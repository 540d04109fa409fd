"""A surname before a title, as in 曾先生, where most surnames would be read as ordinary words."""

import re
from collections.abc import Iterator

from tiaoxu.text.names import is_surname, looks_like_name, romanise_surname
from tiaoxu.text.segmenter import part_of_speech, segment
from tiaoxu.text.tokens import NAME, Token, TokenKind

_HONORIFICS = {"先生": "Mr.", "女士": "Ms.", "小姐": "Miss", "太太": "Mrs.", "夫人": "Mrs."}
_TITLES = _HONORIFICS | {
    "教授": "Professor",
    "博士": "Dr.",
    "医生": "Dr.",
    "医师": "Dr.",
    "大夫": "Dr.",
    "老师": "Teacher",
    "师傅": "Master",
    "经理": "Manager",
    "总": "President",
    "主任": "Director",
    "局长": "Director",
    "部长": "Minister",
    "市长": "Mayor",
    "校长": "Principal",
    "律师": "Attorney",
    "警官": "Officer",
    "教练": "Coach",
    "阿姨": "Aunt",
    "叔叔": "Uncle",
    "奶奶": "Grandma",
    "爷爷": "Grandpa",
}
# These are more often words than surnames, except before an honorific or at a clause's start.
_RARER_SURNAMES = frozenset("白方常万文安包单解查区朴关房车米连简明乐苍花")
_UNLIKELY_SURNAMES = frozenset("任全时成管")  # 任经理 is "serves as manager"
# 总 starts many words.
_TITLE = re.compile("(?!总[^说的表在和对，。好：])(?:" + "|".join(_TITLES) + ")")
_CONTEXT = 6


def _surname_before(text: str, title: re.Match[str], start: int) -> str:
    left = max(title.start() - _CONTEXT, start)
    words = segment(text[left : title.end()], "coarse")
    last = words.pop()
    surname = words[-1] if last == title[0] and words else last.removesuffix(title[0])
    if surname and not (part_of_speech(surname) or looks_like_name(surname)):
        surname = surname[-1:]  # the segmenter guessed a word, and wrongly
    before = text[left : title.start()].removesuffix(surname)
    opens = not before[-1:].isalpha()
    if title[0] in _HONORIFICS:
        rare = surname in _RARER_SURNAMES | _UNLIKELY_SURNAMES or (opens and surname == "于")
    else:
        rare = opens and surname in _RARER_SURNAMES
    return surname if (rare or is_surname(surname)) and last.endswith(title[0]) else ""


def find_titled_names(text: str, start: int, end: int) -> Iterator[Token]:
    """Each surname with its title, as one name."""
    for title in _TITLE.finditer(text, start, end):
        if surname := _surname_before(text, title, start):
            english = f"{_TITLES[title[0]]} {romanise_surname(surname)}"
            yield Token(
                NAME, title.start() - len(surname), title.end(), TokenKind.ROMANISED, english
            )
            start = title.end()
