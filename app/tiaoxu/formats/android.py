"""Android's string resources: strings, arrays and plurals."""

import re
from collections.abc import Iterator

from tiaoxu.formats.editing import xml
from tiaoxu.formats.editing.escapes import QUOTED, unescape
from tiaoxu.formats.editing.inline import Inline
from tiaoxu.formats.editing.units import (
    Entry,
    FormatError,
    Found,
    has_chinese,
    spacing_before,
    unit_at,
)
from tiaoxu.formats.editing.xml import Element, parse_xml
from tiaoxu.text.markup.events import Plural, Segment
from tiaoxu.text.markup.keys import ROOT, Key
from tiaoxu.text.spans import POSITIONAL
from tiaoxu.text.tokens import HAN_CHARACTER

_REQUIRED = {**QUOTED, "'": r"\'"}
_LAYOUT = re.compile(r'(?s)\\.|"|[ \t\r\n]+')
_LOST_SPACE = re.compile(r"\A | \Z|(?<= ) ")  # outside quotes, Android drops these
_KEPT_SPACE = "\uffff"  # stands for one of them until it is escaped; XML cannot hold it
_REFERENCE = re.compile(r"\s*[@?][\w.:+]+/\S+\s*")


class _String:
    """The content of one element, as Android reads it."""

    def __init__(self, text: str, element: Element) -> None:
        self._source = text
        self._element = element
        self._quoted = False
        self._inline = Inline()
        inner = text[element.inner_start : element.inner_end].strip()
        self._in_quotes = len(inner) > 1 and inner[0] == inner[-1] == '"' and inner[-2] != "\\"
        self._spell = unescape(element.text, _REQUIRED).spell
        self.plain = self._read(element)
        self.text = self._inline.text

    def _layout(self, found: re.Match[str]) -> str:
        if found[0] == '"':
            self._quoted = not self._quoted
            return ""
        return " " if found[0].isspace() and not self._quoted else found[0]

    def _read(self, element: Element) -> str:
        """Returns its text without markup."""
        plain = []
        parts = xml.joined(element.content)
        for place, part in enumerate(parts):
            if isinstance(part, Element):
                plain.append(self._read_markup(part))
                continue
            if element is self._element:
                part = part.lstrip(" \t\r\n") if place == 0 else part
                part = part.rstrip(" \t\r\n") if place == len(parts) - 1 else part
            plain.append(unescape(_LAYOUT.sub(self._layout, part), {}).text)
            self._inline.add_text(plain[-1], self._escape)
        return "".join(plain)

    def _read_markup(self, element: Element) -> str:
        whole = self._source[element.start : element.end]
        if element.name == "br":
            self._inline.add_break(whole)
        elif element.name == xml.COMMENT:
            self._inline.open(whole)
        elif element.name == "g" or not element.content:  # xliff:g marks what is not translated
            self._inline.add_object(whole, keeps_order=bool(POSITIONAL.search(element.text)))
        else:
            number = self._inline.open(self._source[element.start : element.inner_start])
            plain = self._read(element)
            self._inline.close(self._source[element.inner_end : element.end], number)
            return plain
        return element.text

    def _escape(self, text: str) -> str:
        return xml.escape(self._spell(text).replace(_KEPT_SPACE, r"\u0020"))

    def spell(self, english: str) -> str:
        """The element's new content."""
        if not self._in_quotes:
            english = _LOST_SPACE.sub(_KEPT_SPACE, english)
        content = self._inline.restore(english, self._escape)
        content = "\\" * content.startswith(("@", "?")) + content  # or it would be a reference
        content = xml.like_content(self._source, self._element, content)
        return f'"{content}"' if self._in_quotes else content


def _string(text: str, key: Key, element: Element, plural: Plural | None = None) -> Iterator[Found]:
    string = _String(text, element)
    yield Entry(key, element.start, element.end, string.plain or string.text)
    if has_chinese(string.text) and not _REFERENCE.fullmatch(element.text):
        segment = Segment(string.text, "message", plural)
        yield unit_at(key, element.inner_start, element.inner_end, segment, string.spell)


def _plurals(text: str, key: Key, element: Element) -> Iterator[Found]:
    """Chinese needs only `other`, from which `one` is then made."""
    items = {item.attributes.get("quantity", ""): item for item in element.children("item")}
    other = items.get("other")
    if other and "one" not in items and HAN_CHARACTER.search(other.text):
        string = _String(text, other)
        opening = xml.start_tag(text, other, {"quantity": "one"})
        closing = f"</{other.tag}>{spacing_before(text, other.start)}"
        segment = Segment(string.text, "message", Plural.ONE)

        def spell(english: str) -> str:
            return opening + string.spell(english) + closing

        yield unit_at(key.child("one"), other.start, other.start, segment, spell)
    for quantity, item in items.items():
        plural = Plural.ONE if quantity == "one" else Plural.OTHER
        yield from _string(text, key.child(quantity), item, plural)


def parse_android(text: str) -> Iterator[Found]:
    """All but what is marked `translatable="false"`."""
    root = parse_xml(text)
    if root.name != "resources":
        raise FormatError(
            f"its root is <{root.name[:40]}>; only Android's .xml, with <resources>, is translated"
        )
    yield from xml.declaring_utf8(text)
    for element in root.children("string", "plurals", "string-array", "array"):
        if element.attributes.get("translatable") == "false":
            continue
        name = "@".join(filter(None, map(element.attributes.get, ("name", "product"))))
        if element.name == "string":
            yield from _string(text, ROOT.child(name), element)
            continue
        key = ROOT.child(
            f"{element.name.removeprefix('string-')}/{name}"
        )  # each kind has its own names
        yield Entry(key, element.start, element.end)
        if element.name == "plurals":
            yield from _plurals(text, key, element)
        else:
            for place, item in enumerate(element.children("item")):
                yield from _string(text, key.child(place), item)
