"""Strings with backslash escapes. The English gets back each escape as the file spelt it."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from tiaoxu.formats.editing.units import has_chinese

_ESCAPE = re.compile(r"(?s)\\[uU][dD][89abAB]\w\w\\[uU]\w{4}|\\[uU][0-9A-Fa-f]{4}|\\[0-7]{2,3}|\\.")
_CONTROLS = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "0": "\0"}
_BEYOND_ASCII = re.compile(r"[^\0-\x7f]")
COMMON = {"\\": r"\\", "\n": r"\n", "\r": r"\r", "\t": r"\t"}
QUOTED = {**COMMON, '"': r"\""}


class Unescaped(NamedTuple):
    """A string's text, and how to write another text in its place."""

    text: str
    spell: Callable[[str], str]


def _meaning(escape: str) -> str:
    body = escape[1:]
    if len(body) == 1:
        return _CONTROLS.get(body, body)
    if body[0].isdigit():
        return chr(int(body, 8))
    return bytes.fromhex(re.sub(r"\\[uU]", "", escape)).decode("utf-16-be", "surrogatepass")


def _as_code(character: re.Match[str]) -> str:
    return r"\u" + character[0].encode("utf-16-be").hex(" ", 2).replace(" ", r"\u")


def unescape(written: str, required: Mapping[str, str]) -> Unescaped:
    """`required` has the characters that the format cannot hold as they are."""
    spellings = dict(required)

    def read(escape: re.Match[str]) -> str:
        meaning = _meaning(escape[0])
        if len(meaning) == 1 and not meaning.isalnum() and meaning != " ":
            spellings[meaning] = escape[0]
        return meaning

    text = _ESCAPE.sub(read, written)
    only_ascii = written.isascii() and has_chinese(text)

    def spell(english: str) -> str:
        english = english.translate(str.maketrans(spellings))
        return _BEYOND_ASCII.sub(_as_code, english) if only_ascii else english

    return Unescaped(text, spell)
