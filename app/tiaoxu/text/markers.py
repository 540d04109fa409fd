"""The marker that opens a list item. It stays at the start of its line."""

import re

from tiaoxu.text.folding import narrow
from tiaoxu.text.quantities.numerals import parse
from tiaoxu.text.tokens import WALL, Token, TokenKind

_CHINESE = "[一二三四五六七八九十]{1,3}"
_INDEX = rf"(?:\d{{1,3}}|[A-Za-z]|[ivxIVX]{{2,4}}|{_CHINESE})"
_MARKER = re.compile(
    r"\s*+(?P<marker>"
    r"(?:(?:[-*+]|\d{1,3}\.) ++)?\[[ xX]\](?= )"  # a task box
    r"|[-*+](?= ++\D)|[•·・](?=\s*\S)"
    rf"|[(（]{_INDEX}[)）]|{_INDEX}[)）]|[①-⒛㈠-㈩❶-➓]"
    rf"|\d{{1,3}}(?:\.\d{{1,3}}){{2,5}}(?= )|\d{{1,3}}[.、](?!\d)|[A-Za-z]\.(?= )"
    rf"|{_CHINESE}、(?!{_CHINESE}))"
)


def find_marker(text: str) -> Token | None:
    """The marker as a wall, in Western digits and marks."""
    found = _MARKER.match(text)
    if not found:
        return None
    literal = narrow(found["marker"]).replace("、", ".")
    literal = re.sub(_CHINESE, lambda numeral: str(parse(numeral[0]) or numeral[0]), literal)
    return Token(WALL, *found.span("marker"), TokenKind.PROTECTED, literal, "marker")
