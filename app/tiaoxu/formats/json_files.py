"""JSON: locale files of any depth, Flutter's ARB, and an object of terms."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tiaoxu.errors import InputError
from tiaoxu.formats.editing.escapes import QUOTED, unescape
from tiaoxu.formats.editing.units import Edit, Entry, FormatError, Found, string_at
from tiaoxu.formats.rows import Row
from tiaoxu.text.language_codes import is_chinese
from tiaoxu.text.markup.events import MAX_DEPTH
from tiaoxu.text.markup.keys import ROOT, Key
from tiaoxu.util.files import read_lines

_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(?P<comment>//.*+|/\*(?s:.*?)(?:\*/|\Z))")
_TOKEN = re.compile(rf"{_STRING}|[][{{}}]|[^][{{}},:\s]++")


@dataclass(slots=True)
class _Container:
    key: Key
    start: int  # with its name
    is_object: bool
    count: int = 0
    name: re.Match[str] | None = None  # whose value comes next

    def next_place(self, value: re.Match[str]) -> tuple[Key, int]:
        """The key of its next value, and where that entry starts."""
        name, self.name = self.name, None
        self.count += 1
        if name is None:
            return self.key.child(self.count - 1), value.start()
        return self.key.child(json.loads(name[0])), name.start()


def _checked(text: str) -> str:
    """With spaces in place of the comments that editors allow."""
    bare = _COMMENT.sub(
        lambda found: re.sub(".", " ", found[0]) if found["comment"] else found[0], text
    )
    try:
        json.loads(bare if bare.strip() else "{}")  # a new file may be empty
    except (ValueError, RecursionError) as error:
        raise FormatError(f"it is not valid JSON: {error}") from error
    return bare


def _values(text: str) -> Iterator[tuple[Entry, int]]:
    """Each, after those inside it, with the offset of a scalar's own text."""
    opened: list[_Container] = []
    for token in _TOKEN.finditer(_checked(text)):
        first = token[0][0]
        if first in "]}":
            closed = opened.pop()
            if opened:
                yield Entry(closed.key, closed.start, token.end(), comma=","), closed.start
        elif opened and opened[-1].is_object and opened[-1].name is None:
            opened[-1].name = token
        else:
            key, start = opened[-1].next_place(token) if opened else (ROOT, token.start())
            if first not in "[{":
                value = json.loads(token[0]) if first == '"' else token[0].replace("null", "")
                yield Entry(key, start, token.end(), value, comma=","), token.start()
            elif len(opened) == MAX_DEPTH:
                raise FormatError(f"it passes the limit of {MAX_DEPTH} levels")
            else:
                opened.append(_Container(key, start, first == "{"))


def _string(text: str, entry: Entry, start: int) -> Iterator[Found]:
    if text[start] == '"':
        written = unescape(text[start + 1 : entry.end - 1], QUOTED)
        yield from string_at(entry.key, start + 1, entry.end - 1, *written)


def parse_json(text: str) -> Iterator[Found]:
    """Every string that is not a key."""
    for entry, start in _values(text):
        yield entry
        if entry.value:
            yield from _string(text, entry, start)


def parse_arb(text: str) -> Iterator[Found]:
    """A key that starts with @ holds no message, but notes on one or the file's language."""
    for entry, start in _values(text):
        yield entry
        if entry.key == ROOT.child("@@locale") and is_chinese(entry.value):
            yield Edit(start, entry.end, '"en"')
        elif entry.value and entry.key.parent == ROOT and not str(entry.key).startswith("@"):
            yield from _string(text, entry, start)


def read_json_terms(path: Path, encoding: str) -> Iterator[Row]:
    """A row for each key."""
    try:
        # Objects stay lists of pairs, so that a term given twice is noticed.
        content = json.loads("".join(read_lines(path, encoding)), object_pairs_hook=tuple)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: it is not valid JSON: {error}") from error
    if not isinstance(content, tuple):
        raise InputError(f'{path}: expected one object, as in {{"云盒": "CloudBox"}}')
    for term, translation in content:
        if not isinstance(translation, str):
            raise InputError(f"{path}: the translation of {term!r} must be a string")
        yield Row(f"entry {term!r}", [term, translation])
