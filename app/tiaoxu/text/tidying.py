"""Takes out what splits a Chinese word without being seen, or without meaning anything."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tiaoxu.text.tokens import HAN

_INVISIBLE = r"\u00ad\u200b\u2060\ufeff"
# Joiners, direction marks and variation selectors do have work in emoji and in other scripts.
_FORMATTING = r"\u200c-\u200f\u202a-\u202e\u2061-\u2069\ufe00-\ufe0e\U000e0100-\U000e01ef"
_SPACE = r" \u00a0\u2000-\u200a\u202f\u3000"
_LISTED_AMOUNT = rf"(?<=[万亿])[{_SPACE}]++[一二两三四五六七八九十百千]{{1,6}}万"  # 三万 五万
_CLUTTER = re.compile(
    rf"(?=[{_INVISIBLE}{_FORMATTING}{_SPACE}])"
    rf"(?:(?<=[{HAN}])(?!{_LISTED_AMOUNT})[{_INVISIBLE}{_FORMATTING}{_SPACE}]++(?=[{HAN}])"
    rf"|(?<=[{HAN}，。！？；：、])[{_INVISIBLE}{_FORMATTING}]++"
    rf"|[{_FORMATTING}]{{1,8}}+(?=[{HAN}\d])|[{_INVISIBLE}]++)"
)


class Tidied(NamedTuple):
    """A text without its clutter."""

    text: str
    offsets: Sequence[int]  # where each of its characters was


def tidy(text: str) -> Tidied:
    """Without zero-width characters, and without spaces between Chinese characters."""
    offsets: list[int] = []
    done = 0
    for found in _CLUTTER.finditer(text):
        offsets += range(done, found.start())
        done = found.end()
    if not done:
        return Tidied(text, range(len(text)))
    offsets += range(done, len(text))
    return Tidied("".join(map(text.__getitem__, offsets)), offsets)
