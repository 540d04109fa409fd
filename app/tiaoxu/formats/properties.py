"""Java's `.properties` files."""

import re
from collections.abc import Iterator

lazy import javaproperties

from tiaoxu.formats.editing.escapes import COMMON, unescape
from tiaoxu.formats.editing.units import Entry, FormatError, Found, line_at, string_at
from tiaoxu.text.markup.keys import ROOT
from tiaoxu.util.extras import require

_CONTINUED = r"\\(?:\r\n?|\n)[ \t\f]*+"
_SPACE = rf"(?:[ \t\f]|{_CONTINUED})*+"
_KEY = re.compile(rf"{_SPACE}(?:{_CONTINUED}|\\.|[^\s=:\\]|[^\S \t\f\r\n])*+{_SPACE}[=:]?{_SPACE}")
_CONTINUATION = re.compile(rf"(\\\\)|{_CONTINUED}")
_LINE = re.compile(
    rf"[#!][^\r\n]*+|{_CONTINUED}|(?P<entry>(?=[^ \t\f])(?:{_CONTINUED}|\\.|[^\\\r\n])++)"
)
_ARGUMENT = re.compile(r"\{\d")


def _joined(lines: str) -> str:
    return _CONTINUATION.sub(r"\1", lines)


def _entry(line: re.Match[str]) -> Iterator[Found]:
    # The library takes quadratic time to join lines, so it gets them joined.
    ((name, value),) = javaproperties.loads(_joined(line[0])).items()
    key = ROOT.child(name)
    yield Entry(key, *line.span(), value)
    start = line.start() + _KEY.match(line[0]).end()  # type: ignore[union-attr]
    spell = unescape(_joined(line.string[start : line.end()]), COMMON).spell
    # MessageFormat reads a string that has arguments, and takes one apostrophe as a quotation.
    is_format = _ARGUMENT.search(value) and "'" not in value.replace("''", "")

    def write(english: str) -> str:
        written = spell(english.replace("'", "''") if is_format else english)
        return "\\" * written.startswith((" ", "=", ":")) + written

    text = value.replace("''", "'") if is_format else value
    yield from string_at(key, start, line.end(), text, write)


def parse_properties(text: str) -> Iterator[Found]:
    """The value of each key."""
    require("files", "javaproperties")
    for line in _LINE.finditer(text):
        try:
            yield from _entry(line) if line["entry"] else ()
        except ValueError as error:
            raise FormatError(f"{line_at(text, line.start())}: it is not valid: {error}") from error
