"""Java's `.properties` files."""

import re
from collections.abc import Iterator

lazy import javaproperties

from tiaoxu.formats.editing.escapes import COMMON, unescape
from tiaoxu.formats.editing.units import Entry, FormatError, Found, string_at
from tiaoxu.text.markup.keys import ROOT
from tiaoxu.util.extras import require

_CONTINUED = r"\\(?:\r\n?|\n)[ \t\f]*+"
_SPACE = rf"(?:[ \t\f]|{_CONTINUED})*+"
_KEY = re.compile(rf"{_SPACE}(?:{_CONTINUED}|\\.|[^\s=:\\]|[^\S \t\f\r\n])*+{_SPACE}[=:]?{_SPACE}")
_CONTINUATION = re.compile(rf"(\\\\)|{_CONTINUED}")
_ARGUMENT = re.compile(r"\{\d")


def _entry(key: str, value: str, start: int, line: str) -> Iterator[Found]:
    head = _KEY.match(line).end()  # type: ignore[union-attr]
    end = start + len(line)
    yield Entry(ROOT.child(key), end - len(line.lstrip()), end, value)
    spell = unescape(_CONTINUATION.sub(r"\1", line[head:]), COMMON).spell
    # MessageFormat reads a string that has arguments, and takes one apostrophe as a quotation.
    is_format = _ARGUMENT.search(value) and "'" not in value.replace("''", "")

    def write(english: str) -> str:
        written = spell(english.replace("'", "''") if is_format else english)
        return "\\" * written.startswith((" ", "=", ":")) + written

    text = value.replace("''", "'") if is_format else value
    yield from string_at(ROOT.child(key), start + head, end, text, write)


def parse_properties(text: str) -> Iterator[Found]:
    """The value of each key."""
    require("files", "javaproperties")
    start = 0
    try:
        for line in javaproperties.parse(text):
            if isinstance(line, javaproperties.KeyValue):
                yield from _entry(line.key, line.value, start, line.source.rstrip("\r\n"))
            start += len(line.source)
    except javaproperties.InvalidUEscapeError as error:
        raise FormatError(f"it is not a valid .properties file: {error}") from error
