"""Apple's `.strings` files."""

import re
from collections.abc import Iterator

from tiaoxu.formats.editing.escapes import QUOTED, unescape
from tiaoxu.formats.editing.units import Entry, FormatError, Found, line_at, string_at
from tiaoxu.text.markup.keys import ROOT

_SPACE = r"(?:\s++|//.*+|/\*(?s:.*?)\*/)*+"
_STRING = r'"(?:[^"\\]|\\(?s:.))*+"|[\w.:/$-]++'
_ENTRY = re.compile(rf"(?P<key>{_STRING}){_SPACE}(?:={_SPACE}(?P<value>{_STRING}){_SPACE})?;")
_BETWEEN = re.compile(rf"(?:{_SPACE};)*+{_SPACE}")


def _inside(string: str) -> str:
    return string[1:-1] if string.startswith('"') else string


def _entry(found: re.Match[str]) -> Iterator[Found]:
    key = ROOT.child(unescape(_inside(found["key"]), QUOTED).text)
    value, spell = unescape(_inside(found["value"] or found["key"]), QUOTED)
    yield Entry(key, *found.span(), value)
    if found["value"]:
        start, end = found.span("value")
        yield from string_at(key, start, end, value, lambda english: f'"{spell(english)}"')
    else:  # a key that stands alone is its own value
        end = found.end("key")
        yield from string_at(key, end, end, value, lambda english: f' = "{spell(english)}"')


def parse_strings(text: str) -> Iterator[Found]:
    """The value of each `"key" = "value";`."""
    position = 0
    while (position := _BETWEEN.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        found = _ENTRY.match(text, position)
        if found is None:
            raise FormatError(f'{line_at(text, position)}: expected "key" = "value";')
        yield from _entry(found)
        position = found.end()
